"""The official API as a channel: which chat a message goes to, and what is done when it is refused."""

import contextlib
import re
from dataclasses import replace
from functools import partial

from cachetools import TTLCache

from owl_core import clock
from owl_core.clock import DAY, MINUTE
from owl_core.contracts.channels import OFFICIAL
from owl_core.contracts.events import MessageKind, Outbound, Outcome, Priority, Progress, Route
from owl_core.store import Store, Transaction
from owl_core.text import squeeze
from owl_gateway.channel import Away, Report, SendRequest
from owl_gateway.channels.official import held
from owl_gateway.channels.official.codes import Verdict
from owl_gateway.channels.official.health import Health
from owl_gateway.channels.official.ladder import Attempt, Ladder
from owl_gateway.channels.official.slots import Chat, Slots
from owl_gateway.pipeline.group_line import GroupLine
from owl_gateway.pipeline.pacing import Pacer, Ticket
from owl_gateway.text import lines, split

MAX_SEND_CHARS = 2000
"""The platform publishes no limit. This is the lowest that its other clients assume."""
MIN_SPLIT_CHARS = 100
MAX_REMEMBERED = 20_000
OPENING_CHARS = 40

_LINK = re.compile(r"(?:[a-z]+://|(?<![\w.-])(?:[a-z0-9-]+\.)+[a-z]{2,}(?![\w(]))[!-'*-~]*", re.I | re.ASCII)
_PARTLY = Report(Outcome.UNKNOWN, "refused")
"""A later part of the message is known not to have arrived."""
_TO_STAFF = (MessageKind.PAGE, MessageKind.RELAY)


class OfficialChannel:
    name = OFFICIAL
    outage_gap_seconds = MINUTE

    def __init__(self, store: Store, ladder: Ladder, slots: Slots, health: Health, pacer: Pacer) -> None:
        self._store, self._ladder, self._slots = store, ladder, slots
        self._health, self._pacer = health, pacer
        self._group_line = GroupLine()
        self._said: TTLCache[int, bool] = TTLCache(MAX_REMEMBERED, DAY)

    @property
    def online(self) -> bool:
        return self._health.trouble is None

    @property
    def connected(self) -> bool:
        return self._health.connected

    async def turn(self, priority: Priority) -> None:
        await self._pacer.turn(Ticket(priority, MessageKind.FIXED))

    def observe(self, event: Outbound | Progress) -> None:
        """Typing may count as one of the four replies, so it is never shown."""

    def has_said(self, account: str, text: str) -> bool:
        return _fingerprint(account, text) in self._said

    async def send(self, parcel: SendRequest) -> Report:
        account, group, began = parcel.letter.account, parcel.cause.group, clock.now()
        text = (
            _without_links(parcel.letter.text) if parcel.kind is MessageKind.HOTLINE else parcel.letter.text
        )
        if group and (parcel.route is Route.CHAT or parcel.priority is Priority.OUTAGE):
            return await self._send(parcel, Chat(account, group), text)
        report = await self._send(parcel, Chat(account), text)
        if parcel.kind is MessageKind.HUMAN and report == Report(Outcome.FAILED):
            return await self._hold(parcel, began)
        if group and parcel.route is Route.PRIVATE_ELSE_CHAT:
            return await self._answer_group(parcel, report)
        return report

    async def _answer_group(self, request: SendRequest, private: Report) -> Report:
        """Tells the group, in one line, whether the student was reached in private."""
        chat = Chat(request.letter.account, request.cause.group)

        async def post(text: str, kind: MessageKind = MessageKind.HOTLINE) -> Outcome:
            line = replace(request, kind=kind, ids=(*request.ids, "group"))
            return (await self._send(line, chat, text)).outcome

        if private.outcome is Outcome.SENT:
            if request.kind in (MessageKind.HOTLINE, MessageKind.FIXED):
                with contextlib.suppress(Away):
                    await self._group_line.say_moved(request, partial(post, kind=MessageKind.NOTICE))
            return private
        if private.outcome is Outcome.FAILED and request.kind is MessageKind.NOTICE:
            return await self._send(request, chat, request.letter.text)
        if private.outcome is Outcome.FAILED:
            return await self._group_line.say_unreachable(request, post)
        if request.kind in (MessageKind.HOTLINE, MessageKind.FIXED):
            with contextlib.suppress(Away):
                if (report := await self._group_line.say_unreachable(request, post)).outcome is Outcome.SENT:
                    return report
        return private

    async def _hold(self, request: SendRequest, began: float) -> Report:
        async def hold(tx: Transaction) -> Report:
            if await self._slots.heard_since(tx, Chat(request.letter.account), began):
                raise Away  # Their next message has come meanwhile.
            return Report(Outcome.UNKNOWN, "held") if await held.hold(tx, request) else Report(Outcome.FAILED)

        return await self._store.transact(request.cause, hold, patient=True)

    async def _send(self, request: SendRequest, chat: Chat, text: str) -> Report:
        hotline, urgent = request.kind is MessageKind.HOTLINE, request.priority <= Priority.EPISODE
        for_a_person = request.kind in (MessageKind.HUMAN, MessageKind.HOTLINE) or (
            request.kind is MessageKind.PAGE and (request.priority <= Priority.LIFE or request.receipt != "-")
        )
        attempt = Attempt(
            chat,
            " ".join(request.ids) or f"outage {request.cause.id}",
            text,
            hotline=hotline,
            wakes=for_a_person and not chat.group,
            hurried=hotline or request.kind is MessageKind.PAGE,
        )
        report = await self._deliver(attempt, MAX_SEND_CHARS)
        if report == _PARTLY:
            if request.kind is MessageKind.REPLY:
                with contextlib.suppress(Away):
                    await self._deliver_part(replace(attempt, name=f"{attempt.name} cut", text=lines("cut")))
            return Report(Outcome.UNKNOWN)
        if report.way != "refused" or request.kind in (MessageKind.HUMAN, MessageKind.NOTICE):
            return report
        alert = urgent or request.priority is Priority.OUTAGE
        line = "refused_staff" if request.kind in _TO_STAFF else "refused_alert" if alert else "refused"
        plain = await self._deliver(
            replace(attempt, name=f"{attempt.name} plain", text=lines(line)), MAX_SEND_CHARS
        )
        return plain if hotline else report

    async def _deliver(self, attempt: Attempt, limit: int) -> Report:
        """A message of which only some parts arrived is neither sent nor failed."""
        first, *rest = (
            replace(attempt, name=f"{attempt.name} {limit}/{place}", text=text)
            for place, text in enumerate(split(attempt.text, limit))
        )
        report = await self._deliver_part(first)
        for part in rest if report.outcome is not Outcome.FAILED else ():
            try:
                later = await self._deliver_part(part)
            except Away:
                return Report(Outcome.UNKNOWN)
            if later.outcome is Outcome.FAILED or _PARTLY in (later, report):
                report = _PARTLY
            elif later.outcome is not Outcome.SENT:
                report = Report(Outcome.UNKNOWN)
        return report

    async def _deliver_part(self, attempt: Attempt) -> Report:
        verdict, way = await self._ladder.climb(attempt)
        self._said[_fingerprint(attempt.chat.account, text := attempt.text)] = True
        match verdict:
            case Verdict.DONE:
                return Report(Outcome.SENT, way)
            case Verdict.IN_DOUBT:
                return Report(Outcome.UNKNOWN)
            case Verdict.IN_REVIEW:
                return Report(Outcome.UNKNOWN, "in_review")
            case Verdict.LINK_REFUSED if _LINK.search(text):
                return await self._deliver_part(
                    replace(attempt, name=f"{attempt.name} bare", text=_without_links(text))
                )
            case Verdict.TOO_LONG if len(text) > MIN_SPLIT_CHARS:
                return await self._deliver(attempt, len(text) * 2 // 3)
            case Verdict.CONTENT_REFUSED | Verdict.LINK_REFUSED | Verdict.TOO_LONG:
                return Report(Outcome.FAILED, "refused")
        return Report(Outcome.FAILED)


def _without_links(text: str) -> str:
    return _LINK.sub(lines("link"), text)


def _fingerprint(account: str, text: str) -> int:
    """Uses only the opening of the text, because a quote of it may be cut short."""
    return hash((account, squeeze(text)[:OPENING_CHARS]))
