# A lab's server. Set POSTGRES_PASSWORD first: see docs/operations.md.
name: qoicheck

x-settings: &settings
  QOICHECK_DATABASE_URL: postgresql://qoicheck@postgres/qoicheck
  QOICHECK_BROKER_URL: redis://redis/0
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}

x-qoicheck: &qoicheck
  env_file: [{path: .env, required: false}]  # Any other QOICHECK_ setting.
  environment: *settings
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # It rotates.

x-after-migrations: &after-migrations
  migrations: {condition: service_completed_successfully}
  redis: {condition: service_healthy}

services:
  postgres:
    image: postgres:18
    user: postgres
    environment:
      POSTGRES_USER: qoicheck
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=qoicheck]
      interval: 2s
      retries: 30
    restart: unless-stopped

  redis:
    image: redis:8
    user: redis
    command: [redis-server, --save, ""]  # It holds nothing that the database does not.
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30
    restart: unless-stopped

  migrations:
    <<: *qoicheck
    build: {context: ., target: api}
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *qoicheck
    build: {context: ., target: api}
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["api:/home/qoicheck/.qoicheck"]  # The first token.
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]
    depends_on: *after-migrations
    restart: unless-stopped

  worker:
    <<: *qoicheck
    build: {context: ., target: worker}
    command: [worker]
    volumes: ["programs:/home/qoicheck/.qoicheck/programs"]
    healthcheck:  # A worker touches this file each time that it has reached the database.
      test: [CMD-SHELL, "find ~/.qoicheck/alive -mmin -1 | grep -q ."]
    depends_on: *after-migrations
    restart: unless-stopped

volumes:
  postgres:
  api:
  programs:
