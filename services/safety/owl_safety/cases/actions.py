"""What staff do with a case, from QQ, the command line or the console. Every action is audited."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from owl_core.store import Transaction
from owl_safety import audit
from owl_safety.cases import handling, records
from owl_safety.cases.handling import HeldByAnother as HeldByAnother
from owl_safety.cases.records import NoSuchCase
from owl_safety.policy.case import MAX_TEXT_CHARS as MAX_TEXT_CHARS
from owl_safety.policy.case import Case, CaseFile, CaseOutcome
from owl_safety.policy.effects import Steps
from owl_safety.policy.state import onboarding_key
from owl_safety.runner import run_on_case
from owl_safety.settings import SafetySettings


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
        """Open or recently closed, with the student's words and the contact on file."""
        try:
            case, file = await records.load_open(self.tx, self.number)
        except NoSuchCase:
            closed = await records.load_closed(self.tx, self.number)
            case, file = closed.case, closed.file
        if onboarding := await self.tx.store.read(onboarding_key(case.person)):
            case.contact = onboarding.consent.contact or case.contact
        audit.record(self.tx, self.by, "case.view", self.number)
        return case, file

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

    async def close(self, outcomes: Sequence[CaseOutcome] = (), text: str = "") -> Case:
        return await self._run(partial(handling.close, self.by, outcomes, text and _checked(text)))

    async def _run(self, policy: Callable[..., Steps[None]]) -> Case:
        return await run_on_case(self.tx, self.settings, self.number, policy)


def _checked(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_TEXT_CHARS:
        raise BadText(f"The text must be 1 to {MAX_TEXT_CHARS} characters long.")
    return text.strip()
