"""Persona folders. They are in the core because safety (keywords, name) and llm (prompt) both read them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field

from owl_core.contracts.events import Origin
from owl_core.errors import FileFault
from owl_core.files.reloading import Reloading
from owl_core.files.textfile import read_text
from owl_core.files.wording import PLACEHOLDER, fill
from owl_core.files.yamlfile import YamlFile, read_yaml
from owl_core.settings import PersonaSettings, Section
from owl_core.text import squeeze

BUNDLED = Path(__file__).parent / "bundled"
STANDING_RULES = BUNDLED / "standing_rules.md"
USUAL_DIR = Path("personas")
"""Beside `.env` and `owl.toml`, so that a copy made by `owl prompt new` needs no setting."""
MAX_PROMPT_CHARS = 20_000
MAX_LABELLED_VERSIONS = 20

T = TypeVar("T")
Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], Field(min_length=1)]


class Card(Section):
    name: Annotated[str, Field(min_length=1, max_length=20)]
    version: Annotated[str, Field(min_length=1, max_length=20)]


class LocalLines(Section):
    unavailable: Texts
    """When there is no model to ask."""
    low: Texts
    """The same, for someone who is having a hard time."""
    stale: Texts
    """An apology in place of an answer that would come too late."""


class Keyword(Section):
    match: Texts
    replies: Texts


class ValueNote(Section):
    when: Texts
    note: Text


@dataclass(frozen=True)
class Persona:
    id: str
    folder: Path
    card: Card
    template: str
    lines: LocalLines
    keywords: list[Keyword]
    values: list[ValueNote]

    @property
    def name(self) -> str:
        return self.card.name

    @cached_property
    def prompt(self) -> str:
        return self.fill(self.template)

    @cached_property
    def standing_rules(self) -> str:
        """The identity anchor and the rules that belong to no persona, so that none can remove them."""
        return self.fill(read_text(STANDING_RULES).strip())

    @cached_property
    def system_prompt(self) -> str:
        return f"{self.prompt}\n\n{self.standing_rules}"

    @cached_property
    def hash(self) -> str:
        content = repr((self.card, self.template, self.lines, self.keywords, self.values))
        return hashlib.sha256(content.encode()).hexdigest()[:12]

    @cached_property
    def _replies(self) -> dict[str, list[str]]:
        return {
            squeeze(self.fill(word)): keyword.replies for keyword in self.keywords for word in keyword.match
        }

    def value_note(self, message: str) -> str | None:
        """The first note that has one of its cues in the message."""
        words = squeeze(message)
        for value in self.values:
            if any(cue and cue in words for cue in map(squeeze, value.when)):
                return self.fill(value.note)
        return None

    def fill(self, text: str) -> str:
        return fill(text, botName=self.name)

    def keyword_replies(self, message: str) -> list[str]:
        """Only a whole message matches, so thanks for something in particular gets a real answer."""
        return [self.fill(reply) for reply in self._replies.get(squeeze(message) or "-", [])]


_labelled: set[tuple[str, str]] = set()


def persona_labels(persona: str, version: str) -> tuple[str, str]:
    """Metric labels, bounded however often the version is changed."""
    if len(_labelled) < MAX_LABELLED_VERSIONS:
        _labelled.add((persona, version))
    return (persona, version) if (persona, version) in _labelled else (persona, "other")


def load_persona(folder: Path) -> Persona:
    return Persona(
        id=folder.name,
        folder=folder,
        card=read_yaml(folder / "persona.yaml", Card),
        template=_read_prompt(folder / "prompt.md"),
        lines=read_yaml(folder / "lines.yaml", LocalLines),
        keywords=_optional(folder / "keywords.yaml", list[Keyword]),
        values=_optional(folder / "values.yaml", list[ValueNote]),
    )


def _optional(path: Path, shape: type[list[T]]) -> list[T]:
    if not path.exists():
        return []
    file = YamlFile(path, phrase_lists=("match", "when"))
    return file.parse(shape) if file.data else []


def read_template(path: Path) -> str:
    """A prompt file, with the braces that a Chinese input method types made plain."""
    return read_text(path).replace("｛", "{").replace("｝", "}").rstrip()


def _read_prompt(path: Path) -> str:
    text = read_template(path)
    if not text:
        raise FileFault(path, "is empty")
    if len(text) > MAX_PROMPT_CHARS:
        raise FileFault(path, f"is longer than the limit of {MAX_PROMPT_CHARS:,} characters")
    for found in PLACEHOLDER.finditer(text):
        if found[1] != "botName":
            line = text.count("\n", 0, found.start()) + 1
            raise FileFault(path, f"{found[0]} is not a placeholder; the only one is {{botName}}", line)
    return text


def own_dir(settings: PersonaSettings) -> Path:
    return (settings.dir or USUAL_DIR).expanduser()


def persona_folders(settings: PersonaSettings) -> dict[str, Path]:
    """Each persona's folder by its id. The operator's own replace bundled ones of the same name."""
    return _folders_in(BUNDLED) | _folders_in(own_dir(settings))


def _folders_in(root: Path) -> dict[str, Path]:
    try:
        return {card.parent.name: card.parent for card in sorted(root.glob("*/persona.yaml"))}
    except OSError:
        return {}


def _bundled(persona: str) -> Persona:
    """The bundled persona of that name, else the usual one."""
    return load_persona(_folders_in(BUNDLED).get(persona) or BUNDLED / PersonaSettings().default)


class Personas:
    """Every persona in use, each reloaded when its folder changes."""

    def __init__(self, settings: PersonaSettings) -> None:
        self._settings = settings
        self._loaded: dict[str, Reloading[Persona]] = {}
        for persona in (settings.default, *settings.by_channel.values(), *settings.by_group.values()):
            self.get(persona)

    def folders(self) -> dict[str, Path]:
        return persona_folders(self._settings)

    def get(self, persona: str) -> Persona:
        if persona not in self._loaded:
            folder = self.folders().get(persona) or own_dir(self._settings) / persona
            self._loaded[persona] = Reloading(
                f"persona:{persona}", [folder], lambda: self._load(persona, folder), lambda: _bundled(persona)
            )
        return self._loaded[persona].get()

    def _load(self, persona: str, folder: Path) -> Persona:
        if persona not in (known := self.folders()):
            raise FileFault(folder, f"no such persona; there are: {', '.join(known)}")
        return load_persona(folder)

    def serving(self, cause: Origin) -> Persona:
        settings = self._settings
        configured = settings.by_group.get(cause.group) or settings.by_channel.get(cause.channel_kind)
        try:
            return self.get(cause.persona or configured or settings.default)
        except FileFault:  # A persona that one channel asked for must not cost anyone their answer.
            return self.get(settings.default)
