#!/bin/sh
# Chooses where the certificate comes from, and starts Caddy. Arguments replace `run`, as `adapt` does in tests.
set -eu

refuse() {
    echo "PUBLIC_ADDRESS must be one domain or IPv4 address, such as owl.example.org or 203.0.113.7," \
        "with no https://, port or path. Write a Chinese domain in its xn-- form. It is: $PUBLIC_ADDRESS" >&2
    exit 2
}

case "$PUBLIC_ADDRESS" in
    "" | *[!A-Za-z0-9.-]* | [.-]* | *[.-] | *..*) refuse ;;
    # No authority vouches for a name or an address that exists only inside a network.
    localhost | *.localhost | *.local | *.internal | *.home.arpa) CERTIFICATE=own ;;
    *.*[!0-9.]*) CERTIFICATE=domain ;;
    10.* | 127.* | 192.168.* | 172.1[6-9].* | 172.2[0-9].* | 172.3[01].*) CERTIFICATE=own ;;
    *[!0-9.]* | *.*.*.*.*) refuse ;;
    *.*.*.*) CERTIFICATE=address ;;
    *) refuse ;;
esac
export CERTIFICATE

[ $# != 0 ] || set -- run
exec caddy "$@" --config "$(dirname "$0")/Caddyfile" --adapter caddyfile
