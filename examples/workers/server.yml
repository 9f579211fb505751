# BuildGrid's settings, for server.sh. Whoever reaches it can run any command on the workers, so it
# takes only clients that have a certificate from certificates.sh.
server:
  - !channel
    address: !expand-vars $ADDRESS
    insecure-mode: false
    credentials:
      tls-server-key: !expand-path $CERTIFICATES/server.key
      tls-server-cert: !expand-path $CERTIFICATES/server.crt
      tls-client-certs: !expand-path $CERTIFICATES/authority.crt
authorization: {method: none}
monitoring: {enabled: false}
connections:
  - !sql-connection &database
    connection-string: !expand-vars $DATABASE
storages:
  - !disk-storage &files
    path: !expand-path $DATA/files
caches:
  - !lru-action-cache &results
    storage: *files
    max-cached-refs: 100000
    cache-failed-actions: false
    allow-updates: true
schedulers:
  - !sql-scheduler &scheduler
    sql: *database
    storage: *files
    action-cache: *results
    # After this many seconds, a silent worker's actions go to the others.
    bot-session-keepalive-timeout: 30
instances:
  - name: ""
    services:
      - !action-cache {cache: *results}
      - !execution {scheduler: *scheduler}
      - !cas {storage: *files}
      - !bytestream {storage: *files}
# gRPC would cancel calls beyond the first 1,000 that wait, and Bazel does not repeat those.
grpc-server-options:
  grpc.server.max_pending_requests: 100000
  grpc.server.max_pending_requests_hard_limit: 100000
thread-pool-size: 1000  # Each waiting action and each worker holds a thread.
