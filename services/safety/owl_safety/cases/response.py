"""Everything that follows from an alarming message or /求助, whoever found it."""

from dataclasses import replace

from owl_core.contracts.events import Priority, StaffStatus
from owl_core.contracts.levels import Kind
from owl_safety.cases import flood, hotline
from owl_safety.cases.case import Case
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import APPOINTMENT, Alarmed, Evidence
from owl_safety.cases.manner import staff_status
from owl_safety.cases.messages import Page
from owl_safety.context import Context
from owl_safety.effects import Steps
from owl_safety.lines import say
from owl_safety.outbox import Send
from owl_safety.student.state import CRISIS_SECONDS, REPEAT_SECONDS

CONTEXT_LINES = 2


def begin_half_hour(state: StudentState, kind: Kind, now: float) -> None:
    """A group's crisis moves to the private chat."""
    state.chat.enter_crisis(kind, now)
    state.recent.chat("", now).enter_crisis(kind, now)


def respond(
    state: StudentState,
    context: Context,
    finding: Evidence,
    *,
    reply_coming: bool,
    flooding: bool = False,
    asked: bool = False,
    numbered: bool = False,
) -> Steps[None]:
    """The case, the page and the number. With `numbered`, the number has gone already."""
    kind, now, chat, case = finding.kind, context.now, state.chat, state.case
    alarming, owed = kind.level.is_crisis, context.settings.earns_hotline(kind)
    repeat = alarming and case is not None and not case.is_news(kind, finding.urgency, now)
    # What was lowered starts no crisis, though a group must still be kept from her answer to it.
    if alarming and (context.cause.group or not finding.lowered):
        begin_half_hour(state, kind, now)
    if asked:
        chat.asked_until = now + CRISIS_SECONDS
    reported = alarming or asked or finding.reason == APPOINTMENT
    paged = reported and (yield from _report(state, context, finding, asked=asked))
    if numbered:
        state.activity.hotline_at = now
    elif owed and repeat:
        yield from hotline.owe_short_line(
            state, context, finding, reply_coming=reply_coming, flooding=flooding
        )
    elif owed:
        staff = staff_status(state, context) if paged else StaffStatus.NO_CASE
        yield from hotline.owe_full_text(state, context, finding, staff, reply_coming=reply_coming)
    going_private = context.cause.group and (asked or (alarming and (owed or reply_coming)))
    # Each line draws the group's attention. A channel that may not get through says how it went, afterwards.
    if (
        going_private
        and context.cause.capabilities.reaches_members
        and now - chat.neutral_at >= REPEAT_SECONDS
    ):
        chat.neutral_at = now
        yield Send(say("group_neutral"), priority=Priority.EPISODE)


def _report(state: StudentState, context: Context, finding: Evidence, *, asked: bool) -> Steps[bool]:
    """Returns whether anyone is paged."""
    cause = context.cause
    before = [(line.at, line.text) for line in state.chat.calm_tail(before=cause.at)]
    event = Alarmed(
        finding,
        asked=asked,
        before=tuple(before[-CONTEXT_LINES:]),
        contact=state.onboarding.consent.contact,
    )
    if not state.case:
        yield from flood.count_new_case(context)
    state.case = state.case or Case.begin(context.next_number, cause, context.account, context.now)
    if (yield from flood.is_one_too_many(state.case, event, state.chat.source, context)):
        event = replace(event, flood=True)
    effects = yield from happen(state, event, context)
    return any(isinstance(each, Page) for each in effects)
