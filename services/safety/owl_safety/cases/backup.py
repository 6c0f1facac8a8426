"""Cases in a backup and in a person's export."""

from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, Literal

from owl_core import clock
from owl_core.store import Transaction
from owl_core.store.keys import KeySet
from owl_safety import audit
from owl_safety.cases import history, store
from owl_safety.cases.case import Case
from owl_safety.cases.decide import decide
from owl_safety.cases.events import Restored
from owl_safety.cases.file import CaseFile
from owl_safety.effects import Plan, Situation
from owl_safety.settings import SafetySettings

_CASES = store.case_key("*").name
_LISTINGS = (store.CLOSED, history.FOLLOW_UPS)
KEYS = KeySet(
    in_flight=(store.OPEN, "owl:safety:hotline*"),  # A restore lists the open cases again.
    records={
        _CASES: Case,
        store.file_key("*").name: CaseFile,
        store.closed_key("*", "*").name: store.ClosedCase,
        history.key("*").name: history.History,
    },
    survivors={"open_case": (_CASES, store.OPEN), "unsent": ("owl:safety:hotline:*",), "ids": _LISTINGS},
    listings=_LISTINGS,
)


class CaseRestore:
    """Brings open cases back from a backup, unless there is a record that someone has closed them since."""

    KEYS = _CASES
    """The pattern of the keys that hold them."""

    def __init__(self, settings: SafetySettings) -> None:
        self._settings = settings
        self._cases: dict[str, Case] = {}

    def survey(self, name: str, value: Any) -> None:
        """Call it with every key of the backup, before any is put back."""
        if fnmatchcase(name, _CASES):
            self._cases[name] = Case.model_validate_json(value)

    async def put_back(
        self, tx: Transaction, name: str, seconds: float
    ) -> Literal["restored", "live", "removed"]:
        """An open case outlives an erasure, so it comes back for an erased person too, without its file."""
        case = self._cases[name]
        key = store.case_key(case.person)
        if live := await tx.load(key):
            tx.command("HSET", store.OPEN, live.number, live.person)
            return "live"
        if await _was_closed(tx, case):
            return "removed"
        if await store.person_of(tx.store, case.number) not in ("", case.person):
            case = case.model_copy(update={"number": await store.unused_number(tx.store)})
        at = Situation(case.cause, case.account, clock.now(), self._settings)
        case, effects = decide(case, Restored(), at)
        for effect in effects:
            await effect.apply(Plan(tx, at))
        tx.put(replace(key, ttl=seconds), case)
        tx.command("HSET", store.OPEN, case.number, case.person)
        return "restored"

    async def is_outdated(self, tx: Transaction, person: str, name: str) -> bool:
        """Whether a personal key is the file of a case closed since, or the record of one opened again."""
        live, case = await tx.load(store.case_key(person)), self._cases.get(store.case_key(person).name)
        if name == store.file_key(person).name:
            return case is None or (live.opened != case.opened if live else await _was_closed(tx, case))
        return live is not None and name == store.closed_key(person, live.number).name


async def _was_closed(tx: Transaction, case: Case) -> bool:
    for entry in await audit.removals(tx.store, case.opened):
        if entry.target == case.number and entry.action in ("case.close", "case.reopen"):
            return entry.action == "case.close"
    return await history.find(tx.store, case.person, case.number) is not None


def exported_cases(records: Mapping[str, Any]) -> tuple[list[Case], list[history.PastCase], list[str]]:
    """From a person's export: their cases, their history's other lines, and the names of those records."""
    closed = [name for name in sorted(records) if name.startswith("case:")]
    cases = [store.ClosedCase.model_validate(records[name]).whole() for name in closed]
    if stored := records.get("safety:case"):
        file = CaseFile.model_validate(records.get("case-file", {}))
        cases.append(Case.model_validate(stored).model_copy(update={"file": file}))
    past = history.History.model_validate(records.get("case-history", {"account": ""})).cases
    numbers = {case.number for case in cases}
    used = [*closed, "safety:case", "case-file", "case-history"]
    return cases, [each for each in past if each.number not in numbers], used
