"""What becomes of a message once its level is known."""

import hashlib
from dataclasses import dataclass

from owl_core.events import Action, Care, Route
from owl_core.levels import Kind
from owl_core.payloads import Fragment
from owl_core.records import DAY, HOUR, MINUTE
from owl_safety import consent, intents, wellbeing
from owl_safety.budgets import within_budget
from owl_safety.limits import InForce
from owl_safety.lines import notice, say
from owl_safety.metrics import OVER_BUDGET, TURNED_AWAY
from owl_safety.rates import Window
from owl_safety.state import Burst, Chat
from owl_safety.visit import Merging, Visit

CRISIS_PER_MINUTE = 30
FIXED_PER_MINUTE = 20
MAX_BURST_MESSAGES = 10
LOOP_ROUNDS = 5
LOOP_FORGETS_SECONDS = 10 * MINUTE
TOLD_ONCE_SECONDS = {"user_per_day": 6 * HOUR, "daily_minutes": 6 * HOUR, "blocked": DAY, "loop": HOUR}


@dataclass(frozen=True)
class Verdict:
    action: Action = Action.SKIP
    care: Care = Care()  # noqa: RUF009 (frozen)
    number: int = 0
    reply: str = ""
    route: Route = Route.CHAT
    limited: bool = False
    plain: bool = False
    """A command, a keyword or a consent answer: nothing for the small model to read."""
    asked: bool = False
    """For a person."""


def turn_away(visit: Visit, reason: str, **facts: object) -> Verdict:
    visit.tx.after(TURNED_AWAY.labels(reason).inc)
    first = visit.pace.first_in(TOLD_ONCE_SECONDS.get(reason, MINUTE), reason, visit.now)
    return Verdict(
        reply=say(reason, **facts) if first else "", limited=True, plain=reason in ("loop", "commands")
    )


async def too_many_fixed(visit: Visit) -> bool:
    """Fixed answers cost no tokens, but a flood of them would get the account banned by QQ."""
    window = Window("fixed", visit.cause.person, FIXED_PER_MINUTE, MINUTE)
    return await visit.desk.rates.take(visit.cause.id, [window]) is not None


def awaits_consent(visit: Visit) -> bool:
    return visit.settings.consent and bool(consent.missing(visit.standing.consent))


async def admit(visit: Visit, fragment: Fragment, kind: Kind, limits: InForce) -> Verdict:
    in_crisis = kind.level.is_crisis or visit.recent.in_crisis(visit.now)
    looping = _count_round(visit.chat, fragment, visit.now)
    if limits.personal.blocked:
        return Verdict(limited=True) if kind.level.is_crisis else turn_away(visit, "blocked")
    if looping and not in_crisis:
        return turn_away(visit, "loop")
    if not kind.level.is_crisis and intents.asks_to_stop(fragment.text):
        visit.chat.bursts.clear()
        line = "" if await too_many_fixed(visit) else say("stopped_in_crisis" if in_crisis else "stopped")
        return Verdict(Action.STOP, reply=line, route=discreet_route(visit))
    if in_crisis:
        return await _admit_in_crisis(visit, fragment, kind, limits)
    if fixed := _fixed_answer(visit, fragment, kind):
        return turn_away(visit, "commands") if await too_many_fixed(visit) else fixed
    return await _admit_ordinary(visit, fragment, kind, limits)


def discreet_route(visit: Visit) -> Route:
    """During a crisis that began in a group, nothing about it is said in front of the group."""
    in_crisis = visit.chat.crisis_at(visit.now).level.is_crisis
    return Route.PRIVATE_ELSE_CHAT if visit.cause.group and in_crisis else Route.CHAT


async def _admit_in_crisis(visit: Visit, fragment: Fragment, kind: Kind, limits: InForce) -> Verdict:
    window = Window("crisis_cap", visit.cause.person, CRISIS_PER_MINUTE, MINUTE)
    if await visit.desk.rates.take(visit.cause.id, [window]):
        away = turn_away(visit, "crisis_cap")
        return Verdict(reply=away.reply, route=Route.PRIVATE_ELSE_CHAT, limited=True)
    visit.chat.bursts.append(Burst(ids=[visit.cause.id], started=visit.cause.at, last=visit.cause.at))
    reserve = visit.settings.crisis_reserve_percent
    local_only = awaits_consent(visit) or not within_budget(visit, limits, reserve_percent=reserve)
    kind = max(kind, visit.chat.crisis_at(visit.now), key=lambda kind: kind.urgency)
    return Verdict(Action.TURN, Care(kind=kind, local_only=local_only, notes=_notes(fragment)))


def _fixed_answer(visit: Visit, fragment: Fragment, kind: Kind) -> Verdict | None:
    if awaits_consent(visit):
        if visit.cause.group:
            return Verdict(reply=say("consent_private"), plain=True)
        line = consent.answer(visit.standing.consent, fragment.text, visit.now)
        visit.standing.noticed = True
        return Verdict(reply=say(line, notice=notice(visit.settings, visit.persona.name)), plain=True)
    if kind is not Kind.NONE or fragment.pictures or fragment.asides:
        return None
    if not visit.chat.bursts and (replies := visit.persona.keyword_replies(fragment.text)):
        return Verdict(Action.RECORD, reply=replies[int(visit.cause.at * 1000) % len(replies)], plain=True)
    burst = {message for each in visit.chat.bursts for message in each.ids}
    lately = "，".join([*(line.text for line in visit.chat.tail if line.id in burst), fragment.text])
    if intents.asks_admission(fragment.text) and not (
        intents.shows_distress(lately) or intents.asks_secrecy(lately)
    ):
        return Verdict(Action.RECORD, reply=say("admission"))
    return None


async def _admit_ordinary(visit: Visit, fragment: Fragment, kind: Kind, limits: InForce) -> Verdict:
    own, cause = limits.personal, visit.cause
    if own.max_input_chars and len(fragment.text) > own.max_input_chars:
        return turn_away(visit, "too_long", limit=own.max_input_chars)
    if own.daily_minutes and wellbeing.minutes_today(visit.pace, visit.now) >= own.daily_minutes:
        return turn_away(visit, "daily_minutes")
    if burst := _open_burst(visit.chat, visit.desk.merging, cause.at):
        burst.ids.append(cause.id)
        burst.last = cause.at
    else:
        windows = [
            Window("user_per_day", cause.person, own.user_per_day, DAY),
            Window("user_per_minute", cause.person, own.user_per_minute, MINUTE),
            *(
                Window("global_per_minute", scope, caps.global_per_minute, MINUTE)
                for scope, caps in limits.totals.items()
            ),
        ]
        if full := await visit.desk.rates.take(cause.id, windows):
            return turn_away(visit, full.name)
        visit.chat.bursts.append(Burst(ids=[cause.id], started=cause.at, last=cause.at))
    visit.pace.told.pop("too_long", None)
    visit.chat.reminders = list(
        {*visit.chat.reminders, *wellbeing.count_time(visit.pace, fragment.text, visit.now)}
    )
    local_only = not within_budget(visit, limits)
    if local_only:
        visit.tx.after(OVER_BUDGET.inc)
    return Verdict(Action.TURN, Care(kind=kind, local_only=local_only, notes=_notes(fragment)))


def _notes(fragment: Fragment) -> tuple[str, ...]:
    wanted = {"secrecy": intents.asks_secrecy, "admission": intents.asks_admission}
    return tuple(note for note, asks in wanted.items() if asks(fragment.text))


def _open_burst(chat: Chat, merging: Merging, at: float) -> Burst | None:
    """The burst that memory will put this message in: one still gathering, or one behind an open turn."""
    if not chat.bursts or len((last := chat.bursts[-1]).ids) >= MAX_BURST_MESSAGES:
        return None
    gathering = at - last.last < merging.quiet_seconds and at - last.started < merging.longest_seconds
    return last if gathering or len(chat.bursts) > 1 else None


def _count_round(chat: Chat, fragment: Fragment, now: float) -> bool:
    """A round is the same words coming back after an answer, as another machine would send them."""
    words = hashlib.sha256(repr((fragment.text, fragment.pictures)).encode()).hexdigest()[:16]
    recently = bool(chat.tail) and now - chat.tail[-1].at < LOOP_FORGETS_SECONDS
    chat.repeats = chat.repeats + chat.answered if words == chat.last_words and recently else 1
    chat.last_words, chat.answered = words, False
    return chat.repeats >= LOOP_ROUNDS
