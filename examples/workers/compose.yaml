# BuildGrid and its workers. docs/how-to/workers.md has the steps.
services:
  server:
    build: {context: ., target: server}
    init: true
    restart: unless-stopped
    ports: ["${LISTEN:-50051}:50051"]
    environment: {ADDRESS: "0.0.0.0:50051", CERTIFICATES: /certificates, DATA: /data}
    volumes: ["./certificates:/certificates:ro", "data:/data"]
  worker:
    build: {context: ., target: worker}
    init: true
    restart: unless-stopped
    environment: {ADDRESS: "${SERVER:-server:50051}", CERTIFICATES: /certificates}
    volumes: ["./certificates:/certificates:ro"]
volumes:
  data:
