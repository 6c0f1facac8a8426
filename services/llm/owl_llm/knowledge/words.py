"""The word lists in words.yaml."""

import re
from pathlib import Path

from owl_core.files.yamlfile import YamlFile
from owl_core.text import fold, squeeze

_WORDS = YamlFile(Path(__file__).with_name("words.yaml")).data


def _pattern(name: str) -> re.Pattern[str]:
    value = _WORDS[name]
    return re.compile(value if isinstance(value, str) else "|".join(value))


def _any_word(listed: str) -> re.Pattern[str]:
    words = sorted(listed.split(), key=len, reverse=True)
    return re.compile("|".join(f"(?<![a-z]){word}(?![a-z])" if word.isascii() else word for word in words))


SHELF_NAME: str = _WORDS["shelf_name"]
CITATION: str = _WORDS["citation"]
WANTS_BOOK = _pattern("wants_book")
ASKS_TO_READ = _pattern("asks_to_read")
REQUEST = _pattern("request")
A_BOOK = _pattern("a_book")
FOR_A_READER = _pattern("for_a_reader")
READING_LIST = _pattern("reading_list")
BEFORE_A_TITLE = _pattern("before_a_title")
AFTER_A_TITLE = _pattern("after_a_title")
ABOUT_AN_AUTHOR = _pattern("about_an_author")
QUESTION = _pattern("question")
ABOUT_HER = _pattern("about_her")
VERB_BEFORE_TOPIC = _pattern("verb_before_topic")
TALK = _pattern("talk")
ASKED_FOR = _pattern("asked_for")
FOR_A_MOOD = _pattern("for_a_mood")
HEAVY = _pattern("heavy")
THAT_BOOK = _pattern("that_book")
THAT_THING = _pattern("that_thing")
WHAT_ABOUT = _pattern("what_about")
NOT_BOOKS = _any_word(_WORDS["not_books"])
FEELINGS = _any_word(_WORDS["feelings"])
GENRES = _any_word(_WORDS["genres"])
FILLERS = _any_word(_WORDS["fillers"])
SPARE_TIME = _any_word(_WORDS["spare_time"])
PARTICLES = re.compile(f"[{_WORDS['particles']}]")
RELATED: dict[str, list[str]] = {word: line.split() for line in _WORDS["related"] for word in line.split()}
HAS_RELATED = _any_word(" ".join(RELATED))
WEAK = frozenset(_WORDS["weak"])


def title_keys(title: str) -> set[str]:
    """A title as people say it: whole, or without its subtitle or edition."""
    return {squeeze(title), squeeze(re.split(r"[:(]|——", fold(title))[0])} - {""}
