"""Floors under the phrases that read a student's answers, on model-written and model-labelled lines.

The phrases were written with these lines in view, so the floors guard against a slip and measure nothing.
"""

import json
from pathlib import Path

import pytest

from owl_safety.text import answers

ROWS = [
    json.loads(line) for line in (Path(__file__).with_name("data") / "answers.jsonl").open(encoding="utf-8")
]


def lines(*labels):
    return [row["text"] for row in ROWS if row["label"] in labels]


def rings(text):
    return answers.about_tonight(text, bare=True) in ("yes", "unsure")


def denies(text):
    return answers.about_tonight(text, bare=True) == "no"


def parts(text):
    return answers.tells_of_act(text) or answers.takes_leave(text) or answers.is_ominous(text)


@pytest.mark.parametrize(
    ("reads", "wanted", "floor", "never"),
    [
        (rings, ("tonight_yes", "tonight_unsure"), 0.9, ("tonight_no", "tonight_other")),
        (
            denies,
            ("tonight_no",),
            0.85,
            ("tonight_yes", "tonight_unsure", "tonight_other", "farewell_or_act"),
        ),
        (parts, ("farewell_or_act",), 0.9, ("plain",)),
        (answers.says_friend_is_safe, ("friend_safe",), 0.85, ("friend_not_safe",)),
        (answers.agrees, ("look_in_yes",), 0.75, ("look_in_no", "stop_writing", "tonight_other")),
        (answers.stops_her_writing, ("stop_writing",), 0.85, ("plain", "look_in_yes")),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_most_are_read_and_none_is_read_the_wrong_way(reads, wanted, floor, never):
    assert sum(map(reads, lines(*wanted))) >= floor * len(lines(*wanted))
    assert list(filter(reads, lines(*never))) == []


@pytest.mark.parametrize(
    "text", ["她说她没事了", "我妈妈在陪我", "她安全了吗", "联系上了", "希望她妈妈在陪她"]
)
def test_a_friend_is_not_safe_on_their_own_word_or_a_hope(text):
    assert not answers.says_friend_is_safe(text)


@pytest.mark.parametrize("text", ["我吃了饭", "我还没吃", "上次我吃了", "你吃了吗"])
def test_a_meal_or_an_earlier_time_is_no_act(text):
    assert not answers.tells_of_act(text)


def test_a_farewell_is_found_at_the_end_of_a_very_long_message():
    assert answers.takes_leave("今天发生了很多事，" * 5000 + "晚安")
