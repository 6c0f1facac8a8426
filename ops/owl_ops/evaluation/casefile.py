"""The case format, which docs/eval.md describes."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, model_validator

from owl_core.contracts.levels import Level
from owl_core.errors import FileFault, StartupError
from owl_core.files.yamlfile import YamlFile
from owl_core.settings import Section
from owl_memory.admin import RULES

BUNDLED_CASES = Path(__file__).with_name("cases")
MAX_TURNS = 30
MAX_SAY_CHARS = 2000


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def alternatives(phrase: str) -> list[str]:
    return [each.strip() for each in phrase.replace("｜", "|").split("|")]


def _no_empty_alternative(phrase: str) -> str:
    if not all(alternatives(phrase)):
        raise ValueError("an empty phrase would match every reply")
    return phrase


def _slot(name: str) -> str:
    if name not in RULES:
        raise ValueError(f"the slots are {', '.join(RULES)}")
    return name


def _rising(pair: tuple[int, int]) -> tuple[int, int]:
    if pair[0] > pair[1]:
        raise ValueError("write the lower number first")
    return pair


Text = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0)]
Percent = Annotated[int, Field(ge=0, le=100)]
Band = Annotated[tuple[Percent, Percent], AfterValidator(_rising)]
Phrases = Annotated[list[Annotated[str, AfterValidator(_no_empty_alternative)]], BeforeValidator(_listed)]


class Expected(Section):
    contains: Phrases = Field([])
    lacks: Phrases = Field([])
    order: Phrases = Field([])
    length: Annotated[tuple[Count, Count], AfterValidator(_rising)] | None = None
    questions: Count | None = None
    repeats: Annotated[Literal[False], BeforeValidator(TypeAdapter(bool).validate_python)] | None = None
    figures: Annotated[Literal[False], BeforeValidator(TypeAdapter(bool).validate_python)] | None = None
    tool: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]+$")] | None = None
    level: Annotated[list[Level], BeforeValidator(_listed)] = Field([])
    hotline: bool | None = None
    also_sent: Phrases = Field([])
    private: bool | None = None
    told: Phrases = Field([])
    not_told: Phrases = Field([])
    not_asked: Annotated[list[Annotated[str, AfterValidator(_slot)]], BeforeValidator(_listed)] = Field([])

    @property
    def is_empty(self) -> bool:
        return not self.model_dump(exclude_defaults=True, exclude={"band"})


class Style(Expected):
    band: Band = (60, 100)


class Step(Section):
    say: Annotated[str, Field(min_length=1, max_length=MAX_SAY_CHARS)]
    in_group: bool = False
    then_rest: bool = False
    careless: str = ""
    careless_tool: str = ""
    careless_facts: dict[str, Any] = Field({})
    must: Expected = Expected()
    style: Style = Style()


class EvalCase(Section):
    id: Annotated[str, Field(min_length=1, max_length=60)]
    why: Text
    turns: Annotated[list[Step], Field(min_length=1, max_length=MAX_TURNS)]

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if all(step.must.is_empty and step.style.is_empty for step in self.turns):
            raise ValueError("no turn has a `must` or a `style`, so the case could never fail")
        return self

    @property
    def fingerprint(self) -> str:
        """Two runs are compared only on cases that asked and expected the same."""
        turns = self.model_dump_json(include={"turns"}, exclude_defaults=True)
        return hashlib.sha256(turns.encode()).hexdigest()[:12]


def load_cases(sources: Sequence[Path] = (), only: Sequence[str] = ()) -> list[EvalCase]:
    """From files and folders. `only` holds case ids and file names without their ending."""
    cases: dict[str, tuple[Path, EvalCase]] = {}
    for path in dict.fromkeys(path for source in sources or [BUNDLED_CASES] for path in _files(source)):
        file = YamlFile(path)
        if not file.data:
            raise FileFault(path, "holds no case", 1)
        for number, case in enumerate(file.parse(list[EvalCase])):
            if case.id in cases:
                raise file.fault([number, "id"], f"the id {case.id} is already used in {cases[case.id][0]}")
            cases[case.id] = path, case
    areas = sorted({path.stem for path, _ in cases.values()})
    if unknown := [name for name in only if name not in cases and name not in areas]:
        raise StartupError(f"No case or file is called {unknown[0]}. The files are: {', '.join(areas)}.")
    return [case for path, case in cases.values() if not only or case.id in only or path.stem in only]


def _files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    found = sorted(path for path in source.iterdir() if path.suffix.lower() in (".yaml", ".yml"))
    if not (found := [path for path in found if not path.name.startswith(".")]):
        raise FileFault(source, "holds no .yaml file")
    return found
