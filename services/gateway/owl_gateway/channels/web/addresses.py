"""Where a request comes from. The console asks too."""

import asyncio
import ipaddress
from collections.abc import Sequence

from aiohttp import web
from cachetools import TTLCache

IPV6_HOUSEHOLD_BITS = 64
MAX_HOPS = 16
LOOKUP_SECONDS = 1
REMEMBER_SECONDS = 5
"""Short, because a container that is made again may get another address, and its old one go to another."""

_lookups: TTLCache[str, asyncio.Task[list[str]]] = TTLCache(maxsize=8, ttl=REMEMBER_SECONDS)


async def address_of(request: web.Request, proxies: Sequence[str], proxy_host: str = "") -> str:
    hops = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
    if proxy_host and any(hops):
        if (lookup := _lookups.get(proxy_host)) is None:
            lookup = _lookups[proxy_host] = asyncio.create_task(_addresses(proxy_host))
        # A rush shares one lookup, which a visitor who leaves must not cancel for the others.
        proxies = [*proxies, *await asyncio.shield(lookup)]
    return nearest_stranger(request.remote or "", hops[-MAX_HOPS:], proxies)


async def _addresses(host: str) -> list[str]:
    """None if the name leads nowhere: the request is then counted under the address that it came from."""
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            found = await asyncio.get_running_loop().getaddrinfo(host, None)
    except (OSError, UnicodeError):
        return []
    return list({str(address[0]) for *_, address in found})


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
