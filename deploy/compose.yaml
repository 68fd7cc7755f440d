# A monitored cluster on one machine. docs/operators.md says how to use it.
#
# Its ports are open to this machine only. Set ROOKERY_BIND=0.0.0.0 only behind a proxy with TLS.
#
# COMPOSE_PROFILES=postgres adds PostgreSQL and a second arbiter, and puts the first arbiter on PostgreSQL too.

x-rookery: &rookery
  image: ${ROOKERY_IMAGE:-rookery:local}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  entrypoint: [compose-entrypoint]
  environment:
    # A profile can only add services, so make-secrets reads this to change the others. They carry
    # it too, so that Compose replaces their containers when it changes.
    COMPOSE_PROFILES: ${COMPOSE_PROFILES:-}

x-arbiter: &arbiter
  <<: *rookery
  command: [arbiter, --listen, "0.0.0.0:7400", --insecure, --redis, "redis://redis:6379"]
  restart: unless-stopped
  networks: [default, queue, database, workers]
  volumes:
    - data:/var/lib/rookery/rookery-data
    - postgres-secret:/secrets/postgres:ro
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:7400/healthz"]
    interval: 2s
    # Migrating a large store, or moving it to PostgreSQL, takes long.
    start_period: 1h

services:
  secrets:
    <<: *rookery
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        BUILD_IMAGE: ${BUILD_IMAGE:-rust:1.95-bookworm}
        RUNTIME_IMAGE: ${RUNTIME_IMAGE:-debian:bookworm-slim}
        PROFILE: ${ROOKERY_PROFILE:-release}
    entrypoint: [make-secrets]
    network_mode: none
    volumes:
      - data:/var/lib/rookery/rookery-data
      - worker-secret:/secrets/worker
      - grafana-secret:/secrets/grafana
      - postgres-secret:/secrets/postgres
      - targets:/targets

  redis:
    image: ${REDIS_IMAGE:-redis:7.4}
    # The arbiter rebuilds the queue from its store, so nothing is saved. Nobody else is on this network.
    command: [redis-server, --save, "", --protected-mode, "no"]
    restart: unless-stopped
    networks: [queue]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  arbiter:
    <<: *arbiter
    depends_on:
      secrets: { condition: service_completed_successfully }
      redis: { condition: service_healthy }
    ports: ["${ROOKERY_BIND:-127.0.0.1}:${ROOKERY_PORT:-7400}:7400"]

  # The flag --profile does not reach make-secrets, and would leave the first arbiter on SQLite.
  use-compose-profiles-variable:
    <<: *rookery
    profiles: [postgres]
    entrypoint:
      - sh
      - -c
      - test -s /secrets/postgres/password || { echo "Set COMPOSE_PROFILES=postgres instead of --profile." >&2; exit 2; }
    network_mode: none
    depends_on:
      secrets: { condition: service_completed_successfully }
    volumes:
      - postgres-secret:/secrets/postgres:ro

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17}
    profiles: [postgres]
    restart: unless-stopped
    depends_on:
      use-compose-profiles-variable: { condition: service_completed_successfully }
    environment:
      POSTGRES_USER: rookery
      POSTGRES_DB: rookery
      POSTGRES_PASSWORD_FILE: /secrets/postgres/password
      # The image's default depends on its version.
      PGDATA: /var/lib/postgresql/data
    shm_size: 256m
    networks: [database]
    volumes:
      - postgres:/var/lib/postgresql/data
      - postgres-secret:/secrets/postgres:ro
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on the socket and then stops.
      test: [CMD, pg_isready, --quiet, --host=127.0.0.1, --username=rookery]
      interval: 2s
      start_period: 5m

  arbiter-2:
    <<: *arbiter
    profiles: [postgres]
    depends_on:
      postgres: { condition: service_healthy }
      # The first arbiter may have an arena to move into the empty database.
      arbiter: { condition: service_healthy }
    ports: ["${ROOKERY_BIND:-127.0.0.1}:${ROOKERY_PORT_2:-7401}:7400"]

  worker:
    <<: *rookery
    command:
      - worker
      - --token-file=/secrets/worker/token
      - --slots=${ROOKERY_SLOTS:-1}
    restart: unless-stopped
    # A stopped worker has this long to finish its games. Games that take longer are played again.
    stop_grace_period: ${ROOKERY_DRAIN:-10m}
    depends_on:
      arbiter: { condition: service_healthy }
    networks: [workers]
    volumes:
      - worker-secret:/secrets/worker:ro
    healthcheck:
      # A worker serves nothing, so this says only whether it can reach an arbiter.
      test:
        - CMD-SHELL
        - for arbiter in $$(tr , ' ' </secrets/worker/arbiters); do
          curl --fail --silent --max-time 5 "$$arbiter/healthz" && exit; done; exit 1
      interval: 10s

  prometheus:
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    entrypoint: [prometheus]
    command: [--config.file=/etc/rookery/prometheus.yml, --storage.tsdb.path=/prometheus]
    restart: unless-stopped
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    volumes:
      - ./prometheus:/etc/rookery:ro
      - targets:/targets:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s

  grafana:
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.1.0}
    restart: unless-stopped
    depends_on:
      secrets: { condition: service_completed_successfully }
      prometheus: { condition: service_healthy }
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/rookery/dashboard.json
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboard.json:/etc/rookery/dashboard.json:ro
      - grafana-secret:/secrets/grafana:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s

networks:
  queue: { internal: true }
  database: { internal: true }
  workers: { internal: true }

volumes:
  data:
  worker-secret:
  grafana-secret:
  postgres-secret:
  postgres:
  targets:
  prometheus:
  grafana:
