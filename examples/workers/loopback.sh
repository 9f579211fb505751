#!/bin/sh
# Runs BuildGrid and two workers on this machine, until Ctrl-C: loopback.sh FOLDER [PORT]
# It needs root, and Debian's mmdebstrap, postgresql, python3-venv and openssl.
set -eu
[ $# -ge 1 ] || { echo "Usage: $0 FOLDER [PORT]" >&2; exit 2; }
here=$(dirname "$(readlink -f "$0")")
mkdir -p "$1"
cd "$1"
export ADDRESS="localhost:${2:-50051}"

# A worker's whole system, with no compiler in it. Only Debian's sid has buildbox.
if [ ! -d root ]; then
    rm -rf root.part
    mmdebstrap --quiet --variant=minbase --include=buildbox \
        --aptopt='Acquire::Check-Valid-Until "false"' sid root.part ${TFBUILD_DEBIAN_MIRROR:-}
    mv root.part root
fi
if [ ! -x buildgrid/bin/bgd ]; then
    python3 -m venv buildgrid
    buildgrid/bin/pip install --quiet -r "$here/requirements.txt"
fi
[ -d root/certificates ] || "$here/certificates.sh" root/certificates localhost
chown -R "${SUDO_UID:-0}" root/certificates  # For whoever builds.
cp "$here/worker.sh" root/
rm -rf root/tmp/*

# Each has its own process namespace, so all that it starts ends with it.
alone="setpriv --pdeathsig=KILL unshare --pid --fork --kill-child --mount-proc"
started=
trap 'kill -KILL $started 2>/dev/null || :' EXIT
trap exit INT TERM

certificates=$PWD/root/certificates
DATA=$PWD CERTIFICATES=$certificates PATH=$PWD/buildgrid/bin:$PATH \
    $alone "$here/server.sh" >server.log 2>&1 &
started=$!
until openssl s_client -connect "$ADDRESS" </dev/null 2>/dev/null | grep -q CERTIFICATE; do
    kill -0 $started 2>/dev/null || { cat server.log >&2; exit 1; }
    sleep 1
done

workers=
for number in 1 2; do
    env -i PATH=/usr/bin:/usr/sbin ADDRESS="$ADDRESS" CERTIFICATES=/certificates \
        JOBS=$((($(nproc) + 1) / 2)) $alone --root=root /worker.sh >"worker-$number.log" 2>&1 &
    started="$started $!" workers="$workers $!"
done

cat <<END
export TFBUILD_REMOTE_EXECUTOR='grpcs://$ADDRESS'
export TFBUILD_CA_BUNDLE='$certificates/authority.crt'
export TFBUILD_REMOTE_CERTIFICATE='$certificates/client.crt'
export TFBUILD_REMOTE_KEY='$certificates/client.key'
# The workers' process ids:$workers
END
wait
