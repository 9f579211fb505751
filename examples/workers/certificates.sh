#!/bin/sh
# Makes an authority, and certificates for the server and its clients: certificates.sh FOLDER HOST
# HOST is the name by which build machines reach the server.
set -eu
[ $# = 2 ] || { echo "Usage: $0 FOLDER HOST" >&2; exit 2; }
umask 077
mkdir "$1"
cd "$1"

certify() {
    name=$1
    shift
    openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj "/CN=tfbuild $name" \
        -keyout "$name.key" -out "$name.crt" "$@" 2>/dev/null
}
signed="-CA authority.crt -CAkey authority.key -addext basicConstraints=CA:false"
certify authority
certify server $signed -addext "subjectAltName=DNS:$2,DNS:server"  # Compose's workers use `server`.
certify client $signed
rm authority.key
