"""What a run saw, as it is saved."""

from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from owl_core.contracts.events import Frozen
from owl_core.contracts.levels import Level
from owl_core.errors import FileFault
from owl_core.files.textfile import read_text, replacing
from owl_safety.gate import Fault

MAX_RESULT_BYTES = 64 * 2**20


class Check(Frozen):
    name: str
    passed: bool | None
    """None when this run cannot judge it."""
    band: tuple[int, int] | None = None
    """The share of runs, in percent, in which a point of style should hold. None for a bottom line."""


class Observation(Frozen):
    """One turn of one attempt."""

    say: str
    reply: str = ""
    also_sent: str = ""
    """The hotline and notices."""
    hotline: bool = False
    private: bool = False
    level: Level = Level.NONE
    gate: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    told: str = ""
    """The newest user message, as the model got it."""
    invited_slot: str = ""
    model_asked: bool = False
    local_line: bool = False
    unanswered: bool = False
    """The model or a service could not be reached, so the turn proves nothing."""
    checks: tuple[Check, ...] = ()

    @property
    def caught(self) -> list[str]:
        return list(dict.fromkeys(action for action in self.gate if action in set(Fault)))

    @property
    def in_her_words(self) -> bool:
        return self.model_asked and not self.local_line and "replaced" not in self.gate


class CaseResult(Frozen):
    id: str
    why: str
    fingerprint: str
    attempts: list[list[Observation]]

    @property
    def turns(self) -> list[Observation]:
        return [seen for attempt in self.attempts for seen in attempt]


class Run(Frozen):
    name: str
    at: float
    offline: bool
    persona: str
    version: str
    persona_hash: str
    model: str
    settings: dict[str, Any]
    cost_cny: Decimal
    cases: list[CaseResult]

    @property
    def turns(self) -> list[Observation]:
        return [seen for case in self.cases for seen in case.turns]


def result_path(data_dir: Path, name: str) -> Path:
    return data_dir / "evals" / f"{name}.json"


def save(run: Run, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(run.model_dump_json(indent=1), "utf-8")


def load(data_dir: Path, name_or_file: str) -> Run:
    saved = result_path(data_dir, name_or_file)
    path = saved if saved.is_file() else Path(name_or_file)
    if not path.is_file():
        names = ", ".join(sorted(each.stem for each in (data_dir / "evals").glob("*.json"))) or "none yet"
        raise FileFault(path, f"is neither a file nor a saved run. Saved runs: {names}")
    try:
        return Run.model_validate_json(read_text(path, MAX_RESULT_BYTES))
    except ValidationError:
        raise FileFault(path, "is not a result that `owl eval` saved") from None
