"""What a student is owed: the number, from the commit that tags a message until a receipt says it arrived.

An episode's first message earns the full text. A later one earns a short line, which rides with her reply or
a teacher's if one comes in time, and otherwise goes alone.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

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
)
from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.payloads import OutgoingMessage, Trace
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_core.store.rate_limits import Window
from owl_safety.cases import hotline_texts, unsent
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import Evidence
from owl_safety.cases.manner import in_talk
from owl_safety.cases.store import case_key
from owl_safety.context import Context
from owl_safety.effects import Effect, Plan, Situation, Steps, Timer
from owl_safety.lines import say
from owl_safety.metrics import HOTLINE_SECONDS, HOTLINES
from owl_safety.outbox import Answered, Withdraw, held_timer, write_outgoing
from owl_safety.receipts import HotlineReceipt
from owl_safety.student import bursts
from owl_safety.student.state import CRISIS_SECONDS, REPEAT_SECONDS, Chat, FullText, OwedLine
from owl_safety.student.ways import Help
from owl_safety.text import intents

NUMBER = "12356"
OWED = "owl:safety:hotlines"
HOLD_SECONDS = 4.5
"""How long the number waits for her reply: the promised five, less what the send itself needs."""
OVERDUE_SECONDS = MINUTE
MAX_SENDS = 5
"""In a row. After that it waits for the student's next message (unsent.py)."""
RESEND_SECONDS = 2
UNANSWERED_PER_MINUTE = 10
"""Past this, someone who is turned away gets one a minute: a flood of sends would get the account banned."""

log = structlog.get_logger()


class Owed(Record):
    letter: OutgoingMessage
    sends: int = 1
    priority: Priority = Field(default=Priority.LIFE, validation_alias=AliasChoices("priority", "urgency"))
    """Older stored records call it `urgency`."""
    private: bool = False
    """The group that the cause came from knows nothing of it."""


@dataclass(frozen=True)
class Hotline:
    finding: Evidence
    text: str
    id: str
    """By which it is withdrawn, and by which a message that carries it brings its receipt."""
    due: float = 0
    """When it goes, if her reply has not gone before. 0 is at once."""
    form: Literal["full", "short", "standby"] = "full"
    """The last two wait on a timer, since they are usually withdrawn."""
    private: bool = False

    @property
    def short(self) -> bool:
        return self.form == "short"

    async def apply(self, plan: Plan) -> None:
        tx, at, hotline = plan.tx, plan.at, self.id
        # Time spent waiting for a teacher's next message does not make the line late.
        cause = at.cause.model_copy(update={"at": max(at.cause.at, self.due - HOLD_SECONDS)})
        tx.durable = True
        tx.command("ZADD", OWED, cause.at, hotline)
        overdue = max(at.now, cause.at) + OVERDUE_SECONDS
        tx.schedule(f"hotline:{hotline}", overdue, HotlineDue(cause=at.cause, hotline=hotline))
        if self.form != "standby":
            tx.after(HOTLINES.labels("owed").inc)
        trace = Trace(level=self.finding.kind.level)
        letter = OutgoingMessage(account=at.account, text=self.text, trace=trace)
        priority = (
            Priority.EPISODE if self.short else Priority.of_alert(self.finding.kind, self.finding.urgency)
        )
        owed = Owed(letter=letter, priority=priority, private=self.private)
        if self.due and self.form != "full":
            tx.schedule(held_timer(hotline), self.due, _outbound(tx, cause, hotline, owed, name=hotline))
        else:
            tx.publish(_outbound(tx, cause, hotline, owed, due=self.due, name=hotline))


@dataclass(frozen=True)
class Release:
    """That hotline is no longer owed: another takes its place, or the doubt about its message was cleared."""

    hotline: str

    async def apply(self, plan: Plan) -> None:
        await Withdraw(self.hotline).apply(plan)
        plan.tx.cancel(f"resend:{self.hotline}")
        _stop_tracking(plan.tx, self.hotline)


def stand_by(state: StudentState, context: Context, finding: Evidence) -> Steps[None]:
    """For a message in doubt. The full text goes when it is due, unless `stand_down` comes first."""
    if context.settings.earns_hotline(finding.kind):
        text = hotline_texts.full_text(context.settings, finding, closed=hotline_texts.ruled_out(state))
        due = context.cause.at + HOLD_SECONDS
        yield Hotline(finding, text, f"standby-{context.cause.id}", due, "standby")


def stand_down(context: Context) -> Steps[bool]:
    """False if it is too late."""
    if in_time := context.now < context.cause.at + HOLD_SECONDS:
        yield Release(f"standby-{context.cause.id}")
    return in_time


def owe_full_text(
    state: StudentState, context: Context, finding: Evidence, staff: StaffStatus, *, reply_coming: bool
) -> Steps[None]:
    """Two full texts that are waiting would leave as one message, so only the more pressing is kept."""
    chat, cause, earlier = state.chat, context.cause, state.chat.full_text
    held = earlier and context.now < earlier.due and earlier.message in bursts.unanswered(chat)
    if earlier and finding.weight >= earlier.weight:
        yield Release(earlier.id)
        if held and earlier.message in chat.hotlined:
            chat.hotlined.remove(earlier.message)
    elif held:
        yield from owe_short_line(state, context, finding, reply_coming=reply_coming, flooding=False)
        return
    chat.hotlined.append(cause.id)
    state.activity.hotline_at = context.now
    due = cause.at + HOLD_SECONDS if reply_coming and finding.urgency is not Urgency.NOW else 0
    # One message earns a second text when it turns out to be graver.
    name = f"{earlier.id}-2" if earlier and earlier.message == cause.id else f"full-{cause.id}"
    chat.full_text = issued = FullText(id=name, message=cause.id, due=due, weight=finding.weight)
    text = hotline_texts.full_text(context.settings, finding, staff, hotline_texts.ruled_out(state))
    yield Hotline(finding, text, issued.id, due)


def owe_short_line(
    state: StudentState, context: Context, finding: Evidence, *, reply_coming: bool, flooding: bool
) -> Steps[None]:
    chat, cause, now = state.chat, context.cause, context.now
    if cause.id in chat.helped or cause.id in chat.hotlined:
        return  # A second opinion has come late, and this message has had its way to help.
    if flooding:
        window = Window("short_line", cause.person, UNANSWERED_PER_MINUTE, MINUTE)
        if (yield from context.claim(window)).full and now - state.activity.hotline_at < REPEAT_SECONDS:
            return
    due = cause.at + HOLD_SECONDS if reply_coming else now
    if state.case and in_talk(state, context):  # Only danger that is happening now interrupts a teacher.
        teacher_due = (state.case.waiting_since or now) + context.settings.relay_wait_seconds
        due = now if finding.urgency is Urgency.NOW else teacher_due + HOLD_SECONDS
    state.activity.hotline_at = now
    if chat.owed and now < chat.owed.due <= due:
        chat.owed.messages.append(cause.id)
        return
    text, short = hotline_texts.short_line(state, context.settings, finding), f"short-{cause.id}"
    if due > now:
        chat.owed = OwedLine(id=short, text=text, due=due, messages=[cause.id])
    else:
        chat.hotlined.append(cause.id)
    yield Hotline(finding, text, short, due if due > now else 0, "short")


def ride_with_reply(
    state: StudentState, messages: tuple[str, ...], text: str, at: Situation
) -> Steps[tuple[str, tuple[str, ...]]]:
    """What to add to her reply to those messages, and the short lines that it then stands for."""
    chat = state.chat
    owing = [chat] if chat.owed and set(messages) & set(chat.owed.messages) else []
    helps = intents.points_to_people(text) or (
        NUMBER in text and Help.HOTLINE not in hotline_texts.ruled_out(state)
    )
    chat.helped = list(messages) if helps or owing else []
    return _ride(owing, at, "" if helps else "short_by_her")


def ride_with_teacher(state: StudentState, text: str, at: Situation) -> Steps[tuple[str, tuple[str, ...]]]:
    return _ride(state.recent.chats.values(), at, "" if NUMBER in text else "short_by_owl")


def _ride(chats: Iterable[Chat], at: Situation, form: str) -> Steps[tuple[str, tuple[str, ...]]]:
    """With no `form`, the message carries a way to help as it is."""
    postscript, carried = "", []
    for chat in chats:
        owed, chat.owed = chat.owed, None
        if owed and at.cause.capabilities.audits_text:
            yield Timer(held_timer(owed.id))
        elif owed and at.now < owed.due:
            carried.append(owed.id)
            postscript = postscript or (form and "\n" + say(form, line=owed.text))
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
    route = Route.CHAT if not cause.group else Route.PRIVATE if owed.private else Route.PRIVATE_ELSE_CHAT
    how |= {"route": route, "receipt": HotlineReceipt(hotline), "priority": owed.priority}
    return write_outgoing(tx, cause, owed.letter, MessageKind.HOTLINE, lasting=True, **how)


async def follow_receipt(event: Delivered, hotline: str, tx: Transaction) -> str:
    """Returns the account, once it has arrived. Writes nothing personal, so no erasure can void it."""
    await tx.fetch(_key(hotline), unsent.key(event.cause.person))
    if event.outcome is Outcome.SENT and tx.get(unsent.key(event.cause.person)):
        unsent.forget(tx)
    if (owed := tx.get(_key(hotline))) is None:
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
    _stop_tracking(tx, hotline)
    if event.outcome is Outcome.SENT:
        tx.after(HOTLINES.labels("delivered").inc)
        tx.after(lambda: HOTLINE_SECONDS.observe(clock.now() - event.cause.at))
        return owed.letter.account
    tx.after(HOTLINES.labels("abandoned").inc)
    await _alarm(tx, hotline)
    return ""


def _stop_tracking(tx: Transaction, hotline: str) -> None:
    tx.delete(_key(hotline))
    tx.command("ZREM", OWED, hotline)
    tx.cancel(f"hotline:{hotline}")


async def send_unsent(plan: Plan, state: StudentState, effects: Iterable[Effect]) -> None:
    """Call it as a message is screened, and as its doubt is settled, once `unsent.key` is fetched."""
    tx, at = plan.tx, plan.at
    left = tx.get(unsent.key(at.cause.person))
    if left is None or await tx.load(_key(left.hotline)):  # It is still being tried.
        return
    if any(isinstance(each, Hotline) and not each.short for each in effects):
        return  # This message has earned one of its own, or may yet, whose arrival settles both.
    case = state.case
    finding = Evidence(case.kind, "", "", stated=case.pressing) if case else Evidence(Kind.NONE, "", "")
    text = hotline_texts.full_text(at.settings, finding, closed=hotline_texts.ruled_out(state))
    text = f"{say('hotline_late')}\n{text}"
    await Hotline(finding, text, left.hotline, private=not state.chat.knows_of_episode(at.now)).apply(plan)


async def check_overdue(event: HotlineDue, tx: Transaction) -> None:
    """The message is still waiting for QQ and will go when it can, but a person should know now."""
    if await tx.load(_key(event.hotline)):
        await _alarm(tx, event.hotline)


async def oldest_owed_seconds(store: Store) -> float:
    await store.redis.zremrangebyscore(OWED, "-inf", clock.now() - DAY)
    oldest: list[tuple[str, float]] = await store.redis.zrange(OWED, 0, 0, withscores=True)  # type: ignore[assignment]
    return max(0, clock.now() - oldest[0][1]) if oldest else 0


async def _alarm(tx: Transaction, hotline: str) -> None:
    unsent.remember(tx, hotline)
    case = await tx.store.read(case_key(tx.cause.person))
    tx.publish(
        Alarm(cause=Origin(), name="hotline_undelivered", facts={"number": case.number if case else "-"})
    )
    tx.after(lambda: log.error("hotline_undelivered"))
