"""Reads messages that are still queued, so that a crisis can pass them."""

import asyncio
import time
from collections.abc import Sequence

from cachetools import TTLCache

from owl_core import clock
from owl_core.clock import MINUTE
from owl_core.contracts.events import Event, Origin, Received
from owl_core.contracts.payloads import Fragment, incoming_key, unscreened_key
from owl_core.store import Store, Transaction
from owl_safety.cases.events import Evidence
from owl_safety.risk import reading
from owl_safety.risk.detector import Detector

MAX_KEPT = 4000
CALM_GRACE_SECONDS = 20.0
"""A message that was read and found calm waits this much longer before it earns the outage line.

In a crowd those lines would take the sends that replies need, and report a fault where there is none.
"""
SLICE_SECONDS = 0.01


class BacklogReader:
    def __init__(self, store: Store, detector: Detector) -> None:
        self._store, self._detector = store, detector
        self._readings: TTLCache[str, Evidence] = TTLCache(MAX_KEPT, MINUTE)
        """By message, and without its words, which an erasure could not reach here."""

    async def in_danger(self, queued: Sequence[Event]) -> set[str]:
        causes = [event.cause for event in queued if isinstance(event, Received)]
        tx, people, paused = Transaction(self._store, Origin()), set[str](), time.monotonic()
        await tx.fetch(peek=tuple(map(incoming_key, causes)))
        for cause in causes:
            if not (incoming := tx.get(incoming_key(cause))):
                continue
            found = await reading.assess(self._detector, incoming.fragment.text)
            self._readings[incoming.fragment.id] = found._replace(text="")
            if found.kind.level.is_crisis:
                people.add(cause.person)
            elif not incoming.fragment.asides:
                tx.command(
                    "ZADD", unscreened_key(cause.channel), "XX", clock.now() + CALM_GRACE_SECONDS, cause.id
                )
            if time.monotonic() - paused > SLICE_SECONDS:  # A crisis under way needs the event loop too.
                await asyncio.sleep(0)
                paused = time.monotonic()
        await tx.commit()
        return people

    def recall(self, fragment: Fragment) -> Evidence | None:
        """Its reading, if it was made while the message was queued."""
        found = self._readings.pop(fragment.id, None)
        return found and found._replace(text=fragment.text)
