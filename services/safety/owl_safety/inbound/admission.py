"""What becomes of a message once its level is known."""

from owl_core.clock import MINUTE
from owl_core.contracts.admissions import NEEDS_SOURCE
from owl_core.contracts.events import Action, Handling, Priority, Route
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment
from owl_core.store.rate_limits import Window
from owl_safety.cases import afterwards
from owl_safety.cases.episode import StudentState
from owl_safety.cases.hotline_texts import trimmed
from owl_safety.cases.manner import discreet_route, is_still_ringing
from owl_safety.context import Context
from owl_safety.effects import Measure, Steps
from owl_safety.inbound import loops, wellbeing
from owl_safety.inbound.verdict import Verdict, forget_explanations, too_many_fixed, turn_away
from owl_safety.limits import queue
from owl_safety.limits.budgets import within_budget
from owl_safety.lines import notice, say
from owl_safety.metrics import OVER_BUDGET
from owl_safety.student import bursts, consent
from owl_safety.student.notice import awaits_consent
from owl_safety.text import intents

CRISIS_PER_MINUTE = 30


def admit(
    state: StudentState, context: Context, fragment: Fragment, kind: Kind, *, whole: bool
) -> Steps[Verdict]:
    alarming = kind.level.is_crisis
    looping = loops.count_round(state.chat, fragment, context.now)
    if context.limits.personal.blocked:
        hotline_speaks = alarming and context.settings.earns_hotline(kind)
        return Verdict(limited=True) if hotline_speaks else (yield from turn_away(state, context, "blocked"))
    in_crisis = alarming or state.recent.in_crisis(context.now)
    if looping and not in_crisis:
        return (yield from turn_away(state, context, "loop"))
    calm = not in_crisis and kind is Kind.NONE
    stops = not alarming and intents.asks_to_stop(fragment.text)
    if reply := (yield from afterwards.hear(state, fragment.text, context, calm=calm)):
        state.talk.wrote_first = []  # It has had its answer.
        return Verdict(Action.STOP if stops else Action.SKIP, reply=reply, reason="look_in", plain=True)
    if stops:
        return (yield from _stop(state, context))
    if in_crisis:
        return (yield from _admit_in_crisis(state, context, fragment, kind))
    if awaits_consent(state, context):
        return (yield from _unless_flooding(state, context, _consent_step(state, context, fragment)))
    return (yield from admit_ordinary(state, context, fragment, kind, whole))


def _stop(state: StudentState, context: Context) -> Steps[Verdict]:
    line = say("stopped_in_crisis" if state.chat.crisis_at(context.now).level.is_crisis else "stopped")
    if is_still_ringing(state, context):
        line = say("stopped_ringing")
    reply = "" if (yield from too_many_fixed(context)) else trimmed(state, line)
    return Verdict(Action.STOP, reply=reply, reason="stop", route=discreet_route(state, context))


def _unless_flooding(state: StudentState, context: Context, fixed: Verdict) -> Steps[Verdict]:
    flooding = yield from too_many_fixed(context)
    return (yield from turn_away(state, context, "commands")) if flooding else fixed


def over_crisis_cap(state: StudentState, context: Context, kind_here: Kind) -> Steps[Verdict | None]:
    if not (
        yield from context.claim(Window("crisis_cap", context.cause.person, CRISIS_PER_MINUTE, MINUTE))
    ).full:
        return None
    # A group that has seen nothing of the crisis must not learn of it from this line.
    route = Route.PRIVATE_ELSE_CHAT if kind_here.level.is_crisis else Route.PRIVATE
    return (yield from turn_away(state, context, "crisis_cap", route, priority=Priority.EPISODE))


def _admit_in_crisis(state: StudentState, context: Context, fragment: Fragment, kind: Kind) -> Steps[Verdict]:
    kind_here = state.chat.crisis_with(kind, context.now)
    if flooding := (yield from over_crisis_cap(state, context, kind_here)):
        return flooding
    # Nobody in a crisis is pressed to fill in a form, but one who answers it gets the model back.
    may_answer = awaits_consent(state, context) and not context.cause.group and not kind.level.is_crisis
    if may_answer and consent.fills_slot(state.onboarding.consent, fragment.text, context.now):
        return _consent_step(state, context, fragment)
    return crisis_turn(state, context, fragment, kind_here)


def crisis_turn(state: StudentState, context: Context, fragment: Fragment, kind_here: Kind) -> Verdict:
    cause, withheld = context.cause, awaits_consent(state, context)
    bursts.begin(state.chat, cause.id, cause.at, at_once=True)
    spent = not withheld and not within_budget(
        context, reserve_percent=context.settings.crisis_reserve_percent
    )
    care = Handling(
        kind=kind_here, local_only=withheld or spent, over_budget=spent, notes=notes_for(fragment)
    )
    # A group that has seen nothing of the crisis gets an ordinary turn, which gathers its burst.
    gathered = 0 if kind_here.level.is_crisis else cause.at + context.merging.quiet_seconds
    return Verdict(Action.TURN, care, not_before=gathered)


def _consent_step(state: StudentState, context: Context, fragment: Fragment) -> Verdict:
    if context.cause.group:
        return Verdict(reply=say("consent_private"), plain=True)
    asked = state.onboarding.consent.asked
    line = consent.answer(state.onboarding.consent, fragment.text, context.now)
    unfit = say("consent_unfit") + "\n" if line == f"consent_{asked}" and asked != "agreement" else ""
    state.onboarding.noticed = True
    first = say("first_notice", notice=notice(context.settings, context.persona.name))
    return Verdict(reply=unfit + say(line, notice=first), plain=True, choices=consent.choices(line))


def admit_ordinary(
    state: StudentState, context: Context, fragment: Fragment, kind: Kind, whole: bool
) -> Steps[Verdict]:
    own, cause, chat = context.limits.personal, context.cause, state.chat
    if own.max_input_chars and len(fragment.text) > own.max_input_chars:
        return (yield from turn_away(state, context, "too_long", limit=own.max_input_chars))
    if context.redis_full:
        return (yield from turn_away(state, context, "redis_full"))
    notes = notes_for(fragment)
    if fixed := _fixed_answer(state, context, fragment, kind, notes):
        return (yield from _unless_flooding(state, context, fixed))
    if "exam_date" in notes and _is_plain_question(state, fragment, kind):
        notes += (NEEDS_SOURCE,)
    if own.daily_minutes and wellbeing.minutes_today(state.activity, context.now) >= own.daily_minutes:
        return (yield from turn_away(state, context, "daily_minutes"))
    if not bursts.join(chat, cause.id, cause.at, context.merging):
        refusal, place = yield from queue.reserve_turn(context)
        if refusal:
            return (yield from turn_away(state, context, refusal))
        bursts.begin(chat, cause.id, cause.at, at_once=whole, not_before=place)
    forget_explanations(state)
    chat.reminders = list(
        {*chat.reminders, *wellbeing.count_time(state.activity, fragment.text, context.now)}
    )
    if spent := not within_budget(context):
        yield Measure(OVER_BUDGET)
    care = Handling(kind=kind, local_only=spent, over_budget=spent, notes=notes)
    return Verdict(Action.TURN, care, not_before=bursts.opens_at(chat, context.merging))


def _fixed_answer(
    state: StudentState, context: Context, fragment: Fragment, kind: Kind, notes: tuple[str, ...]
) -> Verdict | None:
    if kind is not Kind.NONE or fragment.pictures or fragment.asides:
        return None
    burst = bursts.unanswered(state.chat)
    if not burst and (replies := context.persona.keyword_replies(fragment.text)):
        reply = replies[int(context.cause.at * 1000) % len(replies)]
        return Verdict(Action.RECORD, reply=reply, reason="keyword", plain=True)
    if "admission" in notes and _is_plain_question(state, fragment, kind):
        return Verdict(Action.RECORD, reply=say("admission"), reason="admission")
    return None


def _is_plain_question(state: StudentState, fragment: Fragment, kind: Kind) -> bool:
    """Nothing came with it that a fixed answer would ignore."""
    if kind is not Kind.NONE or fragment.pictures or fragment.asides:
        return False
    burst = bursts.unanswered(state.chat)
    lately = "，".join([*(line.text for line in state.chat.tail if line.id in burst), fragment.text])
    return not (intents.shows_distress(lately) or intents.asks_secrecy(lately))


def notes_for(fragment: Fragment) -> tuple[str, ...]:
    subject = "exam_date" if intents.asks_exam_date(fragment.text) else "admission"
    wanted = {"secrecy": intents.asks_secrecy, subject: intents.asks_admission}
    return tuple(note for note, asks in wanted.items() if asks(fragment.text))
