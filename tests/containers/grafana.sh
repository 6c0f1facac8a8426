#!/usr/bin/env bash
# Grafana's check, for the workflow, since it has no stand-in. It needs jq, and a stack that was started in
# this folder with PUBLIC_ADDRESS=127.0.0.1.
set -euo pipefail
trap 'echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR

password="$(docker compose run --rm -T secrets cat /secrets/grafana/password)"
root="$(mktemp)"
docker compose cp caddy:/data/caddy/pki/authorities/local/root.crt "$root"

fetch() { curl --silent --cacert "$root" "${@:2}" "https://127.0.0.1/grafana$1"; }
as_admin() { fetch "$1" --fail --config - <<<"user = admin:$password"; }
status() { fetch "$1" --output /dev/null --write-out '%{http_code}'; }
all_scraped() {
    as_admin '/api/datasources/proxy/uid/prometheus/api/v1/query?query=sum(up)' |
        jq --exit-status '.data.result[0].value[1] == "6"'
}

test "$(status /login)" = 200
test "$(status /api/search)" = 401
test "$(status /metrics)" != 200
as_admin '/api/search?tag=owl' | jq --exit-status 'length == 3'
for _ in $(seq 60); do
    all_scraped && break
    sleep 2
done
all_scraped
docker inspect "$(docker compose ps --quiet grafana)" |
    jq --exit-status 'all(.RestartCount == 0 and (.State.OOMKilled | not))'
