# Leaves Grafana out, so that its image is not needed either. Alerts still work.
# To use it, put COMPOSE_FILE=docker-compose.yml:docker-compose.no-charts.yml in .env.
services:
  grafana:
    profiles: [charts]
