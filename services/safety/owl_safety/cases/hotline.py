"""What a student is owed: the number, from the commit that tags a message until a receipt says it arrived.

An episode's first message earns the full text. A later one earns a short line, which rides with her reply or
a teacher's if one comes in time, and otherwise goes alone.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import structlog
from pydantic import AliasChoices, Field

from owl_core import clock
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
from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.payloads import OutgoingMessage, Trace
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_core.store.rate_limits import Window
from owl_safety.cases.episode import StudentState
from owl_safety.cases.manner import in_talk
from owl_safety.cases.store import case_key
from owl_safety.context import Context
from owl_safety.effects import Plan, Situation, Steps, Timer
from owl_safety.lines import say, school_line
from owl_safety.metrics import HOTLINE_SECONDS, HOTLINES
from owl_safety.outbox import Answered, Withdraw, held_timer, write_outgoing
from owl_safety.receipts import HotlineReceipt
from owl_safety.settings import SafetySettings
from owl_safety.student.state import CRISIS_SECONDS, REPEAT_SECONDS, Chat, OwedLine

NUMBER = "12356"
OWED = "owl:safety:hotlines"
HOLD_SECONDS = 4.5
"""How long the number waits for her reply: the promised five, less what the send itself needs."""
OVERDUE_SECONDS = MINUTE
MAX_SENDS = 5
RESEND_SECONDS = 2
UNANSWERED_PER_MINUTE = 10
"""Past this, someone who is turned away gets one a minute: a flood of sends would get the account banned."""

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


@dataclass(frozen=True)
class Hotline:
    kind: Kind
    text: str
    due: float = 0
    """When it goes, if her reply has not gone before. 0 is at once."""
    short: str = ""
    """A short line's id, by which the message that carries it withdraws it and brings its receipt."""
    urgency: Urgency = Urgency.NONE
    """The episode's, where it may be above the kind's usual one."""

    async def apply(self, plan: Plan) -> None:
        tx, at, hotline = plan.tx, plan.at, self.short or new_id()
        # Time spent waiting for a teacher's next message does not make the line late.
        cause = at.cause.model_copy(update={"at": max(at.cause.at, self.due - HOLD_SECONDS)})
        tx.command("ZADD", OWED, cause.at, hotline)
        overdue = max(at.now, cause.at) + OVERDUE_SECONDS
        tx.schedule(f"hotline:{hotline}", overdue, HotlineDue(cause=at.cause, hotline=hotline))
        tx.after(HOTLINES.labels("owed").inc)
        letter = OutgoingMessage(account=at.account, text=self.text, trace=Trace(level=self.kind.level))
        priority = Priority.of_alert(self.kind, self.urgency.at_least(self.kind.urgency))
        owed = Owed(letter=letter, priority=Priority.EPISODE if self.short else priority)
        if self.short and self.due:
            tx.schedule(held_timer(hotline), self.due, _outbound(tx, cause, hotline, owed, name=hotline))
        else:
            tx.publish(_outbound(tx, cause, hotline, owed, due=self.due))


def hotline_text(settings: SafetySettings, kind: Kind, staff: StaffStatus, *, light: bool = False) -> str:
    people = "\n" + say(f"people_{staff}") if f"people_{staff}" in say else ""
    return say(
        "hotline_light" if light else _LINES.get(kind, "hotline"), school=school_line(settings), people=people
    )


def owe_full_text(
    state: StudentState, context: Context, kind: Kind, staff: StaffStatus, *, reply_coming: bool, light: bool
) -> Steps[None]:
    state.chat.hotlined.append(context.cause.id)
    state.activity.hotline_at = context.now
    due = context.cause.at + HOLD_SECONDS if reply_coming and kind is not Kind.IMMINENT else 0
    urgency = state.case.pressing if state.case else kind.urgency
    yield Hotline(kind, hotline_text(context.settings, kind, staff, light=light), due, urgency=urgency)


def owe_short_line(
    state: StudentState, context: Context, kind: Kind, *, reply_coming: bool, flooding: bool
) -> Steps[None]:
    chat, cause, now = state.chat, context.cause, context.now
    if flooding:
        window = Window("short_line", cause.person, UNANSWERED_PER_MINUTE, MINUTE)
        if (yield from context.claim(window)).full and now - state.activity.hotline_at < REPEAT_SECONDS:
            return
    due = cause.at + HOLD_SECONDS if reply_coming else now
    if state.case and in_talk(state, context):  # Only danger that is happening now interrupts a teacher.
        teacher_due = (state.case.waiting_since or now) + context.settings.relay_wait_seconds
        due = now if kind is Kind.IMMINENT else teacher_due + HOLD_SECONDS
    state.activity.hotline_at = now
    if chat.owed and now < chat.owed.due <= due:
        chat.owed.messages.append(cause.id)
        return
    name = "short_imminent" if kind is Kind.IMMINENT else "short_friend" if kind.is_friend else "short"
    chat.short_lines += 1
    text, short = say.in_turn(name, chat.short_lines), f"short-{cause.id}"
    if due > now:
        chat.owed = OwedLine(id=short, text=text, due=due, messages=[cause.id])
    else:
        chat.hotlined.append(cause.id)
    yield Hotline(kind, text, due if due > now else 0, short)


def ride_with_reply(
    chat: Chat, messages: tuple[str, ...], text: str, at: Situation
) -> Steps[tuple[str, tuple[str, ...]]]:
    """What to add to her reply to those messages, and the short lines that it then stands for."""
    owing = [chat] if chat.owed and set(messages) & set(chat.owed.messages) else []
    return _ride(owing, text, at, "short_by_her")


def ride_with_teacher(state: StudentState, text: str, at: Situation) -> Steps[tuple[str, tuple[str, ...]]]:
    return _ride(state.recent.chats.values(), text, at, "short_by_owl")


def _ride(chats: Iterable[Chat], text: str, at: Situation, form: str) -> Steps[tuple[str, tuple[str, ...]]]:
    postscript, carried = "", []
    for chat in chats:
        owed, chat.owed = chat.owed, None
        if owed and at.cause.capabilities.audits_text:
            yield Timer(held_timer(owed.id))
        elif owed and at.now < owed.due:
            carried.append(owed.id)
            postscript += "" if NUMBER in text + postscript else "\n" + say(form, line=owed.text)
            yield Withdraw(owed.id)
    return postscript, tuple(carried)


def answered(chat: Chat, messages: tuple[str, ...]) -> Answered:
    """The channel must go on waiting if one of those messages has earned a hotline of its own."""
    return Answered(messages, hotline_owed=any(each in chat.hotlined for each in messages))


def is_in_this_crisis(state: StudentState, now: float) -> bool:
    """Whether the student is in a crisis for which a hotline has gone, or is about to."""
    return state.recent.in_crisis(now) and any(chat.hotlined for chat in state.recent.chats.values())


def was_given_lately(state: StudentState, now: float) -> bool:
    return now - state.activity.hotline_at < CRISIS_SECONDS


def _key(hotline: str) -> Key[Owed]:
    return Key(f"owl:safety:hotline:{hotline}", Owed, DAY)


def _outbound(tx: Transaction, cause: Origin, hotline: str, owed: Owed, **how: Any) -> Outbound:
    tx.put(_key(hotline), owed)
    route = Route.PRIVATE_ELSE_CHAT if cause.group else Route.CHAT
    how |= {"route": route, "receipt": HotlineReceipt(hotline), "priority": owed.priority}
    return write_outgoing(tx, cause, owed.letter, MessageKind.HOTLINE, lasting=True, **how)


async def follow_receipt(event: Delivered, hotline: str, tx: Transaction) -> str:
    """Returns the account, once it has arrived. Writes nothing personal, so no erasure can void it."""
    if (owed := await tx.load(_key(hotline))) is None:
        return ""
    if event.outcome is not Outcome.SENT and owed.sends < MAX_SENDS and event.way != "in_review":
        owed.sends += 1
        tx.schedule(
            f"resend:{hotline}",
            clock.now() + RESEND_SECONDS * (owed.sends - 1),
            _outbound(tx, event.cause, hotline, owed),
        )
        tx.after(HOTLINES.labels("resent").inc)
        return ""
    tx.delete(_key(hotline))
    tx.command("ZREM", OWED, hotline)
    tx.cancel(f"hotline:{hotline}")
    if event.outcome is Outcome.SENT:
        tx.after(HOTLINES.labels("delivered").inc)
        tx.after(lambda: HOTLINE_SECONDS.observe(clock.now() - event.cause.at))
        return owed.letter.account
    tx.after(HOTLINES.labels("abandoned").inc)
    await _alarm(tx)
    return ""


async def check_overdue(event: HotlineDue, tx: Transaction) -> None:
    """The message is still waiting for QQ and will go when it can, but a person should know now."""
    if await tx.load(_key(event.hotline)):
        await _alarm(tx)


async def oldest_owed_seconds(store: Store) -> float:
    await store.redis.zremrangebyscore(OWED, "-inf", clock.now() - DAY)
    oldest: list[tuple[str, float]] = await store.redis.zrange(OWED, 0, 0, withscores=True)  # type: ignore[assignment]
    return max(0, clock.now() - oldest[0][1]) if oldest else 0


async def _alarm(tx: Transaction) -> None:
    case = await tx.store.read(case_key(tx.cause.person))
    tx.publish(
        Alarm(cause=Origin(), name="hotline_undelivered", facts={"number": case.number if case else "-"})
    )
    tx.after(lambda: log.error("hotline_undelivered"))
