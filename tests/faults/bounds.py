"""Every key must expire, or be one of the few that have a cap instead."""

from owl_core.bus.dead_letters import DEAD_LETTERS, MAX_DEAD_LETTERS
from owl_core.store.identity import SALT_KEY
from owl_core.store.timers import TIMER_EVENTS, TIMERS
from owl_safety.audit import AUDIT, MAX_ENTRIES
from owl_safety.cases.hotline import OWED
from owl_safety.cases.store import OPEN
from tests.faults.cluster import STREAMS

SIZE = {"string": "STRLEN", "stream": "XLEN", "zset": "ZCARD", "hash": "HLEN", "list": "LLEN", "set": "SCARD"}


async def unbounded_keys(redis, people):
    """For a Redis at rest. A person may have a conversation's timer and a page's; the digest has one."""
    caps = dict.fromkeys([*STREAMS, OWED], 0) | dict.fromkeys([TIMERS, TIMER_EVENTS], 2 * people + 1)
    caps |= {DEAD_LETTERS: MAX_DEAD_LETTERS, OPEN: people, SALT_KEY: 64, AUDIT: MAX_ENTRIES}
    lasting = """local found = {}
    for _, key in ipairs(redis.call('KEYS', '*')) do
      if redis.call('PTTL', key) == -1 then found[#found + 1] = key end
    end
    return found"""
    over = []
    for key in await redis.eval(lasting, 0):
        length = await redis.execute_command(SIZE[await redis.type(key)], key)
        # A conversation's timer may start an extraction at any moment.
        if length > caps.get(key, -1) + (people if key in STREAMS else 0):
            over.append(f"{key} ({length})")
    return over
