# A lab's server. Set POSTGRES_PASSWORD and QOICHECK_TOKEN first: see docs/operations.md.
name: qoicheck

x-settings: &settings
  QOICHECK_DATABASE_URL: postgresql://qoicheck@postgres/qoicheck
  QOICHECK_BROKER_URL: redis://redis/0
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}

x-after-migrations: &after-migrations
  migrations: {condition: service_completed_successfully}
  redis: {condition: service_healthy}

services:
  postgres:
    image: postgres:18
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
    command: [redis-server, --save, ""]  # It holds nothing that the database does not.
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30
    restart: unless-stopped

  migrations:
    build: {context: ., target: api}
    command: [migrate]
    environment: *settings
    depends_on:
      postgres: {condition: service_healthy}

  api:
    build: {context: ., target: api}
    command: [serve, --host, 0.0.0.0]
    environment:
      <<: *settings
      QOICHECK_TOKEN: ${QOICHECK_TOKEN:?Set QOICHECK_TOKEN in .env}
    ports: ["127.0.0.1:8000:8000"]
    depends_on: *after-migrations
    init: true
    restart: unless-stopped

  worker:
    build: {context: ., target: worker}
    command: [worker]
    environment: *settings
    depends_on: *after-migrations
    init: true
    restart: unless-stopped

volumes:
  postgres:
