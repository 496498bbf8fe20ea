# Copy .env.example to .env in this folder, fill it in, and run: docker compose up -d --build
name: cocreate

x-cocreate: &cocreate
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    COCREATE_SECRET_KEY: ${COCREATE_SECRET_KEY:?Set it in deploy/.env}
    DATABASE_URL: postgresql://cocreate:${POSTGRES_PASSWORD:?Set it in deploy/.env}@postgres:5432/cocreate
    REDIS_URL: redis://redis:6379/0
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  init: true
  restart: unless-stopped
  # Longer than COCREATE_DRAIN_SECONDS.
  stop_grace_period: 75s

services:
  web:
    <<: *cocreate
    ports:
      - ${BIND_ADDRESS:-127.0.0.1}:54367:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/ready')"]
      interval: 10s
      timeout: 10s
      start_period: 2m

  worker:
    <<: *cocreate
    command: [cocreate, worker]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: cocreate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that makes the database on the first start has only a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, cocreate]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  redis:
    image: redis:7
    # It carries only notices, so there is nothing to keep.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

volumes:
  data:
  postgres:
