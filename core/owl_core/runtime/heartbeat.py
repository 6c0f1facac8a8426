"""Each process says once a second that it is alive, for `owl status` and the console."""

import time

from owl_core.clock import HOUR
from owl_core.contracts.events import Cause
from owl_core.contracts.records import Record
from owl_core.store import Store, Transaction

PULSES = "owl:pulses"
ALIVE_SECONDS = 5.0


class Pulse(Record):
    at: float
    services: list[str]
    faults: list[str]
    """Health checks that fail."""
    flags: dict[str, bool]
    """States worth showing that are not faults of the process, such as `qq_online`."""
    broken_files: list[str]


async def beat(store: Store, instance: str, pulse: Pulse) -> None:
    """As a commit, which a full Redis still takes, so that a live process is not shown as dead."""
    tx = Transaction(store, Cause())
    tx.command("HSET", PULSES, instance, pulse.encode())
    tx.expire(PULSES, HOUR)
    await tx.commit()


async def live_pulses(store: Store) -> list[Pulse]:
    """Also forgets processes that died without saying so."""
    alive = []
    for instance, text in (await store.redis.hgetall(PULSES)).items():
        pulse = Pulse.model_validate_json(text)
        if time.time() - pulse.at < ALIVE_SECONDS:
            alive.append(pulse)
        else:
            await store.redis.hdel(PULSES, instance)
    return alive
