# Three nodes that serve as one Quoth, with PostgreSQL, Redis and a worker. It needs five secrets:
#   for name in POSTGRES_PASSWORD REDIS_PASSWORD QUOTH_WORKER_TOKEN QUOTH_NODE_TOKEN QUOTH_SECRET_KEY; do
#     echo "$name=$(openssl rand -hex 32)"; done > docker/.env
# For a replica, put QUOTH_REPLICA_URL and the store's keys in docker/settings.env.
name: quoth-nodes

x-shared: &shared
  QUOTH_NODE_TOKEN: ${QUOTH_NODE_TOKEN:?Set it in docker/.env}
  QUOTH_SECRET_KEY: ${QUOTH_SECRET_KEY:?Set it in docker/.env}

services:
  a:
    extends: { file: compose.full.yaml, service: server }
    environment: { <<: *shared, QUOTH_NODE: a, QUOTH_NODE_URL: "http://a:8787" }
    volumes: !override ["data-a:/data"]

  b:
    extends: { file: compose.full.yaml, service: server }
    environment: { <<: *shared, QUOTH_NODE: b, QUOTH_NODE_URL: "http://b:8787" }
    ports: !override ["127.0.0.1:8788:8787"]
    volumes: !override ["data-b:/data"]

  c:
    extends: { file: compose.full.yaml, service: server }
    environment: { <<: *shared, QUOTH_NODE: c, QUOTH_NODE_URL: "http://c:8787" }
    ports: !override ["127.0.0.1:8789:8787"]
    volumes: !override ["data-c:/data"]

  # The first node tells it of the others, which it turns to when that one is down.
  worker:
    extends: { file: compose.full.yaml, service: worker }
    environment: { QUOTH_URL: "http://a:8787" }
    depends_on: !override [a]

  postgres:
    extends: { file: compose.full.yaml, service: postgres }
    command: [postgres, -c, max_connections=400]

  redis:
    extends: { file: compose.full.yaml, service: redis }

volumes:
  data-a:
  data-b:
  data-c:
  models:
  postgres:
