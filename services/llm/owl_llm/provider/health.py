"""Tracks whether a provider keeps failing, so that calls pause and the operator is told."""

import time
from collections import deque

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction

RUN = 3
"""How many failures in a row make calls pause, and how many successes in a row end an alarm."""
REST_SECONDS = 30.0
WINDOW, FAILURES_IN_WINDOW = 10, 5
SUSTAINED_SECONDS = MINUTE
QUIET_SECONDS = 11 * MINUTE
"""Safety drops an alarm that repeats within ten minutes, so a second one is held back for longer."""
FLAGS = "owl:llm:failing:"


class Health:
    """`alarm` names the alarm to raise on failure. The same name with `_over` is raised on recovery."""

    def __init__(self, alarm: str = "", *, quiet_seconds: float = QUIET_SECONDS, **facts: str) -> None:
        self._quiet_seconds = quiet_seconds
        self.alarm, self._facts = alarm, facts
        self._outcomes: deque[bool] = deque(maxlen=WINDOW)
        self._failures, self._since, self._rest_until = 0, 0.0, 0.0
        self.reason = ""
        self._reported: bool | None = None
        self._quiet_until: dict[bool | None, float] = {}

    def record(self, reason: str = "") -> None:
        """Records one call. `reason` is why it failed, or "" if it succeeded."""
        self._outcomes.append(not reason)
        self._failures = self._failures + 1 if reason else 0
        self.reason = reason or self.reason
        self._since = time.monotonic() if self._failures == 1 else self._since
        self._rest_until = time.monotonic() + REST_SECONDS if self._failures >= RUN else 0

    @property
    def is_paused(self) -> bool:
        return time.monotonic() < self._rest_until

    def may_try(self) -> bool:
        """False while calls are paused. After the pause, one call may find out whether it works again."""
        if self.is_paused:
            self._outcomes.append(False)
            return False
        self._rest_until = self._rest_until and time.monotonic() + REST_SECONDS
        return True

    def forget(self) -> None:
        self._outcomes.clear()
        self._failures = 0

    @property
    def failing(self) -> bool | None:
        """None while it is too early to say."""
        if list(self._outcomes)[-RUN:] == [True] * RUN:
            return False
        sustained = self._failures >= RUN and time.monotonic() - self._since >= SUSTAINED_SECONDS
        return True if sustained or self._outcomes.count(False) >= FAILURES_IN_WINDOW else None

    async def report(self, store: Store) -> None:
        """Raises or ends the alarm. Its state is in Redis, so that replicas and restarts share it."""
        failing = self.failing
        if failing in (None, self._reported) or time.monotonic() < self._quiet_until.get(failing, 0):
            return
        flag = Key(f"{FLAGS}{self.alarm}:{self._facts.get('role', '')}", Record, 7 * DAY)

        async def tell(tx: Transaction) -> bool:
            if news := bool(await tx.load(flag)) != failing:
                tx.put(flag, Record()) if failing else tx.delete(flag)
                facts = self._facts | ({"reason": self.reason} if failing else {})
                tx.publish(Alarm(cause=tx.cause, name=self.alarm + ("" if failing else "_over"), facts=facts))
            return news

        if await store.transact(Origin(), tell):
            self._quiet_until[failing] = time.monotonic() + self._quiet_seconds
        self._reported = failing
        if not failing:
            self._outcomes = deque([True] * RUN, maxlen=WINDOW)
