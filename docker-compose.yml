# docker compose up --build --scale shrinkage=3

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Longer than the deadline, so that the requests in flight finish.
  stop_grace_period: 130s

services:
  shrinkage:
    <<: *locked-down
    build: .
    init: true
    environment:
      - SHRINKAGE_API_KEYS
      - SHRINKAGE_CORS_ORIGINS
      - SHRINKAGE_ROOT_PATH
      - SHRINKAGE_WORKERS
    tmpfs:
      - /tmp:size=512m,mode=1777
    healthcheck:
      # The image's own check of /readyz.
      interval: 5s
    deploy:
      replicas: 2
      resources:
        limits:
          memory: 4g

  nginx:
    <<: *locked-down
    image: nginx:1.28-alpine
    user: nginx
    entrypoint: [nginx]
    command: ["-e", "stderr", "-g", "daemon off;"]
    ports:
      - "127.0.0.1:${PORT:-8000}:8080"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
    # Request bodies wait here, in memory, so that they can be sent to another replica.
    tmpfs:
      - /tmp:size=768m,mode=1777
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8080/healthz"]
      interval: 10s
      timeout: 5s
    depends_on:
      shrinkage:
        condition: service_healthy
    deploy:
      resources:
        limits:
          memory: 1g
