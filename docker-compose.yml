# The whole deployment, for Compose 2.24 or later. docs/deploy.md explains it; put your changes in
# docker-compose.override.yml.
#
# Each mem_limit stops one runaway service from taking the host. It is no share of the host's memory: the
# limits add up to more than 1.6 GB, and tests/containers shows that what is really used does not.
name: owl

x-container: &container
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 5m, max-file: "3"}

x-confined: &confined
  <<: *container
  read_only: true
  tmpfs: ["/tmp:size=16m,mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-often: &often
  interval: 15s
  timeout: 10s
  retries: 3
  start_period: 90s

# .env reaches every OWL service whole, so each secret is blanked here and handed back to its owner below.
x-environment: &environment
  OWL_DATA_DIR: /data
  OWL_KNOWLEDGE__UPLOADS_DIR: /knowledge
  OWL_SECRETS_DIR: /secrets # What .env leaves empty is read from here.
  OWL_REDIS_URL: ${OWL_REDIS_URL:-${REDIS_PASSWORD:+redis://:${REDIS_PASSWORD:-}@redis:6379}}
  OWL_WEB_CHAT__ENABLED: ${OWL_WEB_CHAT__ENABLED:-true}
  OWL_WEB_CHAT__PROXY_HOST: ${PUBLIC_ADDRESS:+caddy}
  OWL_CONSOLE__PROXY_HOST: ${PUBLIC_ADDRESS:+caddy}
  OWL_SAFETY__CONSOLE_URL: ${OWL_SAFETY__CONSOLE_URL:-${PUBLIC_ADDRESS:+https://${PUBLIC_ADDRESS:-}}}
  OWL_HTTP__HOST: 0.0.0.0
  OWL_HTTP__PORT: "6780"
  OWL_ONEBOT__HOST: 0.0.0.0
  OWL_ONEBOT__PORT: "6700"
  OWL_ONEBOT__ACCESS_TOKEN: ""
  OWL_QQ_OFFICIAL__SECRET: ""
  OWL_LLM__API_KEY: ""
  OWL_LLM__SMALL_API_KEY: ""
  OWL_LLM__FALLBACK_API_KEY: ""
  OWL_KNOWLEDGE__EMBEDDINGS_API_KEY: ""
  OWL_KNOWLEDGE__RERANK_API_KEY: ""
  OWL_TOOLS__SEARCH_API_KEY: ""
  OWL_TOOLS__MCP_SERVERS: ""
  OWL_SAFETY__WEBHOOKS: ""
  OWL_SAFETY__BACKUP_WEBHOOKS: ""
  OWL_SAFETY__RING: ""
  OWL_SAFETY__ALIYUN_SECRET: ""
  OWL_BACKUP__KEY: ""
  REDIS_PASSWORD: ""
  GRAFANA_ADMIN_PASSWORD: ""
  NAPCAT_WEBUI_TOKEN: ""
  ALERT_SMTP_PASSWORD: ""
  ALERT_WEBHOOK_URL: ""
  HEARTBEAT_URL: ""

x-site: &site ./deploy/site:/srv/owl/deploy/site:ro

x-redis-secret: &redis-secret redis-secret:/secrets/redis:ro

# Where a restore puts the pagers' URLs, which the data folder would show to every service.
x-paging-secret: &paging-secret paging-secret:/secrets/paging:ro

x-image: &image
  image: ${COMPOSE_PROJECT_NAME:-owl}-companion:0.1.0
  pull_policy: never

x-after-secrets: &after-secrets
  secrets: {condition: service_completed_successfully}

x-owl: &owl
  <<: [*confined, *image]
  env_file: [{path: .env, required: false}]
  volumes: ["data:/data", "knowledge:/knowledge:ro", *site, *redis-secret]
  depends_on:
    <<: *after-secrets
    # Only so that Redis stops last. Nothing waits for health: the gateway must answer while Redis is down.
    redis: {condition: service_started}
  init: true # Without it, a service that is still starting ignores a stop.
  stop_grace_period: 30s # Handlers drain for up to 20 s.
  healthcheck:
    <<: *often
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/6780 && printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3 && read -r _ status _ <&3 && [ "$$status" = 200 ]

services:
  # Makes each secret that is missing, and exits. A service is given only the volumes of its own secrets.
  secrets:
    <<: [*image, *confined]
    build: # The one image that all of OWL's services use.
      context: .
      args:
        IMAGE_MIRROR: ${IMAGE_MIRROR:-docker.io}
        PYPI_MIRROR: ${PYPI_MIRROR:-}
        EXTRAS: ${EXTRAS:-}
    command: [make-secrets]
    restart: "no"
    network_mode: none
    volumes:
      - redis-secret:/secrets/redis
      - onebot-secret:/secrets/onebot
      - grafana-secret:/secrets/grafana
      - napcat-secret:/secrets/napcat
      - backup-secret:/secrets/backup
    mem_limit: 64m

  gateway:
    <<: *owl
    command: [owl, serve, gateway]
    environment:
      <<: *environment
      OWL_CONTAINER_SERVICES: gateway
      OWL_ONEBOT__ACCESS_TOKEN: ${OWL_ONEBOT__ACCESS_TOKEN:-}
      OWL_QQ_OFFICIAL__SECRET: ${OWL_QQ_OFFICIAL__SECRET:-}
    volumes: ["data:/data", "knowledge:/knowledge:ro", *site, *redis-secret, "onebot-secret:/secrets/onebot:ro"]
    networks: [default, qq, web]
    ports: ["127.0.0.1:${CHAT_PORT:-6781}:6780"]
    mem_limit: 512m

  safety:
    <<: *owl
    command: [owl, serve, safety]
    environment:
      <<: *environment
      OWL_CONTAINER_SERVICES: safety
      OWL_SAFETY__WEBHOOKS: ${OWL_SAFETY__WEBHOOKS:-}
      OWL_SAFETY__BACKUP_WEBHOOKS: ${OWL_SAFETY__BACKUP_WEBHOOKS:-}
      OWL_SAFETY__RING: ${OWL_SAFETY__RING:-}
      OWL_SAFETY__ALIYUN_SECRET: ${OWL_SAFETY__ALIYUN_SECRET:-}
    volumes: ["data:/data", "knowledge:/knowledge:ro", *site, *redis-secret, *paging-secret]
    mem_limit: 384m

  memory:
    <<: *owl
    command: [owl, serve, memory]
    environment:
      <<: *environment
      OWL_CONTAINER_SERVICES: memory
      OWL_REDIS_FILES_DIR: /redis # For `owl privacy verify`. No service that visitors reach can read them.
    volumes: ["data:/data", "knowledge:/knowledge:ro", *site, *redis-secret, "redis:/redis:ro"]
    mem_limit: 256m

  llm:
    <<: *owl
    command: [owl, serve, llm]
    environment:
      <<: *environment
      OWL_CONTAINER_SERVICES: llm
      OWL_LLM__API_KEY: ${OWL_LLM__API_KEY:-}
      OWL_LLM__SMALL_API_KEY: ${OWL_LLM__SMALL_API_KEY:-}
      OWL_LLM__FALLBACK_API_KEY: ${OWL_LLM__FALLBACK_API_KEY:-}
      OWL_KNOWLEDGE__EMBEDDINGS_API_KEY: ${OWL_KNOWLEDGE__EMBEDDINGS_API_KEY:-}
      OWL_KNOWLEDGE__RERANK_API_KEY: ${OWL_KNOWLEDGE__RERANK_API_KEY:-}
      OWL_TOOLS__SEARCH_API_KEY: ${OWL_TOOLS__SEARCH_API_KEY:-}
      OWL_TOOLS__MCP_SERVERS: ${OWL_TOOLS__MCP_SERVERS:-}
    mem_limit: 384m

  billing:
    <<: *owl
    command: [owl, serve, billing]
    environment:
      <<: *environment
      OWL_CONTAINER_SERVICES: billing
    mem_limit: 256m

  console:
    <<: *owl
    command: [owl, serve, console]
    environment:
      <<: *environment
      OWL_CONTAINER_SERVICES: console
      OWL_BACKUP__DIR: /backups
      OWL_BACKUP__KEY: ${OWL_BACKUP__KEY:-}
      # It takes the backups, and one without these would page nobody.
      OWL_SAFETY__WEBHOOKS: ${OWL_SAFETY__WEBHOOKS:-}
      OWL_SAFETY__BACKUP_WEBHOOKS: ${OWL_SAFETY__BACKUP_WEBHOOKS:-}
      OWL_SAFETY__RING: ${OWL_SAFETY__RING:-}
    volumes:
      - data:/data
      - knowledge:/knowledge # The only service that may change what she knows.
      - backups:/backups
      - *site
      - *redis-secret
      - backup-secret:/secrets/backup:ro
      - paging-secret:/secrets/paging
    networks: [default, web]
    ports: ["127.0.0.1:${CONSOLE_PORT:-6780}:6780"]
    mem_limit: 640m # Commands run here too, and so does the process that reads a Word or PDF file.

  redis:
    <<: *confined
    image: ${IMAGE_MIRROR:-docker.io}/library/redis:7.4.6-alpine
    user: redis
    depends_on: *after-secrets
    entrypoint:
      - sh
      - -ec
      - |
        # A kill during a rewrite leaves a copy of the data that no later erasure would reach.
        rm -f temp-* appendonlydir/temp-*
        # The password goes in a file, because every user of the host can read a command line.
        password="$${REDIS_PASSWORD:-$$(cat /secrets/redis/password)}"
        printf '%s\n' "$$password" | sed 's/["\\]/\\&/g; s/.*/requirepass "&"/' >/tmp/password.conf
        exec "$$@" --include /tmp/password.conf
      - sh
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --save
      - ""
      # So that `owl privacy verify` can search the files.
      - --rdbcompression
      - "no"
      - --maxmemory
      - ${REDIS_MAXMEMORY:-84mb}
      - --maxmemory-policy
      - noeviction
      # The slow log and a crash report both quote commands, and so messages.
      - --slowlog-log-slower-than
      - "-1"
      - --crash-log-enabled
      - "no"
      - --loglevel
      - warning
    environment:
      REDIS_PASSWORD: ${REDIS_PASSWORD:-}
    volumes: ["redis:/data", *redis-secret]
    healthcheck:
      <<: *often
      test:
        - CMD-SHELL
        - REDISCLI_AUTH="$${REDIS_PASSWORD:-$$(cat /secrets/redis/password)}" redis-cli ping | grep -q PONG
    mem_limit: 320m # An erasure forks Redis, which can double it.

  # Runs only when PUBLIC_ADDRESS is set. It is the one service that listens beyond this host.
  caddy:
    <<: *confined
    image: ${IMAGE_MIRROR:-docker.io}/library/caddy:2.11.2-alpine
    deploy:
      replicas: "0${PUBLIC_ADDRESS:+1}"
    command: [sh, /owl/start.sh]
    environment:
      PUBLIC_ADDRESS: ${PUBLIC_ADDRESS:-}
      GOMEMLIMIT: 96MiB
    cap_add: [NET_BIND_SERVICE] # The image's program is marked as needing it, and will not start without.
    networks: [web]
    # IPv4 only: Docker relays IPv6 under an address of its own, so all such visitors would share one limit.
    ports: ["${HTTP_LISTEN:-0.0.0.0:80}:80", "${HTTPS_LISTEN:-0.0.0.0:443}:443"]
    volumes: ["./deploy/caddy:/owl:ro", "caddy:/data"]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
    mem_limit: 384m

  # For a school that has kept NapCat's image, which was withdrawn: docs/qq.md.
  napcat:
    <<: *container
    profiles: [napcat]
    image: ${NAPCAT_IMAGE:-${IMAGE_MIRROR:-docker.io}/mlikiowa/napcat-docker:v4.18.19}
    pull_policy: never # Whoever publishes under that name next would get the login and every message.
    depends_on: *after-secrets
    # A name or an address that changes looks like a new device to QQ.
    hostname: owl-qq
    mac_address: "${NAPCAT_MAC:-02:42:6f:77:6c:01}"
    init: true
    working_dir: /app
    entrypoint: [bash, /owl/start.sh]
    environment:
      ACCOUNT: ${NAPCAT_ACCOUNT:-}
      NAPCAT_UID: "1000"
      NAPCAT_GID: "1000"
      WEBUI_TOKEN: ${NAPCAT_WEBUI_TOKEN:-}
      ONEBOT_URL: ws://gateway:6700/onebot/v11/ws
      ONEBOT_TOKEN: ${OWL_ONEBOT__ACCESS_TOKEN:-}
    networks: [qq]
    ports: ["127.0.0.1:${NAPCAT_PORT:-6099}:6099"]
    volumes:
      - ./deploy/napcat:/owl:ro
      - napcat:/app/napcat/config
      - qq:/app/.config/QQ
      - onebot-secret:/secrets/onebot:ro
      - napcat-secret:/secrets/napcat:ro
    healthcheck:
      <<: *often
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/6099"]
    mem_limit: 640m

  prometheus:
    <<: *confined
    image: ${IMAGE_MIRROR:-docker.io}/prom/prometheus:v3.5.1
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=45d
      - --storage.tsdb.retention.size=1GB
      - --query.max-samples=1000000
      - --query.max-concurrency=2
    environment:
      GOMEMLIMIT: 96MiB
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
    mem_limit: 256m

  alertmanager:
    <<: *confined
    image: ${IMAGE_MIRROR:-docker.io}/prom/alertmanager:v0.28.1
    entrypoint: [sh, /owl/start.sh]
    command: [--storage.path=/alertmanager, --cluster.listen-address=]
    environment:
      ALERT_EMAIL_TO: ${ALERT_EMAIL_TO:-}
      ALERT_SMTP_SERVER: ${ALERT_SMTP_SERVER:-}
      ALERT_SMTP_USER: ${ALERT_SMTP_USER:-}
      ALERT_SMTP_PASSWORD: ${ALERT_SMTP_PASSWORD:-}
      ALERT_WEBHOOK_URL: ${ALERT_WEBHOOK_URL:-}
      HEARTBEAT_URL: ${HEARTBEAT_URL:-}
      GOMEMLIMIT: 32MiB
    volumes: ["./deploy/alertmanager:/owl:ro", "alertmanager:/alertmanager"]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9093/-/ready"]
    mem_limit: 128m

  grafana:
    <<: *confined
    image: ${IMAGE_MIRROR:-docker.io}/grafana/grafana:11.6.8
    depends_on: *after-secrets
    entrypoint:
      - sh
      - -ec
      - |
        GF_SECURITY_ADMIN_PASSWORD="$${GRAFANA_ADMIN_PASSWORD:-$$(cat /secrets/grafana/password)}"
        export GF_SECURITY_ADMIN_PASSWORD
        exec /run.sh
    environment:
      GRAFANA_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:-}
      # Grafana takes an empty variable as unset.
      GF_SERVER_ROOT_URL: ${PUBLIC_ADDRESS:+https://${PUBLIC_ADDRESS:-}/grafana/}
      GF_SERVER_SERVE_FROM_SUB_PATH: ${PUBLIC_ADDRESS:+true}
      GF_SECURITY_COOKIE_SECURE: ${PUBLIC_ADDRESS:+true}
      GF_METRICS_ENABLED: "false" # It would serve them without a login.
      GF_USERS_DEFAULT_LANGUAGE: zh-Hans
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/safety.json
      GF_UNIFIED_ALERTING_ENABLED: "false"
      GF_LOG_LEVEL: warn
      GOMEMLIMIT: 320MiB
      # Each of these would otherwise contact the outside.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    networks: [default, web]
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
      - grafana-secret:/secrets/grafana:ro
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
    mem_limit: 512m
    oom_score_adj: 800 # If the host runs short, lose the charts first.

networks:
  qq: # NapCat can reach the gateway and no other service.
  web: # Caddy can reach the three services that it publishes.

volumes:
  data:
  knowledge:
  backups:
  redis:
  napcat:
  qq:
  prometheus:
  alertmanager:
  grafana:
  caddy:
  redis-secret:
  onebot-secret:
  grafana-secret:
  napcat-secret:
  backup-secret:
  paging-secret:
