"""The checker of the seeded run must be able to fail: each guarantee is broken here by hand."""

from types import SimpleNamespace

import pytest

from owl_safety.lines import say
from tests.faults.history import History, Message, OutgoingMessage, Request, Row, check
from tests.faults.storm import _letters

ANN, BO = 1, 2


def sound():
    return History(
        messages=[
            Message(ANN, "a1", "chat", 100, 100),
            Message(ANN, "a2", "chat", 110, 110),
            Message(ANN, "a3", "crisis", 120, 120),
            Message(BO, "b1", "chat", 100, 100),
            Message(BO, "b2", "forget", 110, 110),
            Message(BO, "b3", "chat", 150, 150),
        ],
        letters=[
            OutgoingMessage(ANN, 101, "reply", ("a1",)),
            OutgoingMessage(ANN, 111, "reply", ("a2",)),
            OutgoingMessage(ANN, 121, "reply", ("a3",)),
            OutgoingMessage(ANN, 122, "hotline"),
            OutgoingMessage(BO, 101, "reply", ("b1",)),
            OutgoingMessage(BO, 111, "forgotten"),
            OutgoingMessage(BO, 151, "reply", ("b3",)),
        ],
        requests=[
            Request(100.5, {"a1"}, ("a1",), (0, 1, 1)),
            Request(110.5, {"a1", "a2"}, ("a2",), (0, 2, 1)),
            Request(150.5, {"b3"}, ("b3",), (0, 3, 1)),
        ],
        ledger=[Row(100.4, (0, 1, 1)), Row(110.4, (0, 2, 1)), Row(150.4, (0, 3, 1))],
        stored={"a1", "a2", "a3", "b3"},
    )


def swap_replies(history):
    history.letters[0].markers, history.letters[1].markers = ("a2",), ("a1",)


def one_line_for_two_turns(history):
    history.letters[:2] = [OutgoingMessage(ANN, 112, "stand_in")]


def second_crisis(history):
    history.messages.append(Message(ANN, "a4", "crisis", 123, 123))
    history.letters.append(OutgoingMessage(ANN, 124, "reply", ("a4",)))


def forget_tokens(history):
    history.ledger[0].tokens = None


DOCTORED = [
    ("lost", lambda h: h.letters.pop(0)),
    ("lost", lambda h: h.letters.pop()),
    ("lost", one_line_for_two_turns),
    ("doubled", lambda h: h.letters.append(OutgoingMessage(ANN, 130, "reply", ("a3",)))),
    ("doubled", lambda h: h.letters.append(OutgoingMessage(ANN, 130, "stand_in"))),
    ("misdelivered", lambda h: h.letters.append(OutgoingMessage(BO, 130, "reply", ("a1",)))),
    ("out of order", swap_replies),
    ("never heard", lambda h: h.messages.append(Message(ANN, "a4", "crisis", 130))),
    ("no hotline", lambda h: h.letters.pop(3)),
    ("no hotline", lambda h: setattr(h.letters[3], "at", 119)),
    ("no hotline", second_crisis),
    ("still stored", lambda h: h.stored.add("b1")),
    ("back in a prompt", lambda h: h.requests[2].markers.add("b1")),
    ("not on the ledger", lambda h: h.ledger.pop()),
    ("not on the ledger", lambda h: h.requests.append(Request(160, set(), stalled=True))),
    ("billed twice", lambda h: h.ledger.append(h.ledger[0])),
    ("billed but never charged", lambda h: h.ledger.append(Row(160, (0, 9, 9)))),
    ("unknown, though nothing cut it off", forget_tokens),
    ("unbounded", lambda h: h.unbounded.append("owl:something")),
    ("dead letter", lambda h: setattr(h, "dead_letters", 1)),
]


def test_a_sound_history_passes():
    verdict = check(sound())
    assert verdict.broken == []
    assert (verdict.counts["answered by the model"], verdict.counts["hotlines"]) == (5, 1)


@pytest.mark.parametrize(("fault", "doctor"), DOCTORED, ids=[fault for fault, _ in DOCTORED])
def test_a_doctored_history_fails_for_the_right_reason(fault, doctor):
    doctor(history := sound())
    assert [broken.partition(":")[0] for broken in check(history).broken] == [fault]


def test_documented_exceptions_are_counted_and_not_failed():
    history = sound()
    history.letters.pop(0)
    history.messages[0].unconfirmed = True
    history.messages.append(Message(ANN, "a4", "chat", 130))
    history.letters.append(OutgoingMessage(ANN, 133, "outage"))
    forget_tokens(history)
    history.cuts.append((101, 102))
    verdict = check(history)
    assert verdict.broken == []
    for name in ("send of unknown outcome, not repeated", "refused, with the outage line"):
        assert verdict.counts[name] == 1
    assert verdict.counts["calls recorded as unknown"] == 1


@pytest.mark.parametrize(
    ("lines", "kinds"),
    [
        (["ask_tonight"], ["notice"]),
        (["crisis_fallback_asking", "ask_tonight"], ["stand_in", "hotline"]),
        (["hotline"], ["hotline"]),
        (["hotline_imminent"], ["hotline"]),
    ],
)
def test_fixed_words_are_told_apart(lines, kinds):
    text = "\n".join(say(line, school="", people="") for line in lines)
    assert [each.kind for each in _letters(SimpleNamespace(user=ANN, at=0), text)] == kinds
