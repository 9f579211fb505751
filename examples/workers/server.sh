#!/bin/sh
# Runs BuildGrid at $ADDRESS, with its PostgreSQL. It keeps its files in $DATA. Run it as root.
set -eu
postgres=$(pg_config --bindir)
sockets=$(mktemp -d)
export DATABASE="postgresql+psycopg2://postgres@/postgres?host=$sockets"

# The database holds only the queue, which is of no use after a restart.
chown postgres "$sockets"
as_postgres() { (cd / && setpriv --reuid=postgres --regid=postgres --clear-groups "$@"); }
as_postgres "$postgres/initdb" --auth=trust --no-sync "$sockets/data"
as_postgres "$postgres/pg_ctl" --pgdata="$sockets/data" --wait start \
    --options="-c listen_addresses= -c fsync=off -k $sockets"

bgd migrate apply "$DATABASE"
exec bgd server start "$(dirname "$0")/server.yml"
