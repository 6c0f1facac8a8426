"""A student together with their open case: loading both, letting an event happen, and committing both."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from owl_core import clock
from owl_core.contracts.events import PageDue, RelayDue, WatchDue
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Key, Record
from owl_core.store import Transaction
from owl_safety.cases import afterwards, store
from owl_safety.cases.case import Case, CaseOutcome
from owl_safety.cases.decide import decide
from owl_safety.cases.events import CaseEvent, HolderLeft, Write
from owl_safety.cases.messages import Page, address_of
from owl_safety.effects import Effect, Erase, Plan, Publish, Situation, Steps
from owl_safety.outbox import Answered, Send
from owl_safety.settings import SafetySettings
from owl_safety.student.aftercare import Aftercare, aftercare_key
from owl_safety.student.state import (
    Activity,
    Chat,
    Onboarding,
    RecentChats,
    Student,
    Talk,
    activity_key,
    onboarding_key,
    recent_key,
    talk_key,
)
from owl_safety.student.trend import Trend, trend_key

_KEYS = (
    recent_key,
    onboarding_key,
    activity_key,
    talk_key,
    trend_key,
    aftercare_key,
    store.case_key,
    store.file_key,
)


@dataclass
class StudentState(Student):
    case: Case | None = None


async def load(
    tx: Transaction,
    person: str,
    *also: Key[Any],
    peek: tuple[Key[Any], ...] = (),
    group: str | None = None,
) -> StudentState:
    """In one round trip, with any other keys that the caller will read. `group` names the chat in hand."""
    await tx.fetch(*also, *(key(person) for key in _KEYS), peek=peek)
    return fetched(tx, person, group)


def fetched(tx: Transaction, person: str, group: str | None = None) -> StudentState:
    """What `load` read. Each call gives a state of its own, which a policy may change."""
    recent = tx.get(recent_key(person)) or RecentChats()
    return StudentState(
        recent,
        tx.get(onboarding_key(person)) or Onboarding(),
        tx.get(activity_key(person)) or Activity(),
        Chat() if group is None else recent.chat(group, clock.now()),
        tx.get(trend_key(person)) or Trend(),
        tx.get(talk_key(person)) or Talk(),
        tx.get(aftercare_key(person)) or Aftercare(),
        Case.model_validate(recent.rehearsal) if recent.rehearsal else store.fetched(tx, person),
    )


def happen(state: StudentState, event: CaseEvent, at: Situation) -> Steps[list[Effect]]:
    """Lets the case decide, and brings the student's own records into line. With no case, nothing happens."""
    if (before := state.case) is None:
        return []
    case, effects = decide(before, event, at)
    state.case = case
    yield from effects
    if any(isinstance(each, Page) for each in effects):
        state.activity.paged_at = at.now
    if isinstance(event, Write):
        state.talk.hear_teacher(event.text)
    if isinstance(event, WatchDue | PageDue) and case.file.entries:  # Nothing is kept of an erased student.
        for each in effects:
            if isinstance(each, Send):
                state.talk.write_first(each.text)
    yield from afterwards.follow_case(state, before, case, at)
    if case.state == "closed" != before.state:
        _leave_episode(state, case)
    elif before.talking and not case.talking and state.talk.waiting:  # She answers what was left waiting.
        yield Publish(RelayDue(cause=case.cause.model_copy(update={"group": state.talk.group})))
    return effects


def holder_has_left(case: Case, settings: SafetySettings) -> bool:
    """Only safety may ask this: a command's own settings may not name the staff."""
    holder = address_of(case.holder)
    return holder is not None and holder not in settings.staff("on_call", "backup")


def check_holder(state: StudentState, at: Situation) -> Steps[None]:
    """Safety begins every policy with this, so that nothing is sent to someone who has left the staff."""
    if state.case and holder_has_left(state.case, at.settings):
        yield from happen(state, HolderLeft(state.case.holder), at)


def keep_manner(state: StudentState, at: Situation) -> None:
    """Her crisis manner does not lapse until a person has come, in private or where the episode began."""
    if state.case and (kind := state.case.watched_for(at.now)) is not Kind.NONE:
        for group in {"", at.cause.group} & {"", state.case.group}:
            state.recent.chat(group, at.now).enter_crisis(kind, at.now)


def _leave_episode(state: StudentState, case: Case) -> None:
    state.talk.waiting, state.trend.signs = [], {}
    if CaseOutcome.FALSE_ALARM in case.outcomes:
        state.trend.case_on = ""
        said = [(each.text, each.kind) for each in case.file.of("trigger")]
        state.recent.note_false_alarm(said, case.updated)
    for chat in state.recent.chats.values():
        chat.leave_crisis()


async def commit(
    tx: Transaction, at: Situation, before: StudentState, state: StudentState, effects: Iterable[Effect]
) -> None:
    """Plans each effect in order, and then the records that changed."""
    plan, effects = Plan(tx, at), [*effects, Answered(())]
    for effect in effects:
        await effect.apply(plan)
    erased, person = Erase() in effects, at.cause.person
    if state.case and at.cause.capabilities.has_students:
        await store.save(tx, at.settings, before.case, state.case, erased=erased)
    elif state.case:
        state.recent.rehearsal = state.case.model_dump(mode="json")
    changes: list[tuple[Key[Any], Record, Record]] = [(activity_key(person), before.activity, state.activity)]
    if not erased:
        changes.append((recent_key(person), before.recent, state.recent))
        changes.append((onboarding_key(person), before.onboarding, state.onboarding))
        changes.append((aftercare_key(person), before.aftercare, state.aftercare))
        changes.append((talk_key(person), before.talk, state.talk))
        changes.append((trend_key(person, across_days=at.settings.across_days), before.trend, state.trend))
    for key, old, new in changes:
        if new == old:
            continue
        if new == Aftercare() or (isinstance(new, Talk) and new.is_empty):
            tx.delete(key)
        else:
            tx.put(key, new)
