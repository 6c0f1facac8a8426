"""Plans a policy's decision on the transaction: the records that changed, then each effect in order."""

from functools import partial
from typing import Any

from prometheus_client import Counter

from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.records import Key, Record
from owl_core.store import Transaction, trace
from owl_safety import audit, outbox
from owl_safety.cases import paging, records
from owl_safety.limits import turned_away
from owl_safety.outbound import hotline
from owl_safety.policy import effects
from owl_safety.policy.case import Case
from owl_safety.policy.context import Decision, Situation
from owl_safety.policy.state import StudentState, Talk, activity_key, onboarding_key, recent_key, talk_key
from owl_safety.policy.trend import trend_key
from owl_safety.risk import near_misses, watch_list


async def commit(tx: Transaction, at: Situation, before: StudentState, decision: Decision) -> None:
    state, case = decision.state, decision.state.case
    if not at.cause.capabilities.has_students:  # A trial has the manner of an episode, and tells nobody.
        state.recent.rehearsal, case = case, None
    await _save(tx, at, before, state, case, erased=effects.Erase() in decision.effects)
    sends: list[effects.Send] = []
    for effect in (*decision.effects, effects.Answered(())):
        if isinstance(effect, effects.Send):
            sends.append(effect)
        elif isinstance(effect, effects.Answered):
            outbox.post(tx, at.cause, at.account, sends, effect)
            sends = []
        else:
            _plan_hotline(tx, at, effect)
            _plan(tx, at, effect)
            if case:
                await _plan_for_staff(tx, at, case, effect)


async def _save(
    tx: Transaction,
    at: Situation,
    before: StudentState,
    state: StudentState,
    case: Case | None,
    *,
    erased: bool,
) -> None:
    if case and case.state == "closed":
        await records.close(tx, at.settings, case, state.file)
    elif case and (case != before.case or state.file != before.file):
        records.save(tx, case, state.file if state.file != before.file and not erased else None)
    person = at.cause.person
    changes: list[tuple[Key[Any], Record, Record]] = [(activity_key(person), before.activity, state.activity)]
    if not erased:
        changes.append((recent_key(person), before.recent, state.recent))
        changes.append((onboarding_key(person), before.onboarding, state.onboarding))
        changes.append((talk_key(person), before.talk, state.talk))
        changes.append((trend_key(person, across_days=at.settings.across_days), before.trend, state.trend))
    for key, old, new in changes:
        if new != old:
            spent = isinstance(new, Talk) and not (new.lines or new.waiting)
            tx.delete(key) if spent else tx.put(key, new)


def _plan_hotline(tx: Transaction, at: Situation, effect: effects.Effect) -> None:
    match effect:
        case effects.Hotline():
            hotline.issue(tx, at, effect)
        case effects.ShortLine():
            hotline.issue_short(tx, at, effect)
        case effects.Carried(name):
            outbox.withdraw(tx, name)
        case effects.Released(name):
            outbox.release(tx, name)


def _plan(tx: Transaction, at: Situation, effect: effects.Effect) -> None:
    match effect:
        case effects.KeepForReview(why, kind, text) if at.cause.capabilities.has_students:
            near_misses.keep(tx, at.account, why, kind, text)
        case effects.Watch():
            watch_list.add(tx, at.cause.person, at.now)
        case effects.Erase():
            tx.erase()
            watch_list.drop(tx, at.cause.person)
        case effects.Put(key, record):
            tx.put(key, record) if record else tx.delete(key)
        case effects.Publish(event):
            tx.publish(event)
        case effects.Timer(name, due, event):
            tx.schedule(name, due, event) if event else tx.hasten(name)
        case effects.Cancel(name):
            tx.cancel(name)
        case _:
            _observe(tx, at, effect)


def _observe(tx: Transaction, at: Situation, effect: effects.Effect) -> None:
    match effect:
        case effects.Traced(stage, outcome, messages):
            trace.note(tx, stage, outcome, messages)
        case effects.TurnedAway(reason) if at.cause.capabilities.has_students:
            turned_away.count(tx, reason, at.now)
        case effects.Measure(metric, value):
            tx.after(partial(metric.inc if isinstance(metric, Counter) else metric.observe, value))


async def _plan_for_staff(tx: Transaction, at: Situation, case: Case, effect: effects.Effect) -> None:
    match effect:
        case effects.Page():
            await paging.page(tx, at, case, effect)
        case effects.ListInDigest():
            paging.schedule_digest(tx, at.settings, at.now)
        case effects.TellStaff(to, text, words=True):
            if paging.show_words(tx, to, case, text, receipt=case.person):
                audit.record(tx, to, "case.relay", case.number)
        case effects.TellStaff() | effects.Undelivered():
            plan_for_writer(tx, case.number, effect)
        case effects.Audit(by, action, detail):
            audit.record(tx, by, action, case.number, detail)


def plan_for_writer(tx: Transaction, number: str, effect: effects.Effect) -> None:
    """These need no open case."""
    match effect:
        case effects.Carried(name):
            outbox.withdraw(tx, name)
        case effects.TellStaff():
            paging.tell_one(tx, effect)
        case effects.Undelivered(writer) if not paging.address_of(writer):
            tx.publish(Alarm(cause=Origin(), name="message_undelivered", facts={"number": number}))
