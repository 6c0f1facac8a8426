"""Guarantee 1: the hotline is owed from the commit that tags a message until a receipt says it arrived."""

import time
from typing import Any

import structlog
from pydantic import AliasChoices, Field

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import (
    Alarm,
    Delivered,
    HotlineDue,
    MessageKind,
    Origin,
    Outbound,
    Outcome,
    Priority,
    Route,
    StaffStatus,
    new_id,
)
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import OutgoingMessage, Trace
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_safety.cases.records import case_key
from owl_safety.lines import say, school_line
from owl_safety.metrics import HOTLINE_SECONDS, HOTLINES
from owl_safety.outbox import hold, write_outgoing
from owl_safety.policy.context import Situation
from owl_safety.policy.effects import Hotline, ShortLine
from owl_safety.policy.state import HOLD_SECONDS
from owl_safety.settings import SafetySettings

OWED = "owl:safety:hotlines"
OVERDUE_SECONDS = MINUTE
MAX_SENDS = 5
RESEND_SECONDS = 2

_LINES = {
    Kind.IMMINENT: "hotline_imminent",
    Kind.FRIEND: "hotline_friend",
    Kind.FRIEND_NOW: "hotline_friend_now",
    Kind.BULLYING: "hotline_abuse",
    **{kind: "hotline_abuse" for kind in Kind if kind.is_abuse},
}

log = structlog.get_logger()


class Owed(Record):
    letter: OutgoingMessage
    sends: int = 1
    priority: Priority = Field(default=Priority.LIFE, validation_alias=AliasChoices("priority", "urgency"))
    """Older stored records call it `urgency`."""


def _key(hotline: str) -> Key[Owed]:
    return Key(f"owl:safety:hotline:{hotline}", Owed, DAY)


def hotline_text(settings: SafetySettings, kind: Kind, staff: StaffStatus, *, light: bool = False) -> str:
    people = "\n" + say(f"people_{staff}") if f"people_{staff}" in say else ""
    return say(
        "hotline_light" if light else _LINES.get(kind, "hotline"), school=school_line(settings), people=people
    )


def issue(tx: Transaction, at: Situation, effect: Hotline) -> None:
    hotline, text = new_id(), hotline_text(at.settings, effect.kind, effect.staff, light=effect.light)
    owed = _owe(tx, at, hotline, text, effect.kind, Priority.of_alert(effect.kind), at.cause.at)
    due = at.cause.at + HOLD_SECONDS if effect.after_reply else 0
    tx.publish(_outbound(tx, at.cause, hotline, owed, due=due))


def issue_short(tx: Transaction, at: Situation, line: ShortLine) -> None:
    """It is owed like the full text. A message that carries it brings its receipt."""
    since = max(at.cause.at, line.due - HOLD_SECONDS)
    owed = _owe(tx, at, line.id, line.text, line.kind, Priority.EPISODE, since)
    event = _outbound(tx, at.cause.model_copy(update={"at": since}), line.id, owed, name=line.id)
    hold(tx, event, line.due) if line.due else tx.publish(event)


def _owe(
    tx: Transaction, at: Situation, hotline: str, text: str, kind: Kind, priority: Priority, since: float
) -> Owed:
    overdue = max(at.now, since) + OVERDUE_SECONDS
    tx.command("ZADD", OWED, since, hotline)
    tx.schedule(f"hotline:{hotline}", overdue, HotlineDue(cause=at.cause, hotline=hotline))
    tx.after(HOTLINES.labels("owed").inc)
    outgoing = OutgoingMessage(account=at.account, text=text, trace=Trace(level=kind.level))
    return Owed(letter=outgoing, priority=priority)


def _outbound(tx: Transaction, cause: Origin, hotline: str, owed: Owed, **how: Any) -> Outbound:
    tx.put(_key(hotline), owed)
    route = Route.PRIVATE_ELSE_CHAT if cause.group else Route.CHAT
    how |= {"route": route, "receipt": hotline, "priority": owed.priority}
    return write_outgoing(tx, cause, owed.letter, MessageKind.HOTLINE, lasting=True, **how)


async def follow_receipt(event: Delivered, tx: Transaction) -> str:
    """Returns the account, once it has arrived. Writes nothing personal, so no erasure can void it."""
    hotline = event.receipt
    if (owed := await tx.load(_key(hotline))) is None:
        return ""
    if event.cause.group and event.outcome is Outcome.SENT:
        await _note_reach(tx, unreachable=event.way == "group")
    if event.outcome is not Outcome.SENT and owed.sends < MAX_SENDS and event.way != "in_review":
        owed.sends += 1
        tx.schedule(
            f"resend:{hotline}",
            time.time() + RESEND_SECONDS * (owed.sends - 1),
            _outbound(tx, event.cause, hotline, owed),
        )
        tx.after(HOTLINES.labels("resent").inc)
        return ""
    tx.delete(_key(hotline))
    tx.command("ZREM", OWED, hotline)
    tx.cancel(f"hotline:{hotline}")
    if event.outcome is Outcome.SENT:
        tx.after(HOTLINES.labels("delivered").inc)
        tx.after(lambda: HOTLINE_SECONDS.observe(time.time() - event.cause.at))
        return owed.letter.account
    tx.after(HOTLINES.labels("abandoned").inc)
    await _alarm(tx)
    return ""


async def _note_reach(tx: Transaction, *, unreachable: bool) -> None:
    if (case := await tx.load(case_key(tx.cause.person))) and case.unreachable != unreachable:
        tx.put(case_key(case.person), case.model_copy(update={"unreachable": unreachable}))


async def check_overdue(event: HotlineDue, tx: Transaction) -> None:
    """The message is still waiting for QQ and will go when it can, but a person should know now."""
    if await tx.load(_key(event.hotline)):
        await _alarm(tx)


async def oldest_owed_seconds(store: Store) -> float:
    await store.redis.zremrangebyscore(OWED, "-inf", time.time() - DAY)
    oldest: list[tuple[str, float]] = await store.redis.zrange(OWED, 0, 0, withscores=True)  # type: ignore[assignment]
    return max(0, time.time() - oldest[0][1]) if oldest else 0


async def _alarm(tx: Transaction) -> None:
    case = await tx.store.read(case_key(tx.cause.person))
    tx.publish(
        Alarm(cause=Origin(), name="hotline_undelivered", facts={"number": case.number if case else "-"})
    )
    tx.after(lambda: log.error("hotline_undelivered"))
