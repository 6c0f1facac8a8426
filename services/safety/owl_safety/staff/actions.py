"""What staff do with a case, from QQ, the command line or the console. Every action is audited."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial

from owl_core.clock import BEIJING, beijing_time
from owl_core.contracts.events import Origin
from owl_core.contracts.levels import Kind
from owl_core.store import Transaction
from owl_safety import audit
from owl_safety.cases import handling, records
from owl_safety.cases.handling import Changed as Changed
from owl_safety.cases.handling import HeldByAnother as HeldByAnother
from owl_safety.cases.records import NoSuchCase
from owl_safety.policy.case import MAX_TEXT_CHARS as MAX_TEXT_CHARS
from owl_safety.policy.case import Case, CaseFile, CaseOutcome, Evidence
from owl_safety.policy.effects import Steps
from owl_safety.policy.state import onboarding_key
from owl_safety.risk import near_misses, watch_list
from owl_safety.runner import load_person, run_for_staff, run_on_case
from owl_safety.settings import SafetySettings

MAX_REMINDER_DAYS = 366
REMINDER_HOUR = 8


class BadDate(ValueError):
    pass


class AlreadyOpen(Exception):
    def __init__(self, number: str) -> None:
        super().__init__(number)
        self.number = number


class BadText(ValueError):
    pass


@dataclass(frozen=True)
class CaseActions:
    """Each raises NoSuchCase, and one that changes the case returns it."""

    tx: Transaction
    settings: SafetySettings
    by: str
    number: str

    async def view(self) -> tuple[Case, CaseFile]:
        found = await self.read()
        audit.record(self.tx, self.by, "case.view", self.number)
        return found

    async def read(self) -> tuple[Case, CaseFile]:
        """Open or recently closed, with the student's words and the contact on file. The caller audits it."""
        try:
            case, file = await records.load_open(self.tx, self.number)
        except NoSuchCase:
            closed = await records.load_closed(self.tx, self.number)
            case, file = closed.case, closed.file
        if onboarding := await self.tx.store.read(onboarding_key(case.person)):
            case.contact = onboarding.consent.contact or case.contact
        return case, file

    async def look(self) -> Case:
        return await self._run(partial(handling.look, self.by))

    async def take(self, *, over: bool = False) -> Case:
        """Raises HeldByAnother, unless taking it over is what they mean."""
        return await self._run(partial(handling.take, self.by, over=over))

    async def transfer(self, to: str) -> Case:
        return await self._run(partial(handling.transfer, self.by, to))

    async def note(self, text: str) -> Case:
        return await self._run(partial(handling.note, self.by, _checked(text)))

    async def write(self, text: str) -> Case:
        """Sends the student a private message labelled as a person's, and passes their answers on."""
        return await self._run(partial(handling.write, self.by, _checked(text)))

    async def hand_back(self) -> Case:
        return await self._run(partial(handling.hand_back, self.by))

    async def close(
        self,
        outcomes: Sequence[CaseOutcome] = (),
        text: str = "",
        *,
        remind_on: date | None = None,
        seen: float = math.inf,
    ) -> Case:
        """Raises Changed if the student has added something alarming since `seen`, and BadDate."""
        text, remind_at = text and _checked(text), _morning(remind_on) if remind_on else 0
        return await self._run(
            partial(handling.close, self.by, outcomes, text, remind_at=remind_at, seen=seen)
        )

    async def reopen(self) -> Case:
        """Raises AlreadyOpen."""
        if await records.person_of(self.tx.store, self.number):
            raise AlreadyOpen(self.number)
        closed = await records.load_closed(self.tx, self.number)
        if (state := await load_person(self.tx, closed.case.person)).case:
            raise AlreadyOpen(state.case.number)
        await records.unclose(self.tx, closed, time.time())
        return await run_for_staff(
            self.tx, self.settings, state, closed.case, partial(handling.reopen, self.by, closed.file)
        )

    async def _run(self, policy: Callable[..., Steps[None]]) -> Case:
        return await run_on_case(self.tx, self.settings, self.number, policy)


async def open_for(tx: Transaction, settings: SafetySettings, by: str, miss: near_misses.NearMiss) -> Case:
    """Opens a case for a near miss, or adds it to the student's open one."""
    state = await load_person(tx, miss.cause.person)
    case = state.case or await _new_case(tx, miss.cause, miss.account)
    near_misses.dismiss(tx, miss.id)
    policy = partial(handling.open_for, by, miss.at, Evidence(miss.kind, "review", miss.text))
    return await run_for_staff(tx, settings, state, case, policy)


async def open_for_watched(tx: Transaction, settings: SafetySettings, by: str, person: str) -> Case:
    """Opens a case for someone on the 需要关注 list. Raises NoSuchCase if they have left it."""
    state, now = await load_person(tx, person), time.time()
    if not state.trend.account:
        raise NoSuchCase
    cause = Origin(channel=state.trend.channel, person=person)
    case = state.case or await _new_case(tx, cause, state.trend.account)
    await watch_list.remove(tx, person, now)
    return await run_for_staff(tx, settings, state, case, partial(handling.open_for, by, now, None))


async def _new_case(tx: Transaction, cause: Origin, account: str) -> Case:
    case = Case.begin(await records.unused_number(tx.store), cause, account, time.time())
    return case.model_copy(update={"kind": Kind.STRESS})


def _morning(day: date) -> float:
    if not 0 <= (day - beijing_time(time.time()).date()).days <= MAX_REMINDER_DAYS:
        raise BadDate("The reminder's date must be today or within the coming year.")
    return datetime(day.year, day.month, day.day, REMINDER_HOUR, tzinfo=BEIJING).timestamp()


def _checked(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_TEXT_CHARS:
        raise BadText(f"The text must be 1 to {MAX_TEXT_CHARS} characters long.")
    return text.strip()
