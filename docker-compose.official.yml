# Leaves NapCat out, for a bot that uses QQ's official API alone. `owl init --official-only` puts these in .env:
#   COMPOSE_FILE=docker-compose.yml:docker-compose.official.yml
#   OWL_ONEBOT__ENABLED=false
services:
  napcat:
    profiles: [napcat]
