# Quoth with PostgreSQL, Redis and a worker. It needs three secrets in docker/.env:
#   for name in POSTGRES_PASSWORD REDIS_PASSWORD QUOTH_WORKER_TOKEN; do
#     echo "$name=$(openssl rand -hex 32)"; done > docker/.env
name: quoth-full

x-jobs: &jobs
  QUOTH_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in docker/.env}@redis:6379/0
  QUOTH_WORKER_TOKEN: ${QUOTH_WORKER_TOKEN:?Set it in docker/.env}

services:
  server:
    extends: { file: compose.yaml, service: server }
    environment:
      <<: *jobs
      QUOTH_DATABASE_URL: postgresql://quoth:${POSTGRES_PASSWORD:?Set it in docker/.env}@postgres/quoth
      QUOTH_ALLOWED_HOSTS: server,${QUOTH_ALLOWED_HOSTS:-}
      QUOTH_WORKERS: ${QUOTH_WORKERS:-}
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }

  # It has neither the data nor the database. Its volume holds only the models.
  worker:
    extends: { file: compose.yaml, service: server }
    command: [worker]
    environment:
      <<: *jobs
      QUOTH_URL: http://server:8787
    ports: !reset []
    volumes: !override ["models:/data"]
    healthcheck: { disable: true }
    depends_on: [server]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: quoth
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in docker/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, as the image first runs a temporary server on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, quoth]
      interval: 5s
      retries: 12
    restart: unless-stopped

  # It holds only wake-ups, so it saves nothing.
  redis:
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in docker/.env}"]
    user: redis
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped

volumes:
  data:
  models:
  postgres:
