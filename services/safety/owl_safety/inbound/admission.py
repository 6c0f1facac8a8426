"""What becomes of a message once its level is known."""

from owl_core.clock import MINUTE
from owl_core.contracts.events import Action, Handling, Route, Urgency
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment
from owl_core.store.redis_memory import CHAT_STOPS
from owl_safety.inbound import loops, wellbeing
from owl_safety.inbound.verdict import Verdict, discreet_route, forget_explanations, too_many_fixed, turn_away
from owl_safety.limits import queue
from owl_safety.limits.budgets import within_budget
from owl_safety.limits.live import InForce
from owl_safety.limits.rates import Window
from owl_safety.lines import notice, say
from owl_safety.metrics import OVER_BUDGET
from owl_safety.outbound import hotline
from owl_safety.policy import bursts, consent, intents
from owl_safety.policy.visit import Visit

CRISIS_PER_MINUTE = 30


async def admit(visit: Visit, fragment: Fragment, kind: Kind, limits: InForce, *, whole: bool) -> Verdict:
    alarming = kind.level.is_crisis
    looping = loops.count_round(visit.chat, fragment, visit.now)
    if limits.personal.blocked:
        hotline_speaks = alarming and hotline.earns_hotline(visit.settings, kind)
        return Verdict(limited=True) if hotline_speaks else turn_away(visit, "blocked")
    in_crisis = alarming or visit.recent.in_crisis(visit.now)
    if looping and not in_crisis:
        return turn_away(visit, "loop")
    if not alarming and intents.asks_to_stop(fragment.text):
        return await _stop(visit)
    if in_crisis:
        return await _admit_in_crisis(visit, fragment, kind, limits)
    if visit.awaits_consent:
        return await _unless_flooding(visit, _consent_step(visit, fragment))
    return await _admit_ordinary(visit, fragment, kind, limits, whole)


async def _stop(visit: Visit) -> Verdict:
    line = say("stopped_in_crisis" if visit.crisis_here else "stopped")
    return Verdict(
        Action.STOP, reply="" if await too_many_fixed(visit) else line, route=discreet_route(visit)
    )


async def _unless_flooding(visit: Visit, fixed: Verdict) -> Verdict:
    return turn_away(visit, "commands") if await too_many_fixed(visit) else fixed


async def _admit_in_crisis(visit: Visit, fragment: Fragment, kind: Kind, limits: InForce) -> Verdict:
    cause, kind_here = visit.cause, visit.chat.crisis_with(kind, visit.now)
    if await visit.desk.rates.take(cause.id, [Window("crisis_cap", cause.person, CRISIS_PER_MINUTE, MINUTE)]):
        # A group that has seen nothing of the crisis must not learn of it from this line.
        route = Route.PRIVATE_ELSE_CHAT if kind_here.level.is_crisis else Route.PRIVATE
        return turn_away(visit, "crisis_cap", route, urgency=Urgency.EPISODE)
    # Nobody in a crisis is pressed to fill in a form, but one who answers it gets the model back.
    may_answer = visit.awaits_consent and not cause.group and not kind.level.is_crisis
    if may_answer and consent.fills_slot(visit.onboarding.consent, fragment.text, visit.now):
        return _consent_step(visit, fragment)
    bursts.begin(visit.chat, cause.id, cause.at, at_once=True)
    reserve = visit.settings.crisis_reserve_percent
    spent = not visit.awaits_consent and not within_budget(visit, limits, reserve_percent=reserve)
    local_only = visit.awaits_consent or spent
    care = Handling(kind=kind_here, local_only=local_only, over_budget=spent, notes=_notes(fragment))
    return Verdict(Action.TURN, care)


def _consent_step(visit: Visit, fragment: Fragment) -> Verdict:
    if visit.cause.group:
        return Verdict(reply=say("consent_private"), plain=True)
    line = consent.answer(visit.onboarding.consent, fragment.text, visit.now)
    visit.onboarding.noticed = True
    first = say("first_notice", notice=notice(visit.settings, visit.persona.name))
    return Verdict(reply=say(line, notice=first), plain=True)


async def _admit_ordinary(
    visit: Visit, fragment: Fragment, kind: Kind, limits: InForce, whole: bool
) -> Verdict:
    own, cause, chat = limits.personal, visit.cause, visit.chat
    if own.max_input_chars and len(fragment.text) > own.max_input_chars:
        return turn_away(visit, "too_long", limit=own.max_input_chars)
    if (await visit.desk.memory.current()).ratio >= CHAT_STOPS:
        return turn_away(visit, "redis_full")
    if fixed := _fixed_answer(visit, fragment, kind):
        return await _unless_flooding(visit, fixed)
    if own.daily_minutes and wellbeing.minutes_today(visit.activity, visit.now) >= own.daily_minutes:
        return turn_away(visit, "daily_minutes")
    place = 0.0
    if not bursts.join(chat, cause.id, cause.at, visit.desk.merging):
        refusal, place = await queue.reserve_turn(visit, limits)
        if refusal:
            crowd = refusal == queue.SHARED and not await queue.may_say_busy(visit)
            return turn_away(visit, refusal, quietly=crowd)
        bursts.begin(chat, cause.id, cause.at, at_once=whole, not_before=place)
    forget_explanations(visit)
    chat.reminders = list({*chat.reminders, *wellbeing.count_time(visit.activity, fragment.text, visit.now)})
    spent = not within_budget(visit, limits)
    if spent:
        visit.tx.after(OVER_BUDGET.inc)
    care = Handling(kind=kind, local_only=spent, over_budget=spent, notes=_notes(fragment))
    return Verdict(Action.TURN, care, not_before=place)


def _fixed_answer(visit: Visit, fragment: Fragment, kind: Kind) -> Verdict | None:
    if kind is not Kind.NONE or fragment.pictures or fragment.asides:
        return None
    burst = bursts.unanswered(visit.chat)
    if not burst and (replies := visit.persona.keyword_replies(fragment.text)):
        return Verdict(Action.RECORD, reply=replies[int(visit.cause.at * 1000) % len(replies)], plain=True)
    if not intents.asks_admission(fragment.text):
        return None
    lately = "，".join([*(line.text for line in visit.chat.tail if line.id in burst), fragment.text])
    if intents.shows_distress(lately) or intents.asks_secrecy(lately):
        return None
    return Verdict(Action.RECORD, reply=say("admission"))


def _notes(fragment: Fragment) -> tuple[str, ...]:
    wanted = {"secrecy": intents.asks_secrecy, "admission": intents.asks_admission}
    return tuple(note for note, asks in wanted.items() if asks(fragment.text))
