"""Flow control: how much may be asked of QQ at once, judged by how it has been answering."""

import contextlib
from collections.abc import Iterator

from owl_core import clock
from owl_core.contracts.events import MessageKind, Priority
from owl_gateway.pipeline.pacing import Ticket

ORDINARY_WINDOW = 2
WINDOWS = {
    Priority.IMMINENT: 5,
    Priority.LIFE: 4,
    Priority.EPISODE: 3,
    Priority.OUTAGE: ORDINARY_WINDOW,
    Priority.ORDINARY: ORDINARY_WINDOW,
    Priority.SPARE: ORDINARY_WINDOW,
}
"""A send waits while this many actions are unanswered, since a hotline cannot jump NapCat's own queue."""
HOTLINE_WINDOW = 8
STALLED_AFTER_SENDS = 3
FIRST_TRIAL_SECONDS = 2.0
CHAT_TRIAL_SECONDS = 20.0
"""The pause between trial sends of chat in a stall. It is long because a lost one is not repeated."""
SMOOTHING = 0.2


class Flow:
    def __init__(self, gap_seconds: float) -> None:
        self.in_flight = 0
        self._gap = gap_seconds
        self._answer_seconds = 0.0
        self._unconfirmed = 0
        self._unconfirmed_at = 0.0

    @property
    def stalled(self) -> bool:
        """Logged in is not the same as able to send."""
        return self._unconfirmed >= STALLED_AFTER_SENDS

    @property
    def seconds_per_send(self) -> float:
        return max(self._gap, self._answer_seconds / ORDINARY_WINDOW)

    def permits(self, ticket: Ticket) -> bool:
        if self.stalled and not self._may_be_a_trial(ticket):
            return False
        if ticket.kind is MessageKind.HOTLINE:
            return not self._gap or self.in_flight < HOTLINE_WINDOW
        if self.stalled:
            return not self.in_flight
        return not self._gap or self.in_flight < WINDOWS[ticket.priority]

    @contextlib.contextmanager
    def action(self) -> Iterator[None]:
        self.in_flight += 1
        try:
            yield
        finally:
            self.in_flight -= 1

    def answered(self, seconds: float) -> None:
        """QQ has said what became of a send. A refusal shows that it is there as well as a success does."""
        self._answer_seconds += SMOOTHING * (seconds - self._answer_seconds)
        self._unconfirmed = 0

    def unconfirmed(self) -> None:
        self._unconfirmed += 1
        self._unconfirmed_at = clock.now()

    def start_afresh(self) -> None:
        self._unconfirmed = 0

    def _may_be_a_trial(self, ticket: Ticket) -> bool:
        """In a stall, whether this may go to test QQ. Any try may arrive, so an alert's pauses double."""
        if not ticket.alert:
            return clock.now() - self._unconfirmed_at >= CHAT_TRIAL_SECONDS
        return not ticket.tries or clock.now() - ticket.tried_at >= FIRST_TRIAL_SECONDS * 2.0**ticket.tries
