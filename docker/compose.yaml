# Without a name, Compose would use the folder's, and share its volumes with any other project in a "docker".
# A site that was started with 0.1.0 keeps its volumes with COMPOSE_PROJECT_NAME=docker: see docs/operating.md.
name: paribus

x-paribus: &paribus
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: postgresql://paribus:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgresql:5432/paribus
    REDIS_URL: redis://redis:6379/0
    PARIBUS_SECRET_KEY: ${PARIBUS_SECRET_KEY:?make one with openssl rand -hex 32}
    PARIBUS_LOG_FORMAT: ${PARIBUS_LOG_FORMAT:-json}
    PARIBUS_LOG_LEVEL: ${PARIBUS_LOG_LEVEL:-info}
    PARIBUS_FILES: ${PARIBUS_FILES:-/data/files}
    # Each of these is passed on if it is set. Add a line for any other.
    PARIBUS_URL:
    PARIBUS_SIGNUP:
    PARIBUS_METRICS_TOKEN:
    PARIBUS_SLOTS:
    PARIBUS_WEB_PROCESSES:
    PARIBUS_CACHE_MB:
    PARIBUS_POSTGRESQL_URL:
    PARIBUS_MYSQL_URL:
    PARIBUS_JUDGE_URL:
    PARIBUS_JUDGE_KEY:
    PARIBUS_JUDGE_TIMEOUT:
    PARIBUS_LEASE_SECONDS:
    PARIBUS_GITHUB_CLIENT_ID:
    PARIBUS_GITHUB_SECRET:
    PARIBUS_EMAIL_FROM:
    EMAIL_URL:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_ENDPOINT_URL:
    AWS_DEFAULT_REGION:
    AWS_REQUEST_CHECKSUM_CALCULATION:
    AWS_RESPONSE_CHECKSUM_VALIDATION:
  volumes:
    - home:/data/home
    - files:/data/files
    # All containers on this machine take their slots from one folder.
    - locks:/data/locks
    - backups:/data/backups

services:
  web:
    <<: *paribus
    command: [paribus, serve, --host, 0.0.0.0, --port, "8000", --no-worker]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgresql: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      timeout: 5s
      start_period: 5m

  worker:
    <<: *paribus
    command: [paribus, worker]
    depends_on:
      # It migrates the database.
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, paribus, worker, --check]
      interval: 60s
      timeout: 30s

  postgresql:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: paribus
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, paribus]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    # Its messages only wake workers, so it keeps nothing.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s

volumes:
  backups:
  database:
  files:
  home:
  locks:
