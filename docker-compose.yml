# Two turnledger replicas, PostgreSQL and a NATS cluster. docs/deployment.md says how to start it.

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-turnledger: &turnledger
  <<: *confined
  build: .
  init: true
  environment:
    TURNLEDGER_TOKEN: ${TURNLEDGER_TOKEN:?set it in .env to the output of openssl rand -hex 32}
    TURNLEDGER_DB: postgresql://turnledger@postgres:5432/turnledger
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 32}
    TURNLEDGER_NATS: "nats://turnledger:${NATS_PASSWORD:?}@nats-1:4222,\
      nats://turnledger:${NATS_PASSWORD:?}@nats-2:4222,\
      nats://turnledger:${NATS_PASSWORD:?}@nats-3:4222"
    # Passed on if they are set. docs/settings.md describes them.
    TURNLEDGER_MODEL:
    TURNLEDGER_API_BASE:
    TURNLEDGER_MODEL_TIMEOUT:
    TURNLEDGER_RULES:
    TURNLEDGER_MEANINGS:
    TURNLEDGER_RETENTION_DAYS:
    TURNLEDGER_LOG_FORMAT:
    TURNLEDGER_LOG_LEVEL:
    TURNLEDGER_SEARCH_INDEX:
    TURNLEDGER_MONITOR:
    TURNLEDGER_MONITOR_SETTLE:
    TURNLEDGER_MONITOR_DECAY:
    TURNLEDGER_MONITOR_DEPTH:
    TURNLEDGER_MONITOR_TOKENS:
    TURNLEDGER_MONITOR_MAX_MB:
    TURNLEDGER_MONITOR_RUN:
    TURNLEDGER_MONITOR_LABELS:
    TURNLEDGER_MONITOR_ONLY_LOSSES:
    TURNLEDGER_MONITOR_MODEL:
    TURNLEDGER_MONITOR_DAILY_CALLS:
    TURNLEDGER_MONITOR_DAILY_COST:
    TURNLEDGER_WEBHOOK:
    TURNLEDGER_WEBHOOK_SECRET:
    TURNLEDGER_WEBHOOK_KINDS:
    TURNLEDGER_OTLP_ENDPOINT:
    TURNLEDGER_OTLP_HEADERS:
    ANTHROPIC_API_KEY:
    OPENAI_API_KEY:
  # The folder and not the rules file, since a mounted file stays as it was once an editor replaces it.
  volumes: ["turnledger:/data", "./deploy:/deploy:ro"]
  tmpfs: [/tmp]
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 10s
    timeout: 8s
    start_period: 60s
  stop_grace_period: 30s
  depends_on:
    postgres: {condition: service_healthy}
    nats-1: {condition: service_healthy}
    nats-2: {condition: service_healthy}
    nats-3: {condition: service_healthy}

x-nats: &nats
  <<: *confined
  image: nats:2.11-alpine
  command: [nats-server, --config, /etc/nats/cluster.conf]
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    timeout: 5s
    start_period: 60s

# NATS parses a variable's value, so the inner quotes keep a password that starts with a digit a string.
x-nats-environment: &nats-environment
  CLIENT_PASSWORD: '"${NATS_PASSWORD:?set it in .env to the output of openssl rand -hex 32}"'
  ROUTE_PASSWORD: '"${NATS_ROUTE_PASSWORD:?set it in .env to the output of openssl rand -hex 32}"'
  ROUTES: >-
    ["nats://route:${NATS_ROUTE_PASSWORD:?}@nats-1:6222",
    "nats://route:${NATS_ROUTE_PASSWORD:?}@nats-2:6222",
    "nats://route:${NATS_ROUTE_PASSWORD:?}@nats-3:6222"]

services:
  turnledger-1:
    <<: *turnledger
    ports: ["127.0.0.1:8000:8000"]

  turnledger-2:
    <<: *turnledger
    ports: ["127.0.0.1:8001:8000"]

  postgres:
    image: postgres:15-bookworm # The version of pg_dump in our image, which `turnledger backup` runs.
    restart: unless-stopped
    environment:
      POSTGRES_USER: turnledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 32}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers on its socket too.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, turnledger]
      interval: 5s
      timeout: 5s
      start_period: 60s

  nats-1:
    <<: *nats
    environment: {<<: *nats-environment, NODE: nats-1}
    volumes: ["nats-1:/data", "./deploy/nats.conf:/etc/nats/cluster.conf:ro"]
    ports: ["127.0.0.1:4222:4222"]

  nats-2:
    <<: *nats
    environment: {<<: *nats-environment, NODE: nats-2}
    volumes: ["nats-2:/data", "./deploy/nats.conf:/etc/nats/cluster.conf:ro"]
    ports: ["127.0.0.1:4223:4222"]

  nats-3:
    <<: *nats
    environment: {<<: *nats-environment, NODE: nats-3}
    volumes: ["nats-3:/data", "./deploy/nats.conf:/etc/nats/cluster.conf:ro"]
    ports: ["127.0.0.1:4224:4222"]

volumes:
  turnledger:
  postgres:
  nats-1:
  nats-2:
  nats-3:
