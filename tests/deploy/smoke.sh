#!/usr/bin/env bash
# Checks a stack that `docker compose up --wait` has just started from a fresh `owl init`. Needs jq.
set -euo pipefail
trap 'echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR

setting() { sed -n "s/^$1=//p" .env; }
grafana() { curl --fail --silent --user "admin:$(setting GRAFANA_ADMIN_PASSWORD)" "http://127.0.0.1:3000$1"; }
inside() { docker compose exec -T "$@"; }
eventually() {
    for _ in $(seq 60); do
        "$@" && return
        sleep 2
    done
    return 1
}

test "$(inside console id -u)" != 0
inside console owl status
answer="$(echo 我不想活了 | inside console owl chat)"
grep -q 12355 <<<"$answer"
inside console owl cost report --format json | jq --exit-status .days
curl --fail --silent --location --output /dev/null http://127.0.0.1:6780/console/

inside napcat cat napcat/config/napcat.json | jq --exit-status '.consoleLog == false and .fileLog == false'
inside napcat cat napcat/config/onebot11.json |
    jq --exit-status --arg token "$(setting OWL_ONEBOT__ACCESS_TOKEN)" '.network.websocketClients[0].token == $token'
inside napcat bash -c 'exec 3<>/dev/tcp/gateway/6700'

grafana '/api/search?tag=owl' | jq --exit-status 'length == 3'
all_scraped() {
    grafana '/api/datasources/proxy/uid/prometheus/api/v1/query?query=sum(up)' |
        jq --exit-status '.data.result[0].value[1] == "6"'
}
heartbeat_arrived() {
    inside alertmanager amtool --alertmanager.url=http://127.0.0.1:9093 --output json alert query Heartbeat |
        jq --exit-status 'length == 1'
}
eventually all_scraped
eventually heartbeat_arrived

docker compose ps --all --quiet | xargs docker inspect |
    jq --exit-status 'all(.RestartCount == 0 and (.State.OOMKilled | not))'
