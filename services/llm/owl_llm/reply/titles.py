"""Keeps her from recommending a book that nobody has vouched for."""

from collections.abc import Iterable, Sequence

from owl_core.contracts.payloads import Turn
from owl_core.files.textfile import read_text
from owl_core.text import sentences, squeeze
from owl_core.voice import BLANK, own_voice
from owl_llm.knowledge.citations import unknown_titles
from owl_llm.knowledge.passage import Passage
from owl_llm.knowledge.query import Intent, understand
from owl_llm.knowledge.words import HEAVY
from owl_llm.lines import DATA, line
from owl_llm.reply.cues import TITLE, cue
from owl_llm.reply.study import is_study_help

SHORTEST_REMAINDER = 8

_SET_TEXTS = frozenset(
    squeeze(title)
    for row in read_text(DATA / "set_texts.txt").splitlines()
    if not row.startswith("#")
    for title in row.split()
)


def without_unknown_books(
    reply: str, turn: Turn, shelf: Iterable[str], shown: Sequence[str], material: Iterable[str] = ()
) -> str:
    """Drops each sentence that offers one, and those that go on about it. "" if too little is left.

    `shown` is what else the model was given: passages, tool results, the text in pictures. `material` is what
    it marked as such.
    """
    if "《" not in reply:
        return reply
    previous = " ".join(turn.history[-1].words) if turn.history else ""
    asked = understand(turn.words, previous)
    intent = asked.intent if asked and not _is_no_book(turn.words) else Intent.TALK
    study, around = is_study_help(turn, reply), (turn.words, TITLE.sub(BLANK, reply))
    # A list of books is her recommendation, however it is set out.
    voice = reply if intent is Intent.BOOKS else own_voice(reply, turn.words, material, quotations=True)
    if not (unknown := unknown_titles(voice, shelf, _vouched(turn, shown))):
        return reply
    parts, kept, dropping = sentences(reply), [], False
    for sentence, following in zip(parts, [*parts[1:], ""], strict=True):
        if strange := [title for title in TITLE.findall(sentence) if title.strip() in unknown]:
            plain = TITLE.sub(BLANK, sentence)
            # A set text may be offered to someone who is studying it.
            if study and intent is not Intent.BOOKS:
                dropping = _offers_reading(plain, following) and not all(map(_is_set_text, strange))
            else:
                dropping = _recommends(plain, following, turn.words, intent)
            dropping = dropping and not _is_no_book(plain, *(() if intent is Intent.BOOKS else around))
        else:
            dropping = dropping and "《" not in sentence and bool(cue("goes_on").match(sentence.strip()))
        if not dropping:
            kept.append(sentence)
    text = "".join(kept).strip()
    return text if len(kept) == len(parts) or len(text) >= SHORTEST_REMAINDER else ""


def in_place_of_unknown_books(passages: Iterable[Passage]) -> str:
    """Names the books that she was given. A fixed line cannot weigh a warning, so it skips heavy ones."""
    titles = dict.fromkeys(
        f"《{each.title}》" for each in passages if each.title and not HEAVY.search(each.text)
    )
    return line("other_books", titles="".join(titles)) if titles else line("no_such_book")


def _vouched(turn: Turn, shown: Sequence[str]) -> str:
    said = [turn.words, *(words for past in turn.history for words in past.words)]
    quoted = (aside.text for fragment in turn.fragments for aside in fragment.asides)
    # A book that she offered earlier has passed this check. One that she only cited has not.
    sent = (
        each
        for past in turn.history
        for each in sentences(past.reply)
        if not cue("a_source").search(TITLE.sub(BLANK, each))
    )
    return "\n".join([*said, *quoted, *sent, *shown])


def _offers_reading(sentence: str, following: str) -> bool:
    return bool(cue("offers").search(sentence) or cue("offers_it").search(following))


def _recommends(sentence: str, following: str, words: str, intent: Intent) -> bool:
    """She offers it, praises it, or brings it up as a book and not as the source of something."""
    if intent is Intent.BOOKS or _offers_reading(sentence, following):
        return True
    if cue("asks_about_a_work").search(words):
        return False
    introduces = cue("a_book").search(sentence) or cue("goes_on").match(following.strip())
    return bool(cue("praises").search(sentence) or (introduces and not cue("a_source").search(sentence)))


def _is_no_book(*texts: str) -> bool:
    """True for a song, a film or a game. The first of the texts that names any medium decides."""
    for text in texts:
        if cue("a_book").search(text):
            return False
        if cue("another_medium").search(text):
            return True
    return False


def _is_set_text(title: str) -> bool:
    """A chapter counts as its book (论语·学而), and a lyric as its tune (念奴娇·赤壁怀古)."""
    return squeeze(cue("subtitle").split(title)[0]) in _SET_TEXTS
