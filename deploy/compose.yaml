# PostgreSQL and three nodes on one machine. docs/production.md describes the first run.
name: notelith

x-password: &password ${POSTGRES_PASSWORD:?set it in deploy/.env}

# Each node has the image's health check.
x-node: &node
  build: ..
  init: true
  restart: unless-stopped
  stop_grace_period: 90s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    NOTELITH_LOG: postgresql://notelith@postgres/notelith
    PGPASSWORD: *password
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: notelith
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, since the image first runs a temporary server that has only a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=notelith]
      interval: 5s
      start_period: 1m

  node1:
    <<: *node
    ports: ["127.0.0.1:17461:17461", "127.0.0.1:17464:17464"]
    volumes: ["node1:/var/lib/notelith", "tls:/var/lib/notelith/tls"]

  node2:
    <<: *node
    ports: ["127.0.0.1:17471:17461", "127.0.0.1:17474:17464"]
    volumes: ["node2:/var/lib/notelith", "tls:/var/lib/notelith/tls:ro"]

  node3:
    <<: *node
    ports: ["127.0.0.1:17481:17461", "127.0.0.1:17484:17464"]
    volumes: ["node3:/var/lib/notelith", "tls:/var/lib/notelith/tls:ro"]

volumes:
  postgres:
  tls:
  node1:
  node2:
  node3:
