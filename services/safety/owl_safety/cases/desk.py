"""The only way in for staff: QQ commands, `owl cases` and the console. Every action is audited."""

import hashlib
from collections.abc import Awaitable, Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple, TypeVar

from owl_core import clock
from owl_core.clock import BEIJING, beijing_time, time_of
from owl_core.contracts.events import Origin, new_id
from owl_core.store import Store, Transaction
from owl_safety import audit
from owl_safety.cases import episode, events, history, hotline, roster, search, store, team
from owl_safety.cases.case import Case, CaseOutcome, Guardian
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import BadDate, BadText, CaseEvent, Evidence, IsOpen, NoSuchCase
from owl_safety.cases.file import MAX_TEXT_CHARS
from owl_safety.effects import Effect, Situation, Steps
from owl_safety.settings import SafetySettings

MAX_REMINDER_DAYS = 366
REMINDER_HOUR = 8

T = TypeVar("T")
Policy = Callable[[StudentState, Situation], Steps[object]]


class CaseView(NamedTuple):
    """A case with its file, and what else a teacher needs to know of the student."""

    case: Case
    student: roster.Student | None
    earlier: list[history.PastCase]
    readable: set[str]
    """The numbers of the student's cases whose words are still kept."""


@dataclass(frozen=True)
class Desk:
    """An action returns the case as it left it, or raises a Refusal."""

    store: Store
    settings: SafetySettings
    by: str = ""
    """The signature of whoever is at the desk. Only lists and counts need none."""
    tx: Transaction | None = None
    """A QQ command shares the commit of the message that gave it. Otherwise each action is its own commit."""

    async def open_cases(self, query: str = "") -> list[Case]:
        """The most pressing first, without their files."""
        return await search.matching(self.store, await store.open_cases(self.store), query)

    async def closed_cases(self, query: str, most: int) -> list[Case]:
        return await search.closed(self.store, query, most)

    async def past_cases(self, person: str) -> list[history.PastCase]:
        return await history.read(self.store, person, clock.now())

    async def follow_ups(self) -> list[tuple[str, history.PastCase]]:
        """Those that are due, each with the student's account."""
        return await history.follow_ups(self.store, clock.now())

    async def counts(self, start: float, end: float) -> list[history.Count]:
        return await store.counts(self.store, start, end)

    async def view(self, number: str) -> CaseView:
        """For a page that shows the words as they come. It calls `audit` whenever it shows new ones."""
        state, case = await load(Transaction(self.store, Origin()), number)
        case.contact = state.onboarding.consent.contact or case.contact
        [student] = await roster.find(self.store, [case.account])
        earlier = [each for each in await self.past_cases(case.person) if each.number != number]
        return CaseView(
            case, student, earlier, {each.number for each in await store.cases_of(self.store, case.person)}
        )

    async def is_kept(self, number: str) -> bool:
        """A case leaves no record if its student asked to be forgotten."""
        return bool(await store.person_of(self.store, number))

    async def audit(self, action: str, number: str = "", detail: str = "") -> None:
        async def record(tx: Transaction) -> None:
            audit.record(tx, self.by, action, number, detail)

        await self._transact(record)

    async def look(self, number: str, warned_of: str = "") -> CaseView:
        """For a copy of the words that is shown once. The case remembers how far this reader has read."""
        await self._tell(number, events.Look(self.by, warned_of))
        return await self.view(number)

    async def take(self, number: str, *, over: bool = False) -> Case:
        return await self._tell(number, events.Take(self.by, over))

    async def reached(self, number: str, text: str = "") -> Case:
        """Records that this teacher has spoken to the student. `text` is kept as a note."""
        return await self._tell(number, events.Reached(self.by, text and _checked(text)))

    async def guardian(self, number: str, answer: Guardian, text: str = "") -> Case:
        """Records whether the guardian was told, on an open or a closed case. `OTHER` needs a reason."""
        text = _checked(text) if text or answer is Guardian.OTHER else ""
        return await self._tell(number, events.GuardianAnswered(self.by, answer, text))

    async def transfer(self, number: str, to: str) -> Case:
        return await self._tell(number, events.Transfer(self.by, to))

    async def hand_back(self, number: str) -> Case:
        return await self._tell(number, events.HandBack(self.by))

    async def note(self, number: str, text: str, *, form: str = "") -> Case:
        """`form` names the form that it was typed in, so that a second tap does not add it twice."""
        event = events.Note(self.by, _checked(text), _id_of(form, text))
        return await self._run(number, lambda state, at: _once(state, event.id, happen(state, event, at)))

    async def write(self, number: str, text: str, *, form: str = "") -> Case:
        """Sends the student a private message labelled as a person's, and passes their answers on."""
        event = events.Write(self.by, _checked(text), _id_of(form, text))
        return await self._run(number, lambda state, at: _once(state, event.id, write(state, event, at)))

    async def close(
        self,
        number: str,
        outcomes: Sequence[CaseOutcome] = (),
        text: str = "",
        *,
        remind_on: date | None = None,
        seen: int | None = None,
        despite: str = "",
        sure: bool = False,
    ) -> Case:
        """Raises Unfinished if a second press is needed. `events.Close` explains the last three."""
        text, remind_at = text and _checked(text), _morning(remind_on) if remind_on else 0
        event = events.Close(self.by, tuple(outcomes), text, remind_at, seen, despite, sure)
        return await self._tell(number, event)

    async def reopen(self, number: str) -> Case:
        return await self._tell(number, events.Reopen(self.by))

    async def remind_on(self, number: str, day: date) -> None:
        await self._follow_up(number, events.Remind(self.by, _morning(day)))

    async def followed_up(self, number: str, text: str = "") -> bool:
        """False if the case's record has expired, so that the follow-up is recorded without the text."""
        return await self._follow_up(number, events.FollowedUp(self.by, text and _checked(text)))

    async def name_student(self, number: str, name: str, class_name: str) -> None:
        """Raises BadName."""
        case, known, *_ = await self.view(number)
        student = (known or roster.Student(""))._replace(name=name, class_name=class_name)

        async def save(tx: Transaction) -> None:
            roster.name(tx, self.by, case.account, student)

        await self._transact(save)

    async def open_for(
        self, cause: Origin, account: str, written: float = 0, finding: Evidence | None = None
    ) -> Case:
        """Opens a case for a student who raised no alarm, or adds the finding to the one that they have."""
        event = events.Open(self.by, written, finding)

        async def open_case(tx: Transaction) -> Case:
            before = await episode.load(tx, cause.person)
            case = before.case or Case.begin(await store.unused_number(tx.store), cause, account, clock.now())
            settings = await team.current(tx.store, self.settings)
            return await _apply(tx, settings, before, case, lambda state, at: happen(state, event, at))

        return await self._transact(open_case)

    async def _follow_up(self, number: str, event: events.Remind | events.FollowedUp) -> bool:
        async def follow_up(tx: Transaction) -> bool:
            try:
                await replace(self, tx=tx)._tell(number, event)
            except NoSuchCase:  # A follow-up can fall due long after the case's record has expired.
                await history.follow_up(tx, await store.person_of(tx.store, number), number, event)
                return False
            return True

        return await self._transact(follow_up)

    async def _tell(self, number: str, event: CaseEvent) -> Case:
        return await self._run(number, lambda state, at: happen(state, event, at))

    async def _run(self, number: str, policy: Policy) -> Case:
        settings = await team.current(self.store, self.settings)
        return await self._transact(lambda tx: run(tx, settings, number, policy))

    async def _transact(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        return await (work(self.tx) if self.tx else self.store.transact(Origin(), work))


def write(state: StudentState, event: events.Write, at: Situation) -> Steps[None]:
    """A short hotline line that is waiting rides with the teacher's message."""
    postscript, carries = yield from hotline.ride_with_teacher(state, event.text, at)
    yield from happen(state, replace(event, postscript=postscript, carries=carries), at)


async def load(tx: Transaction, number: str) -> tuple[StudentState, Case]:
    """The case of that number, open or closed, and its student. Raises NoSuchCase."""
    person = await store.person_of(tx.store, number)
    state = await episode.load(tx, person, store.closed_key(person, number))
    if state.case and state.case.number == number:
        return state, state.case
    if closed := tx.get(store.closed_key(person, number)):
        return state, closed.whole()
    raise NoSuchCase(number)


async def run(tx: Transaction, settings: SafetySettings, number: str, policy: Policy) -> Case:
    """Runs a policy on a case that is known by its number, as staff and timers know it."""
    before, case = await load(tx, number)
    newer = before.case.number if before.case and before.case is not case else ""
    before.case = case

    def unless_it_makes_two(state: StudentState, at: Situation) -> Steps[None]:
        yield from policy(state, at)
        if newer and state.case and state.case.state != "closed":
            raise IsOpen(newer)

    return await _apply(tx, settings, before, case, unless_it_makes_two)


async def _apply(
    tx: Transaction, settings: SafetySettings, before: StudentState, case: Case, policy: Policy
) -> Case:
    state, at = deepcopy(before), Situation(case.cause, case.account, clock.now(), settings)
    state.case = case
    effects: list[Effect] = list(policy(state, at))
    await episode.commit(tx, at, before, state, effects)
    return state.case


def _id_of(form: str, text: str) -> str:
    return hashlib.sha256(f"{form} {text}".encode(errors="replace")).hexdigest()[:20] if form else new_id()


def _once(state: StudentState, id_: str, steps: Steps[object]) -> Steps[None]:
    if not (state.case and state.case.file.find(id_)):
        yield from steps


def _morning(day: date) -> float:
    if not 0 <= (day - beijing_time(clock.now()).date()).days <= MAX_REMINDER_DAYS:
        raise BadDate("The reminder's date must be today or within the coming year.")
    return time_of(datetime(day.year, day.month, day.day, REMINDER_HOUR, tzinfo=BEIJING))


def _checked(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_TEXT_CHARS:
        raise BadText(f"The text must be 1 to {MAX_TEXT_CHARS} characters long.")
    return text.strip()
