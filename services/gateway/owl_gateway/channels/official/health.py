"""Whether the platform can be reached, and telling the operator when it cannot."""

import math
import time

import structlog

from owl_core.contracts.events import Alarm, Origin
from owl_core.store import Store
from owl_gateway.channels.official.codes import Trouble

ALARM_SECONDS = 60.0
REDIAL_SECONDS = 3.0
"""A socket that is back this soon keeps its messages. The platform closes it every half hour."""
TRIAL_SECONDS = 2.0
FORGIVEN_SECONDS = 30.0
"""A failed send stops counting after this, since there may be no later send to show that all is well."""

log = structlog.get_logger()


class Health:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ready, self._left = False, -math.inf
        self._socket_trouble: Trouble | None = None
        self._send_trouble: Trouble | None = None
        self._failed_at, self._well_at = -math.inf, time.monotonic()
        self._alarmed: Trouble | None = None

    @property
    def connected(self) -> bool:
        return self._ready or time.monotonic() - self._left < REDIAL_SECONDS

    @property
    def trouble(self) -> Trouble | None:
        if not self._ready:
            return self._socket_trouble or Trouble.OFFLINE
        return self._send_trouble if time.monotonic() - self._failed_at < FORGIVEN_SECONDS else None

    @property
    def may_send(self) -> bool:
        return self._ready and time.monotonic() - self._failed_at >= TRIAL_SECONDS

    def socket_ready(self) -> None:
        log.info("official_connected")
        self._ready, self._socket_trouble = True, None

    def socket_lost(self, trouble: Trouble | None) -> None:
        if self._ready:
            self._left = time.monotonic()
        self._ready, self._socket_trouble = False, trouble

    def send_answered(self) -> None:
        self._failed_at = -math.inf

    def send_failed(self, trouble: Trouble) -> None:
        self._send_trouble, self._failed_at = trouble, time.monotonic()

    async def alarm_if_away(self) -> None:
        """Raises the alarm once for each cause of an outage."""
        if (trouble := self.trouble) is None:
            self._well_at, self._alarmed = time.monotonic(), None
        elif trouble is not self._alarmed and (
            trouble.needs_a_person
            or (not self._alarmed and time.monotonic() - self._well_at >= ALARM_SECONDS)
        ):
            await self._store.publish(Alarm(cause=Origin(), name="official_down", facts={"trouble": trouble}))
            log.error("official_down", trouble=trouble)
            self._alarmed = trouble
