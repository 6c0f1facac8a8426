# The whole deployment for a 1.6 GB host. docs/deploy.md explains it; put your changes in
# docker-compose.override.yml.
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
  interval: 30s
  timeout: 10s
  retries: 3
  start_period: 90s

# .env reaches every OWL service whole, so each secret is blanked here and handed back to its owner below.
x-environment: &environment
  OWL_DATA_DIR: /data
  OWL_KNOWLEDGE__UPLOADS_DIR: /knowledge
  OWL_REDIS_URL: ${OWL_REDIS_URL:-redis://:${REDIS_PASSWORD:-}@redis:6379}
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
  REDIS_PASSWORD: ""
  GRAFANA_ADMIN_PASSWORD: ""
  NAPCAT_WEBUI_TOKEN: ""
  ALERT_SMTP_PASSWORD: ""
  ALERT_WEBHOOK_URL: ""
  HEARTBEAT_URL: ""

x-site: &site ./deploy/site:/srv/owl/deploy/site:ro

x-owl: &owl
  <<: *confined
  image: owl-companion:0.1.0
  pull_policy: never
  env_file: .env
  environment: *environment
  volumes: ["data:/data", "knowledge:/knowledge:ro", *site]
  # Only so that Redis stops last. Nothing waits for health: the gateway must answer while Redis is down.
  depends_on: [redis]
  stop_grace_period: 30s # Handlers drain for up to 20 s.
  healthcheck:
    <<: *often
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/6780 && printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3 && read -r _ status _ <&3 && [ "$$status" = 200 ]

services:
  gateway:
    <<: *owl
    build: # The one image that all six use.
      context: .
      args:
        IMAGE_MIRROR: ${IMAGE_MIRROR:-docker.io}
        PYPI_MIRROR: ${PYPI_MIRROR:-}
        EXTRAS: ${EXTRAS:-}
    command: [owl, serve, gateway]
    environment:
      <<: *environment
      OWL_ONEBOT__ACCESS_TOKEN: ${OWL_ONEBOT__ACCESS_TOKEN:?run owl init, or fill it in .env}
      OWL_QQ_OFFICIAL__SECRET: ${OWL_QQ_OFFICIAL__SECRET:-}
    networks: [default, qq]
    ports: ["127.0.0.1:6781:6780"] # Web chat, once it is enabled.
    mem_limit: 72m

  safety:
    <<: *owl
    command: [owl, serve, safety]
    environment:
      <<: *environment
      OWL_SAFETY__WEBHOOKS: ${OWL_SAFETY__WEBHOOKS:-}
      OWL_SAFETY__BACKUP_WEBHOOKS: ${OWL_SAFETY__BACKUP_WEBHOOKS:-}
    mem_limit: 156m # With room for the process that sends a page.

  memory:
    <<: *owl
    command: [owl, serve, memory]
    mem_limit: 64m

  llm:
    <<: *owl
    command: [owl, serve, llm]
    environment:
      <<: *environment
      OWL_LLM__API_KEY: ${OWL_LLM__API_KEY:-}
      OWL_LLM__SMALL_API_KEY: ${OWL_LLM__SMALL_API_KEY:-}
      OWL_LLM__FALLBACK_API_KEY: ${OWL_LLM__FALLBACK_API_KEY:-}
      OWL_KNOWLEDGE__EMBEDDINGS_API_KEY: ${OWL_KNOWLEDGE__EMBEDDINGS_API_KEY:-}
      OWL_KNOWLEDGE__RERANK_API_KEY: ${OWL_KNOWLEDGE__RERANK_API_KEY:-}
      OWL_TOOLS__SEARCH_API_KEY: ${OWL_TOOLS__SEARCH_API_KEY:-}
      OWL_TOOLS__MCP_SERVERS: ${OWL_TOOLS__MCP_SERVERS:-}
    mem_limit: 96m

  billing:
    <<: *owl
    command: [owl, serve, billing]
    mem_limit: 64m

  console:
    <<: *owl
    command: [owl, serve, console]
    volumes: ["data:/data", "knowledge:/knowledge", *site] # The only service that may change what she knows.
    ports: ["127.0.0.1:6780:6780"]
    mem_limit: 140m # With room for one `docker compose exec console owl ...`.

  redis:
    <<: *confined
    image: ${IMAGE_MIRROR:-docker.io}/library/redis:7.4.6-alpine
    user: redis
    # A kill during a rewrite leaves a copy of the data that no later erasure would reach.
    entrypoint: [sh, -c, 'rm -f temp-* appendonlydir/temp-*; exec "$$@"', sh]
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?run owl init, or fill it in .env}
      - --appendonly
      - "yes"
      - --save
      - ""
      - --maxmemory
      - 78mb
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
      REDISCLI_AUTH: ${REDIS_PASSWORD:-}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *often
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
    mem_limit: 118m # Half as much again as maxmemory: for a crisis, and the fork of an erasure.

  napcat:
    <<: *container
    image: ${IMAGE_MIRROR:-docker.io}/mlikiowa/napcat-docker:v4.18.19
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
      WEBUI_TOKEN: ${NAPCAT_WEBUI_TOKEN:?run owl init, or fill it in .env}
      ONEBOT_URL: ws://gateway:6700/onebot/v11/ws
      ONEBOT_TOKEN: ${OWL_ONEBOT__ACCESS_TOKEN:-}
    networks: [qq]
    ports: ["127.0.0.1:6099:6099"]
    volumes: ["./deploy/napcat:/owl:ro", "napcat:/app/napcat/config", "qq:/app/.config/QQ"]
    healthcheck:
      <<: *often
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/6099"]
    mem_limit: 450m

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
      GOMEMLIMIT: 48MiB
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
    mem_limit: 56m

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
      GOMEMLIMIT: 20MiB
    volumes: ["./deploy/alertmanager:/owl:ro", "alertmanager:/alertmanager"]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9093/-/ready"]
    mem_limit: 24m

  grafana:
    <<: *confined
    image: ${IMAGE_MIRROR:-docker.io}/grafana/grafana:11.6.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run owl init, or fill it in .env}
      GF_USERS_DEFAULT_LANGUAGE: zh-Hans
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/safety.json
      GF_UNIFIED_ALERTING_ENABLED: "false"
      GF_LOG_LEVEL: warn
      GOMEMLIMIT: 112MiB
      # Each of these would otherwise contact the outside.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
    mem_limit: 160m
    oom_score_adj: 800 # If the host runs short, lose the charts first.

networks:
  qq: # NapCat can reach the gateway and no other service.

volumes:
  data:
  knowledge:
  redis:
  napcat:
  qq:
  prometheus:
  alertmanager:
  grafana:
