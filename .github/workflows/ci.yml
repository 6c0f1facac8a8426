name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The upgrade is tested from the last release's commit.
      - name: Pull the image that testcontainers gives the tests their Redis from
        run: docker pull redis:7.4.6-alpine
      - run: bash .ci/run

  grafana:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      PUBLIC_ADDRESS: 127.0.0.1
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --detach --wait --wait-timeout 600
      - run: tests/containers/grafana.sh
      - name: Show the containers
        if: always()
        run: |
          docker compose ps --all
          docker stats --no-stream
          docker compose logs --tail 100
