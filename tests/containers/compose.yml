# What the tests add to a stack: the outside world, a way in for a simulated NapCat, and one parent cgroup.
x-counted: &counted
  cgroup_parent: ${COMPOSE_PROJECT_NAME}.slice # systemd insists on this ending.

x-helper: &helper
  image: ${COMPOSE_PROJECT_NAME}-companion:0.1.0
  pull_policy: never
  init: true
  working_dir: /checkout
  volumes: ["${TESTS_FOLDER}:/checkout/tests:ro"]

services:
  outside:
    <<: *helper
    command: [python, -m, tests.containers.outside]
    ports: ["127.0.0.1:${OUTSIDE_PORT}:8000"]

  neighbour:
    <<: *helper
    profiles: [on-request]
    networks: [web]

  gateway:
    <<: *counted
    ports: ["127.0.0.1:${ONEBOT_PORT}:6700"]
  safety: *counted
  memory: *counted
  llm: *counted
  billing: *counted
  console: *counted
  redis: *counted
  caddy: *counted
  prometheus: *counted
  alertmanager: *counted
