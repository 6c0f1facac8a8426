"""Guarantee 1: the hotline is owed from the commit that tags a message until a receipt says it arrived."""

import time

import structlog

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import (
    Alarm,
    Delivered,
    HotlineDue,
    MessageKind,
    Origin,
    Outbound,
    Outcome,
    Route,
    Urgency,
    new_id,
)
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import OutgoingMessage, Trace
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_safety.cases.records import case_key
from owl_safety.lines import say, school_line
from owl_safety.metrics import HOTLINE_SECONDS, HOTLINES
from owl_safety.outbox import write_outgoing
from owl_safety.policy.context import Context
from owl_safety.policy.effects import Hotline
from owl_safety.settings import SafetySettings

OWED = "owl:safety:hotlines"
HOLD_SECONDS = 4.5
"""Half a second short of the promised five, which the send itself needs."""
OVERDUE_SECONDS = MINUTE
MAX_SENDS = 5
RESEND_SECONDS = 2

_LINES = {
    Kind.IMMINENT: "hotline_imminent",
    Kind.FRIEND: "hotline_friend",
    **{kind: "hotline_abuse" for kind in Kind if kind.is_abuse},
}

log = structlog.get_logger()


class Owed(Record):
    letter: OutgoingMessage
    sends: int = 1
    urgency: Urgency = Urgency.LIFE


def _key(hotline: str) -> Key[Owed]:
    return Key(f"owl:safety:hotline:{hotline}", Owed, DAY)


def hotline_text(settings: SafetySettings, kind: Kind, *, paged: bool) -> str:
    people = "\n" + say("people_paged") if paged else ""
    return say(_LINES.get(kind, "hotline"), school=school_line(settings), people=people)


def issue(tx: Transaction, context: Context, effect: Hotline) -> None:
    cause, hotline, kind = context.cause, new_id(), effect.kind
    text = hotline_text(context.settings, kind, paged=effect.paged)
    outgoing = OutgoingMessage(account=context.account, text=text, trace=Trace(level=kind.level))
    owed = Owed(letter=outgoing, urgency=Urgency.of_alert(kind))
    tx.publish(_outbound(tx, hotline, owed, due=cause.at + HOLD_SECONDS if effect.after_reply else 0))
    tx.command("ZADD", OWED, cause.at, hotline)
    tx.schedule(f"hotline:{hotline}", context.now + OVERDUE_SECONDS, HotlineDue(cause=cause, hotline=hotline))
    tx.after(HOTLINES.labels("owed").inc)


def _outbound(tx: Transaction, hotline: str, owed: Owed, due: float = 0) -> Outbound:
    tx.put(_key(hotline), owed)
    route = Route.PRIVATE_ELSE_CHAT if tx.cause.group else Route.CHAT
    how = {"route": route, "due": due, "receipt": hotline, "urgency": owed.urgency}
    return write_outgoing(tx, tx.cause, owed.letter, MessageKind.HOTLINE, lasting=True, **how)


async def follow_receipt(event: Delivered, tx: Transaction) -> str:
    """Returns the account, once it has arrived. Writes nothing personal, so no erasure can void it."""
    hotline = event.receipt
    if (owed := await tx.load(_key(hotline))) is None:
        return ""
    if event.outcome is not Outcome.SENT and owed.sends < MAX_SENDS:
        owed.sends += 1
        tx.schedule(
            f"resend:{hotline}", time.time() + RESEND_SECONDS * (owed.sends - 1), _outbound(tx, hotline, owed)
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


async def check_overdue(event: HotlineDue, tx: Transaction) -> None:
    """The message is still waiting for QQ and will go when it can, but a person should know now."""
    if await tx.load(_key(event.hotline)):
        await _alarm(tx)


async def oldest_owed_seconds(store: Store) -> float:
    await store.redis.zremrangebyscore(OWED, "-inf", time.time() - DAY)
    oldest: list[tuple[str, float]] = await store.redis.zrange(OWED, 0, 0, withscores=True)  # type: ignore[assignment]
    return time.time() - oldest[0][1] if oldest else 0


async def _alarm(tx: Transaction) -> None:
    case = await tx.store.read(case_key(tx.cause.person))
    tx.publish(
        Alarm(cause=Origin(), name="hotline_undelivered", facts={"number": case.number if case else "-"})
    )
    tx.after(lambda: log.error("hotline_undelivered"))
