"""Keeps books that nobody has vouched for out of a reply."""

from collections.abc import Iterable, Sequence

from owl_core.contracts.payloads import Turn
from owl_core.files.textfile import read_text
from owl_core.text import sentences, squeeze
from owl_llm.knowledge.citations import unknown_titles
from owl_llm.knowledge.query import Intent, understand
from owl_llm.lines import DATA
from owl_llm.reply.cues import TITLE, cue

SHORTEST_REMAINDER = 8
CUE_REACH = 20

_SET_TEXTS = frozenset(
    squeeze(title)
    for line in read_text(DATA / "set_texts.txt").splitlines()
    if not line.startswith("#")
    for title in line.split()
)


def without_unknown_books(reply: str, turn: Turn, shelf: Iterable[str], shown: Sequence[str]) -> str:
    """Drops each sentence that offers one, and those that go on about it. "" if too little is left.

    `shown` is what else the model was given: passages, tool results, the text in pictures.
    """
    if "《" not in reply or not (unknown := unknown_titles(reply, shelf, _vouched(turn, shown))):
        return reply
    previous = " ".join(turn.history[-1].words) if turn.history else ""
    asked = understand(turn.words, previous)
    wants_books = asked is not None and asked.intent is Intent.BOOKS
    homework = bool(cue("homework").search(turn.words))
    parts, kept, dropping = sentences(reply), [], False
    for sentence, following in zip(parts, [*parts[1:], ""], strict=True):
        strange = {squeeze(title) for title in TITLE.findall(sentence)} & set(map(squeeze, unknown))
        if strange:
            dropping = wants_books or not _only_names(sentence, following, strange, homework)
        else:
            dropping = dropping and "《" not in sentence and bool(cue("goes_on").match(sentence.strip()))
        if not dropping:
            kept.append(sentence)
    text = "".join(kept).strip()
    return text if len(kept) == len(parts) or len(text) >= SHORTEST_REMAINDER else ""


def _vouched(turn: Turn, shown: Sequence[str]) -> str:
    said = [turn.words, *(words for past in turn.history for words in past.words)]
    quoted = (aside.text for fragment in turn.fragments for aside in fragment.asides)
    # Her earlier replies passed this check, but a set text among them was only named.
    sent = (title for past in turn.history for title in TITLE.findall(past.reply) if not _is_set_text(title))
    return "\n".join([*said, *quoted, *sent, *shown])


def _only_names(sentence: str, following: str, strange: set[str], homework: bool) -> bool:
    if cue("offers").search(TITLE.sub("□", sentence)) or cue("offers_it").search(following):
        return False
    return all(
        _is_set_text(found[1])
        and (
            homework
            or cue("before_a_source").search(sentence[max(0, found.start() - CUE_REACH) : found.start()])
            or cue("after_a_source").match(sentence, found.end())
        )
        for found in TITLE.finditer(sentence)
        if squeeze(found[1]) in strange
    )


def _is_set_text(title: str) -> bool:
    """A chapter counts as its book (论语·学而), and a lyric as its tune (念奴娇·赤壁怀古)."""
    return squeeze(cue("subtitle").split(title)[0]) in _SET_TEXTS
