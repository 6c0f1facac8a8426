"""Where a request comes from. The console asks too."""

import ipaddress
from collections.abc import Sequence

from aiohttp import web

IPV6_HOUSEHOLD_BITS = 64
MAX_HOPS = 16


def address_of(request: web.Request, proxies: Sequence[str]) -> str:
    hops = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
    return nearest_stranger(request.remote or "", hops[-MAX_HOPS:], proxies)


def nearest_stranger(peer: str, hops: Sequence[str], proxies: Sequence[str]) -> str:
    """Reads from the right and stops at the first hop that is no proxy of ours: the rest can be forged."""
    networks = [ipaddress.ip_network(proxy) for proxy in proxies]
    address = _parse(peer)
    for hop in reversed(hops):
        if not (address and any(address in network for network in networks) and (earlier := _parse(hop))):
            break
        address = earlier
    if isinstance(address, ipaddress.IPv6Address):
        return str(ipaddress.IPv6Network((int(address), IPV6_HOUSEHOLD_BITS), strict=False))
    return str(address or "unknown")


def _parse(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text.strip())
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped
    return address
