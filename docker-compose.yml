# `docker compose up` explores Montezuma's Revenge, and `init` prints the link to the UI.
# See docs/deployment.md.
name: goexplore

x-logging: &logging
  driver: local

x-goexplore: &goexplore
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging

x-client: &client
  <<: *goexplore
  environment: &client-environment
    GOEXPLORE_URL: http://service:8642
    GOEXPLORE_TOKEN_FILE: /secrets/service/token
  volumes:
    - service-secrets:/secrets/service:ro
  depends_on:
    service: {condition: service_healthy}

x-worker: &worker
  <<: *client
  restart: unless-stopped
  stop_grace_period: 30s
  shm_size: 1gb

services:
  init:
    <<: *goexplore
    command:
      - init
      - --token-file=/secrets/service/token
      - --password-file=/secrets/database/password
      - --address=http://localhost:${GOEXPLORE_PORT:-8642}
    volumes:
      - service-secrets:/secrets/service
      - database-secrets:/secrets/database

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: goexplore
      POSTGRES_DB: goexplore
      POSTGRES_PASSWORD_FILE: /secrets/database/password
    volumes:
      - database:/var/lib/postgresql/data
      - database-secrets:/secrets/database:ro
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      # Over TCP, which the temporary server of the first start does not offer.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=goexplore]
      interval: 5s
      start_period: 2m
    restart: unless-stopped
    logging: *logging

  service:
    <<: *goexplore
    command: [serve, --host=0.0.0.0, --port=8642]
    environment:
      GOEXPLORE_DB: postgresql://goexplore@postgres:5432/goexplore
      GOEXPLORE_TOKEN_FILE: /secrets/service/token
      PGPASSFILE: /secrets/database/password.pgpass
    ports:
      - ${GOEXPLORE_LISTEN:-127.0.0.1}:${GOEXPLORE_PORT:-8642}:8642
    volumes:
      - service-secrets:/secrets/service:ro
      - database-secrets:/secrets/database:ro
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8642/ready', trust_env=False).raise_for_status()"]
      interval: 10s
      start_period: 2m
    restart: unless-stopped
    stop_grace_period: 30s

  first-run:
    <<: *client
    command: [run, "${GOEXPLORE_ENV:-montezuma_revenge}", --no-wait]

  explore:
    <<: *worker
    command: [worker, explore]
    environment:
      <<: *client-environment
      OMP_NUM_THREADS: 1
      OPENBLAS_NUM_THREADS: 1
    depends_on:
      service: {condition: service_healthy}
      first-run: {condition: service_completed_successfully}
    deploy:
      replicas: ${GOEXPLORE_WORKERS:-2}

  score:
    <<: *worker
    command: [worker, score]

  return:
    <<: *worker
    command: [worker, return]

  robustify:
    <<: *worker
    command: [worker, robustify]

  robustify-gpu:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args: {TORCH_OPTIONS: ""}
    command: [worker, robustify, --device=cuda]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

volumes:
  database:
  database-secrets:
  service-secrets:
