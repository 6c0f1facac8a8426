name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Docker answers here, so the tests take their Redis from testcontainers.
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Build the image
        run: docker build --tag owl-companion:0.1.0 .
      - name: Write .env
        run: docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/srv/owl" owl-companion:0.1.0 owl init --yes
      - name: Start everything
        run: docker compose up --detach --wait --wait-timeout 600
      - name: Smoke test
        run: bash tests/deploy/smoke.sh
      - name: Show the containers
        if: always()
        run: |
          docker compose ps --all
          docker stats --no-stream
          docker compose logs --tail 100
