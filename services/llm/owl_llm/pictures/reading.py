"""What came of a turn's pictures, and what the model and the student are told of it."""

from owl_core.contracts.events import Origin
from owl_core.contracts.payloads import STALE_SECONDS, Turn
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.files.wording import Wording
from owl_core.text import shorten
from owl_llm.lines import DATA, line
from owl_llm.pictures.problems import Problem
from owl_llm.prompt import fences
from owl_llm.prompt.layout import Layer

MAX_PROMPT_CHARS = 1500

about = Wording(DATA / "pictures.yaml")


class PictureReading(Record):
    seen: str = ""
    by: str = ""
    """The mode that read it."""
    unsuitable: bool = False
    problem: Problem | None = None
    """The first reason that some picture was not seen."""

    @property
    def layers(self) -> list[Layer]:
        layers = []
        if self.seen:
            content = fences.data("pictures", shorten(self.seen, MAX_PROMPT_CHARS))
            caution = fences.instruction(about(f"read_{self.by}"))
            layers.append(Layer("pictures", f"{content}\n{caution}", kept=False))
        if self.problem:
            layers.append(Layer("picture note", fences.instruction(about("unseen"))))
        return layers

    @property
    def apology(self) -> str:
        return line(f"picture_{self.problem}") if self.problem else ""

    def is_all_there_is(self, turn: Turn) -> bool:
        """Nothing was seen and nothing else was said, so the apology is the whole answer."""
        said = turn.words.replace(about("placeholder"), "").strip()
        quoted = any(fragment.asides for fragment in turn.fragments)
        return bool(self.problem) and not (self.seen or said or quoted)


def count_pictures(turn: Turn) -> int:
    """Includes pictures that came without a link, which leave only a placeholder in the text."""
    return sum(max(len(each.pictures), each.text.count(about("placeholder"))) for each in turn.fragments)


def reading_key(cause: Origin, turn: str) -> Key[PictureReading]:
    """Kept only as long as the turn can be redone."""
    return personal_key(cause.person, f"sight:{turn}", PictureReading, STALE_SECONDS, dated=True)
