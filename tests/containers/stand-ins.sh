#!/usr/bin/env bash
# Builds stand-ins for the images that OWL names, and prints the IMAGE_MIRROR under which they are found.
# They are for tests, since they hold Debian's versions. Grafana has no package, and so no stand-in.
set -euo pipefail
here="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
# shellcheck source=scripts/setup.sh
source "$here/../../scripts/setup.sh"
mirror=localhost/owl-stand-in
context="$TOOLS/stand-ins"
mkdir -p "$context"

{
    if ! docker image inspect "$mirror/debian" >/dev/null 2>&1; then
        have mmdebstrap || from_apt mmdebstrap || cannot_install mmdebstrap
        say "making a Debian image from packages"
        as_root mmdebstrap --quiet --variant=minbase --format=tar bookworm - >"$TOOLS/debian.tar"
        docker import "$TOOLS/debian.tar" "$mirror/debian"
        rm "$TOOLS/debian.tar"
    fi
    # Debian's Caddy is too old to ask for a certificate for a bare address.
    [ -x "$TOOLS/conda/bin/caddy" ] || from_conda caddy || cannot_install Caddy
    cp "$TOOLS/conda/bin/caddy" /etc/ssl/certs/ca-certificates.crt "$context"
    cp "$here/stand-ins.Dockerfile" "$context/Dockerfile"

    for name in library/python library/redis library/caddy prom/prometheus prom/alertmanager; do
        image="$(grep -ohE "$name:[A-Za-z0-9._-]+" "$ROOT/Dockerfile" "$ROOT/docker-compose.yml")"
        say "building a stand-in for $image"
        docker build --quiet --build-arg "DEBIAN=$mirror/debian" --target "${name#*/}" --tag "$mirror/$image" "$context"
    done
} >&2
echo "$mirror"
