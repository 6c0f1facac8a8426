# Runs the five services in the gateway's container, which makes room for NapCat on a small host.
# To use it, put COMPOSE_FILE=docker-compose.yml:docker-compose.single.yml in .env (docs/qq.md).
x-merged: &merged
  profiles: [apart] # Not started, though `docker compose run` still finds it.

services:
  gateway:
    command: [owl, serve, gateway, safety, memory, llm, billing]
    environment:
      OWL_CONTAINER_SERVICES: gateway,safety,memory,llm,billing
      OWL_SAFETY__WEBHOOKS: ${OWL_SAFETY__WEBHOOKS:-}
      OWL_SAFETY__BACKUP_WEBHOOKS: ${OWL_SAFETY__BACKUP_WEBHOOKS:-}
      OWL_SAFETY__RING: ${OWL_SAFETY__RING:-}
      OWL_SAFETY__ALIYUN_SECRET: ${OWL_SAFETY__ALIYUN_SECRET:-}
      OWL_LLM__API_KEY: ${OWL_LLM__API_KEY:-}
      OWL_LLM__SMALL_API_KEY: ${OWL_LLM__SMALL_API_KEY:-}
      OWL_LLM__FALLBACK_API_KEY: ${OWL_LLM__FALLBACK_API_KEY:-}
      OWL_KNOWLEDGE__EMBEDDINGS_API_KEY: ${OWL_KNOWLEDGE__EMBEDDINGS_API_KEY:-}
      OWL_KNOWLEDGE__RERANK_API_KEY: ${OWL_KNOWLEDGE__RERANK_API_KEY:-}
      OWL_TOOLS__SEARCH_API_KEY: ${OWL_TOOLS__SEARCH_API_KEY:-}
      OWL_TOOLS__MCP_SERVERS: ${OWL_TOOLS__MCP_SERVERS:-}
    volumes: ["paging-secret:/secrets/paging:ro"]
    mem_limit: 768m

  safety: *merged
  memory: *merged
  llm: *merged
  billing: *merged

  prometheus:
    command:
      - --config.file=/etc/prometheus/prometheus.single.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=45d
      - --storage.tsdb.retention.size=1GB
      - --query.max-samples=1000000
      - --query.max-concurrency=2
