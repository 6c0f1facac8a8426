# The last release fixed its image's name and its ports, so a test gives it others, and adds the outside world.
x-image: &image
  image: ${COMPOSE_PROJECT_NAME}-last-release
  mem_limit: 512m # Its own limits could kill a command, and what is tested here is its data.

services:
  outside:
    <<: *image
    extends: {file: "${TESTS_FOLDER}/containers/compose.yml", service: outside}
  gateway:
    <<: *image
    ports: !override ["127.0.0.1:${CHAT_PORT}:6780"]
  safety: *image
  memory: *image
  llm: *image
  billing: *image
  console:
    <<: *image
    ports: !override ["127.0.0.1:${CONSOLE_PORT}:6780"]
  napcat:
    image: ${NAPCAT_IMAGE}
    ports: !reset []
  prometheus:
    ports: !reset []
  grafana:
    profiles: [charts]
