"""Everything that follows from an alarming message, a denial or /求助, whoever found it."""

from owl_core.clock import MINUTE
from owl_core.contracts.events import Priority
from owl_core.contracts.levels import Kind
from owl_safety.cases import episode, flood
from owl_safety.cases.advance import OPINION_TIMER, advance, timer
from owl_safety.cases.episode import Act, Signal
from owl_safety.lines import say
from owl_safety.policy import short_line
from owl_safety.policy.case import DENIAL, Case, Evidence
from owl_safety.policy.context import Context, Situation
from owl_safety.policy.effects import Cancel, Hotline, Send, Steps
from owl_safety.policy.manner import staff_status
from owl_safety.policy.state import CRISIS_SECONDS, REPEAT_SECONDS, StudentState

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
) -> Steps[None]:
    """The case, the page and the number."""
    kind, now, chat = finding.kind, context.now, state.chat
    alarming, acts = kind.level.is_crisis, tuple[Act, ...]()
    if alarming:
        begin_half_hour(state, kind, now)
    if asked:
        chat.asked_until = now + CRISIS_SECONDS
    light = finding.unsure and not state.case and not asked
    if alarming or asked:
        acts = yield from _report(state, context, finding, asked=asked, light=light)
    elif finding.reason == DENIAL and state.case:
        state.file.add_trigger(context.cause.at, finding)
    owed = context.settings.earns_hotline(kind)
    if owed and Act.SHORT_LINE in acts:
        yield from short_line.owe(state, context, kind, reply_coming=reply_coming, flooding=flooding)
    elif owed:
        yield from _full_text(state, context, kind, reply_coming, light)
    going_private = context.cause.group and (asked or (alarming and (owed or reply_coming)))
    # Each line draws the group's attention. A channel that may not get through says how it went, afterwards.
    if (
        going_private
        and context.cause.capabilities.reaches_members
        and now - chat.neutral_at >= REPEAT_SECONDS
    ):
        chat.neutral_at = now
        yield Send(say("group_neutral"), priority=Priority.EPISODE)


def _report(
    state: StudentState, context: Context, finding: Evidence, *, asked: bool, light: bool
) -> Steps[tuple[Act, ...]]:
    cause, now, kind, known = context.cause, context.now, finding.kind, state.case
    signals = [episode.signal_of(known, kind, now)] if kind.level.is_crisis else []
    if light and kind.pages and cause.id in state.chat.opinions:
        signals = [Signal.SUSPECTED]
    if asked and Signal.DANGER not in signals:
        first = state.activity.first_in(MINUTE, "sos", now)
        signals += [Signal.ASKED] if first or not (known and known.awaiting_since) else []
    wanted = signals
    signals = yield from flood.limit_pages(state, context, wanted, kind)
    case = state.case = known or Case.begin(context.next_number, cause, context.account, now)
    case.channel, case.updated, case.asked = cause.channel, now, case.asked or asked
    case.group = cause.group or case.group
    case.contact = state.onboarding.consent.contact or case.contact
    case.kind, case.abuse = max(case.kind, kind, key=episode.gravity), case.abuse or kind.is_abuse
    if kind.level.is_crisis:
        case.seen = list(dict.fromkeys([*([] if episode.is_quiet(case, now) else case.seen), kind]))
        case.alarmed_at = now
    if signals != wanted:  # Its page was held back, so the next alarm must ask for one again.
        case.seen = []
    if Signal.SUSPECTED in signals:  # Until it is confirmed, any further alarm is news.
        case.suspected, case.seen = kind, []
    for line in [line for line in state.chat.calm_tail() if line.at < cause.at][-CONTEXT_LINES:]:
        state.file.add_line(line.at, "context", line.text)
    state.file.add_trigger(cause.at, finding)
    acts: tuple[Act, ...] = ()
    for signal in signals:
        acts += yield from advance(state, context, signal, kind)
    return acts


def _full_text(
    state: StudentState, context: Context, kind: Kind, reply_coming: bool, light: bool
) -> Steps[None]:
    state.chat.hotlined.append(context.cause.id)
    state.activity.hotline_at = context.now
    if state.case and kind.level.is_crisis:
        state.case.record(context.now, "hotline")
    yield Hotline(
        kind,
        staff_status(state, context),
        after_reply=reply_coming and kind is not Kind.IMMINENT,
        light=light,
    )


def settle_suspicion(state: StudentState, at: Situation, *, harmless: bool) -> Steps[None]:
    """A suspicion that the second opinion has not called harmless is paged."""
    if (case := state.case) is None or (kind := case.suspected) is Kind.NONE:
        return
    case.suspected = Kind.NONE
    yield Cancel(timer(OPINION_TIMER, case))
    if harmless:
        case.record(at.now, "opinion_harmless")
    else:
        case.seen = [*case.seen, kind]
        yield from advance(state, at, Signal.CONFIRMED, kind)
