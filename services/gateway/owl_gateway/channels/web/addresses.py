"""Where a request comes from, and how much one address may ask. The console uses both as well."""

import ipaddress
from collections.abc import Sequence
from typing import NamedTuple

from aiohttp import web

from owl_core.store import Store

IPV6_HOUSEHOLD_BITS = 64
MAX_HOPS = 16

# The opening DEL lets it run in a full Redis, which is when an operator most needs to log in.
_TAKE = """
redis.call('DEL', 'owl:nothing')
for i, key in ipairs(KEYS) do
  if tonumber(redis.call('GET', key) or 0) >= tonumber(ARGV[2 * i - 1]) then
    return math.max(1, redis.call('TTL', key))
  end
end
for i, key in ipairs(KEYS) do
  if redis.call('INCR', key) == 1 then redis.call('EXPIRE', key, ARGV[2 * i]) end
end
return 0
"""
_GIVE_BACK = """
for _, key in ipairs(KEYS) do
  if redis.call('DECR', key) <= 0 then redis.call('DEL', key) end
end
"""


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


class Quota(NamedTuple):
    key: str
    most: int
    """0 is unlimited."""
    seconds: float
    """Counted from the first use."""


class Quotas:
    def __init__(self, store: Store) -> None:
        self._take = store.redis.register_script(_TAKE)
        self._give_back = store.redis.register_script(_GIVE_BACK)

    async def take(self, quotas: Sequence[Quota]) -> int:
        """Counts one use in all and returns 0, or in none and returns the seconds to wait."""
        quotas = [quota for quota in quotas if quota.most]
        sizes = [size for quota in quotas for size in (quota.most, int(quota.seconds))]
        return int(await self._take(keys=[quota.key for quota in quotas], args=sizes))

    async def give_back(self, quotas: Sequence[Quota]) -> None:
        await self._give_back(keys=[quota.key for quota in quotas])
