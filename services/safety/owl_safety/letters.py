"""Putting text on a channel's outbound stream. Only safety does."""

from dataclasses import dataclass, field
from typing import Any

from owl_core.events import Cause, LetterKind, Outbound, new_id
from owl_core.payloads import LASTING, Letter, Trace, letter_key
from owl_core.store import Transaction

MAX_LETTER_CHARS = 1500


def write_letter(
    tx: Transaction, cause: Cause, letter: Letter, kind: LetterKind, *, lasting: bool = False, **how: Any
) -> Outbound:
    """Stores the text and returns the event, for the caller to publish or schedule."""
    letter_id = LASTING + new_id() if lasting else new_id()
    tx.put(letter_key(cause, letter_id), letter)
    return Outbound(cause=cause, letter=letter_id, kind=kind, **how)


@dataclass
class Outbox:
    """The letters of one commit to one person. The last of them says which messages are answered."""

    tx: Transaction
    account: str
    letters: list[Outbound] = field(default_factory=list)

    def add(
        self, text: str, kind: LetterKind = LetterKind.FIXED, *, trace: Trace | None = None, **how: Any
    ) -> None:
        letter = Letter(account=self.account, text=text, trace=trace)
        self.letters.append(write_letter(self.tx, self.tx.cause, letter, kind, **how))

    def send(self, answers: tuple[str, ...] = (), *, hotline_owed: bool = False) -> None:
        cause = self.tx.cause
        if answers and not self.letters:
            self.letters.append(Outbound(cause=cause, letter=new_id(), kind=LetterKind.SILENCE))
        if self.letters:
            self.letters[-1] = self.letters[-1].model_copy(
                update={"answers": answers, "hotline_owed": hotline_owed}
            )
        for letter in self.letters:
            self.tx.publish(letter)


def paginate(lines: list[str]) -> list[str]:
    """Joins lines into as few messages as QQ will carry."""
    pages = [""]
    for line in lines:
        if pages[-1] and len(pages[-1]) + len(line) >= MAX_LETTER_CHARS:
            pages.append("")
        pages[-1] += line + "\n"
    return [page.rstrip() for page in pages]
