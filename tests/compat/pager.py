"""Somebody else's channel, written as the manual describes."""

from owl_core.contracts.events import Outcome, Priority
from owl_gateway.channel import Away, Channel, SendRequest
from owl_gateway.pipeline.intake import Arrival
from owl_gateway.wiring import attach


class Pager(Channel):
    name = "pager"
    outage_gap_seconds = 60.0

    def __init__(self, runtime):
        self.shown, self.turns, self.settled = [], [], []
        self.hiccups = 1
        self._intake = attach(runtime, self)

    @property
    def online(self):
        return True

    async def write(self, account, text):
        return await self._intake.accept(Arrival(account, text, whole=True))

    async def turn(self, priority: Priority):
        self.turns.append(Priority(priority))

    async def send(self, parcel: SendRequest):
        if self.hiccups:
            self.hiccups -= 1
            raise Away
        letter = parcel.letter
        self.shown.append((letter.account, parcel.kind.value, parcel.priority, letter.text))
        return Outcome.SENT

    def observe(self, event):
        self.settled += getattr(event, "answers", ())
