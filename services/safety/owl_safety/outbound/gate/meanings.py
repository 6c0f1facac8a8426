"""A reply as a row of word groups from lexicon.yaml, marked with who acts and what is denied."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from owl_core.files.patterns import read_bundled
from owl_safety.risk.detector.encoder import Array

MAX_GROUPS = 128
MAX_REQUESTS = 16
PAIR_REACH = 8  # In words of the lexicon.
SUBJECTS = ("me", "we", "you", "they")
DENIALS = ("deny", "cannot", "will_not", "do_not", "need_not")
REPORTS = ("says", "feels")

_PLAIN, _DENIED, _REPORTED = 0, MAX_GROUPS, 2 * MAX_GROUPS
_MARKS = 3 * MAX_GROUPS
_ROLES = (len(SUBJECTS) + 1) * (len(DENIALS) + 1)
# Feature numbers form a table with a column for each mark. These are the first rows of its parts.
_ALONE = 1
_WITH_ROLE = 2
_WITH_REQUEST = _WITH_ROLE + _ROLES
_NEXT_TO = _WITH_REQUEST + MAX_REQUESTS
_IN_CLAUSE = _NEXT_TO + _MARKS
_IN_SENTENCE = _IN_CLAUSE + _MARKS
FEATURES = (_IN_SENTENCE + _MARKS) * _MARKS
_BACK = np.arange(1, PAIR_REACH + 1)


@dataclass(frozen=True, slots=True)
class Lexicon:
    groups: dict[str, tuple[int, str]]  # A word's group, by number and by name.
    lengths: dict[str, list[int]]  # Of the words that begin with a character, longest first.


@cache
def lexicon() -> Lexicon:
    document = read_bundled(Path(__file__).with_name("lexicon.yaml"))
    groups = {word: group for group in enumerate(document, start=1) for word in document[group[1]].split()}
    lengths: dict[str, set[int]] = {}
    for word in groups:
        lengths.setdefault(word[0], set()).add(len(word))
    return Lexicon(groups, {first: sorted(found, reverse=True) for first, found in lengths.items()})


def tag(text: str) -> Array:
    """Shape (5, words): each word's last position, its marked group, its role, clause and sentence."""
    groups, lengths = lexicon().groups, lexicon().lengths
    rows = []
    subject = denial = scope = clause = sentence = resume = 0
    for start, char in enumerate(text):
        if start < resume:
            continue
        for length in lengths.get(char, ()):
            if found := groups.get(word := text[start : start + length]):
                (group, name), resume = found, start + len(word)
                rows.append(
                    (resume - 1, scope + group, denial * (len(SUBJECTS) + 1) + subject, clause, sentence)
                )
                if name in SUBJECTS:
                    subject = SUBJECTS.index(name) + 1
                elif name in DENIALS:
                    denial, scope = DENIALS.index(name) + 1, max(scope, _DENIED)
                elif name in REPORTS:
                    scope = _REPORTED
                break
        if char in "，。？":
            denial, scope, clause = 0, _PLAIN, clause + 1
            if char != "，":
                subject, sentence = 0, sentence + 1
    return np.array(rows, dtype=np.intp).reshape(-1, 5).T


def features(tags: Array, request: int) -> Array:
    """A row of feature numbers for each word: alone, in its role, and with the words before it. 0 is none."""
    _, marks, roles, clauses, sentences = tags
    earlier = np.arange(len(marks))[:, None] - _BACK
    present = earlier >= 0
    earlier *= present
    present &= sentences[earlier] == sentences[:, None]
    others, own = marks[earlier], marks[:, None]
    in_clause = (_IN_CLAUSE + others) * _MARKS + own
    in_sentence = (_IN_SENTENCE + np.minimum(others, own)) * _MARKS + np.maximum(others, own)
    return np.column_stack(
        [
            _ALONE * _MARKS + marks,
            (_WITH_ROLE + roles) * _MARKS + marks,
            (_WITH_REQUEST + request) * _MARKS + marks,
            ((_NEXT_TO + others[:, 0]) * _MARKS + marks) * present[:, 0],
            in_clause * (present & (clauses[earlier] == clauses[:, None])),
            in_sentence * present,
        ]
    )
