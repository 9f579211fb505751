#!/bin/sh
# Runs a worker for the server at $ADDRESS, with $JOBS actions at a time. Start it as root.
set -eu
cd "$(mktemp -d)"
install -m 640 "$CERTIFICATES/authority.crt" "$CERTIFICATES"/client.* .
chown -R daemon:nogroup .
chmod 750 .
tls="server-cert=$PWD/authority.crt client-cert=$PWD/client.crt client-key=$PWD/client.key"

# The store and the actions have different users. Inputs can then be hard links, and not copies.
as() { setpriv --regid=nogroup --clear-groups --no-new-privs --reuid "$@"; }
umask 002
export BUILDBOX_STAGER=copy-or-link
as daemon buildbox-casd --cas-remote="https://$ADDRESS" $(printf -- '--cas-%s ' $tls) \
    --bind="unix:$PWD/socket" --unix-socket-mode=0660 --quota-high=10G "$PWD/store" &
until [ -S socket ]; do
    kill -0 $!
    sleep 0.2
done

as nobody buildbox-worker --bots-remote="https://$ADDRESS" $(printf -- '--bots-%s ' $tls) \
    --cas-remote="unix:$PWD/socket" --buildbox-run=/usr/bin/buildbox-run-hosttools \
    --concurrent-jobs="${JOBS:-$(nproc)}" --max-wait-time=10 --bots-request-timeout=20 \
    --platform OSFamily=linux --log-level=warning "$(cat /proc/sys/kernel/random/uuid)"
