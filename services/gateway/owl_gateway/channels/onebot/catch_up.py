"""NapCat replays nothing after a disconnection, so missed private messages are fetched from its history."""

import asyncio
import contextlib
from dataclasses import dataclass, field
from typing import Any

import structlog
from cachetools import TTLCache

from owl_core import clock
from owl_core.clock import CLOCK, MINUTE
from owl_core.contracts.channels import QQ
from owl_core.contracts.events import Origin, Outcome
from owl_core.runtime import Runtime
from owl_core.store import Transaction, erased_at
from owl_gateway.channel import Away
from owl_gateway.channels.json_values import as_id, as_list, as_object
from owl_gateway.channels.onebot.frames import BadFrame, Message, parse_message
from owl_gateway.channels.onebot.lookups import Lookups, plain_arrival
from owl_gateway.channels.onebot.presence import Presence
from owl_gateway.metrics import MESSAGES
from owl_gateway.pipeline.intake import TICK, Intake, stamp
from owl_gateway.storage import HEARD, Acceptance, Heard, load_seen, reference

MAX_CONTACTS = 100
MAX_MESSAGES = 20
CHATS_AT_ONCE = 4
HISTORY_SECONDS = 10.0
HEAD_START_SECONDS = 2.0
"""How long after a reconnect a live message may wait for the older ones of its chat."""
OVERLAP_SECONDS = 20 * MINUTE
"""Covers clock skew, and the longest that a dead socket can go unnoticed."""
NOTE_SECONDS = 30.0
RETRY_SECONDS = (2, 10, 30, 60, 120)
PRIVATE_CHAT_TYPES = ("1", "100")
"""A friend, and a temporary chat."""

log = structlog.get_logger()


@dataclass
class _Round:
    at: float = field(default_factory=lambda: stamp(MAX_MESSAGES))
    """Missed messages are dated before every live one, so that a live /忘记 covers them."""
    failures: int = 0
    incomplete: bool = False
    listed: asyncio.Event = field(default_factory=asyncio.Event)
    chats: dict[str, asyncio.Event] = field(default_factory=dict)
    live: TTLCache[str, bool] = field(
        default_factory=lambda: TTLCache(MAX_CONTACTS * MAX_MESSAGES, OVERLAP_SECONDS)
    )


class CatchUp:
    def __init__(
        self, runtime: Runtime, presence: Presence, intake: Intake, lookups: Lookups, window_seconds: float
    ) -> None:
        self._store, self._bus, self._identities = runtime.store, runtime.bus, runtime.identities
        self._redis_troubled = False
        self._presence, self._intake, self._lookups = presence, intake, lookups
        self._window = window_seconds
        self._round: _Round | None = None
        self._wanted = asyncio.Event()
        self._slots = asyncio.Semaphore(CHATS_AT_ONCE)

    def begin(self) -> None:
        self._round = _Round()
        self._wanted.set()

    async def follow_redis(self) -> None:
        """What Redis refused, or lost in a restart, is still in QQ's history."""
        troubled = self._bus.unreachable or self._intake.holds_refused
        if self._redis_troubled and not troubled:
            self.begin()
        self._redis_troubled = troubled

    def saw_live(self, message: Message) -> None:
        """Notes a live message, so that its copy in QQ's history is not taken for a missed one."""
        if self._round:
            self._round.live[f"{message.account}:{message.id}"] = True

    async def let_older_ones_pass(self, account: str) -> None:
        if not (round_ := self._round) or (left := round_.at + HEAD_START_SECONDS - clock.now()) <= 0:
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(left):
                await round_.listed.wait()
                if chat := round_.chats.get(account):
                    await chat.wait()

    async def run(self) -> None:
        """Catches up when asked, and in between notes how far nothing has been missed."""
        while True:
            self._wanted.clear()
            if self._presence.online:
                with contextlib.suppress(Away):
                    await self._bring_up_to_date()
            with contextlib.suppress(TimeoutError):
                failures = self._round.failures if self._round else 0
                async with asyncio.timeout(RETRY_SECONDS[failures - 1] if failures else NOTE_SECONDS):
                    await self._wanted.wait()

    async def _bring_up_to_date(self) -> None:
        round_, now = self._round, clock.now()
        heard = await self._store.read(HEARD)
        if round_:
            round_.incomplete = False
            if heard and self._window:
                since = max(heard.first, heard.last - OVERLAP_SECONDS, now - self._window)
                await self._fetch(round_, int(since - CLOCK.lead))
            round_.listed.set()
            if self._round is not round_:
                return
            if round_.incomplete and round_.failures < len(RETRY_SECONDS):
                round_.failures += 1
                return
            self._round = None
        tx = Transaction(self._store, Origin())
        tx.put(HEARD, Heard(first=heard.first if heard else now, last=now))
        await tx.commit()

    async def _fetch(self, round_: _Round, since: int) -> None:
        contacts = as_list(await self._ask(round_, "get_recent_contact", {"count": MAX_CONTACTS}))[
            :MAX_CONTACTS
        ]
        for contact in map(as_object, contacts):
            account, latest = as_id(contact.get("peerUin")), int(as_id(contact.get("msgTime")) or 0)
            if account and as_id(contact.get("chatType")) in PRIVATE_CHAT_TYPES and latest >= since:
                round_.chats[account] = asyncio.Event()
        round_.listed.set()
        chats = (self._fetch_chat(round_, account, since) for account in round_.chats)
        for result in await asyncio.gather(*chats, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result

    async def _fetch_chat(self, round_: _Round, account: str, since: int) -> None:
        async with self._slots:
            history = await self._ask(
                round_, "get_friend_msg_history", {"user_id": account, "count": MAX_MESSAGES}
            )
        written = _written_by(account, as_list(as_object(history).get("messages")))
        chat = Origin(person=await self._identities.person(QQ, account))
        # Read once, so that a /忘记 among these messages does not take those after it.
        erased = await erased_at(self._store, chat.person)
        refs = [reference(chat, message.id) for message in written]
        seen = await load_seen(Transaction(self._store, chat), refs)
        for message, at in _missed(written, seen, round_.at, erased):
            if message.sent >= since and not round_.live.get(f"{account}:{message.id}"):
                arrival = await self._lookups.complete(message, plain_arrival(message, at))
                if await self._intake.accept(arrival):
                    MESSAGES.labels("caught_up").inc()
        round_.chats[account].set()

    async def _ask(self, round_: _Round, action: str, params: dict[str, Any]) -> object:
        response = await self._presence.call(action, params, HISTORY_SECONDS)
        if response.outcome is Outcome.SENT:
            return response.data
        if not self._presence.online:
            raise Away
        log.warning("catch_up_failed", action=action)
        round_.incomplete = True
        return None


def _missed(
    written: list[Message], seen: list[Acceptance | None], now: float, erased: float
) -> list[tuple[Message, float]]:
    """The messages never accepted since the last erasure, oldest first, each with its date.

    Each is dated before those that follow it, so that a /忘记 still waiting to be screened covers it.
    """
    # QQ's clock is another machine's and counts whole seconds, so it decides only if the /忘记 is not here.
    forget_is_here = any(mark and mark.at == erased for mark in seen)
    missed, at = [], now + len(written) * TICK
    for message, mark in zip(reversed(written), reversed(seen), strict=True):
        if mark and mark.at == erased:
            break
        at = min(at - TICK, mark.at) if mark else at - TICK
        if not mark and (forget_is_here or message.sent > erased - CLOCK.lead):
            missed.append((message, at))
    return missed[::-1]


def _written_by(account: str, history: list[Any]) -> list[Message]:
    """Oldest first. A recalled message stays in history with nothing in it, and is left out."""
    messages = []
    for frame in history:
        with contextlib.suppress(BadFrame):
            message = parse_message(as_object(frame))
            if message.account == account != message.bot and message.id and not message.group:
                messages.append(message)
    return sorted((m for m in messages if m.content.text), key=lambda m: m.sent)[-MAX_MESSAGES:]
