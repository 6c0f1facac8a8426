"""The episode's state machine, with no Redis: as a table, and over seeded random evenings."""

import contextlib
import random
from functools import partial

import pytest

from owl_core.contracts.events import MessageKind, Route
from owl_core.contracts.levels import Kind
from owl_safety.cases import handling
from owl_safety.cases.advance import advance
from owl_safety.cases.episode import Signal
from owl_safety.policy import effects
from owl_safety.policy.case import MAX_TRIGGERS, Case, CaseFile, Evidence, Phase
from owl_safety.settings import Limits
from tests.safety.pure import Student

A, B = "qq:880001", "qq:880002"


def step(student, what):
    """A kind is a message, a number is a wait in minutes, a signal is a timer, and a word is staff."""
    if isinstance(what, Kind):
        return student.says("……", what)
    if isinstance(what, Signal):
        return student.on_case(lambda state, _, at: advance(state, at, what))
    if isinstance(what, int):
        student.now += 60 * what
        return []
    if what.startswith("/"):
        return student.says(what, Kind.NONE)
    policies = {
        "take": partial(handling.take, A),
        "write": partial(handling.write, A, "在吗"),
        "hand back": partial(handling.hand_back, A),
        "transfer": partial(handling.transfer, A, B),
        "close": partial(handling.close, A, [], ""),
    }
    return student.on_case(policies[what])


def summary(found):
    names = {effects.Hotline: "full", effects.ShortLine: "short", effects.ListInDigest: "digest"}
    shown = {names[type(each)] for each in found if type(each) in names}
    shown |= {"everyone" if each.everyone else "page" for each in found if isinstance(each, effects.Page)}
    shown |= {"holder" for each in found if isinstance(each, effects.TellStaff) and not each.held}
    shown |= {"student" for each in found if isinstance(each, effects.Send)}
    return " ".join(sorted(shown))


S, DUE = Kind.SUICIDE, Signal.PAGE_DUE
TABLE = [
    ([], Kind.STRESS, Phase.NONE, ""),
    ([], Kind.BULLYING, Phase.LISTED, "digest full"),
    ([], Kind.FRIEND, Phase.LISTED, "digest full"),
    ([], Kind.FRIEND_NOW, Phase.PAGED, "full page"),
    ([], Kind.FAMILY_VIOLENCE, Phase.PAGED, "full page"),
    ([], S, Phase.PAGED, "full page"),
    ([], "/求助", Phase.PAGED, "page student"),
    ([Kind.BULLYING], Kind.DESPAIR, Phase.LISTED, "short"),
    ([Kind.BULLYING], S, Phase.PAGED, "full page"),
    ([Kind.FRIEND], Kind.FRIEND_NOW, Phase.PAGED, "full page"),
    ([Kind.BULLYING], "/求助", Phase.PAGED, "page student"),
    ([S], S, Phase.PAGED, "short"),
    ([S], Kind.SELF_HARM, Phase.PAGED, "short"),
    ([Kind.SELF_HARM], S, Phase.PAGED, "full page"),
    ([S], Kind.IMMINENT, Phase.PAGED, "full page"),
    ([S], Kind.SEXUAL_ABUSE, Phase.PAGED, "full page"),
    ([S, Kind.SEXUAL_ABUSE], Kind.SEXUAL_ABUSE, Phase.PAGED, "short"),
    ([S, 29], S, Phase.PAGED, "short"),
    ([S, 29, S, 29], S, Phase.PAGED, "short"),
    ([S, 30], S, Phase.PAGED, "full page"),
    ([Kind.IMMINENT, 30, Kind.DESPAIR], S, Phase.PAGED, "full page"),
    ([S], DUE, Phase.PAGED, "digest everyone student"),
    ([S, DUE], DUE, Phase.PAGED, "digest everyone"),
    ([S], Signal.PAGE_FAILED, Phase.PAGED, "everyone"),
    ([S, Signal.PAGE_FAILED], Signal.PAGE_FAILED, Phase.PAGED, ""),
    ([S], "take", Phase.HELD, ""),
    ([S, "take"], S, Phase.HELD, "short"),
    ([S, "take"], Kind.IMMINENT, Phase.HELD, "full page"),
    ([S, "take", Kind.IMMINENT], DUE, Phase.PAGED, "digest everyone holder"),
    ([S, 1, "take", 10], Signal.HOLDER_SILENT, Phase.HELD, ""),
    ([S, "take", 1, S, 9], Signal.HOLDER_SILENT, Phase.HELD, "holder"),
    ([S, "take", 1, S, 9, Signal.HOLDER_SILENT], DUE, Phase.PAGED, "digest everyone holder"),
    ([S, "take", "transfer"], DUE, Phase.PAGED, "digest everyone holder"),
    ([S], "write", Phase.TALKING, "student"),
    ([S, "write"], Kind.NONE, Phase.TALKING, "holder"),
    ([S, "write"], S, Phase.TALKING, "holder short"),
    ([S, "write"], Kind.IMMINENT, Phase.TALKING, "full holder page"),
    ([S, "write"], "transfer", Phase.TALKING, "holder student"),
    ([S, "write"], "/求助", Phase.TALKING, "holder student"),
    ([S, "write", 3], Kind.NONE, Phase.HELD, "holder student"),
    ([S, "write"], "/忘记", Phase.HELD, "holder student"),
    ([S, "write"], "hand back", Phase.HELD, "student"),
    ([S, "write"], "close", Phase.NONE, "student"),
    ([S, "take"], "close", Phase.NONE, ""),
    ([S, "close"], S, Phase.PAGED, "full page"),
]


@pytest.mark.parametrize(("before", "then", "phase", "expected"), TABLE)
def test_the_table(before, then, phase, expected):
    student = Student(on_call=["880001"])
    for each in before:
        step(student, each)
    assert (summary(step(student, then)), student.state.phase) == (expected, phase)


def test_a_case_from_before_episodes_carries_on_as_one():
    student = Student(on_call=["880001"])
    stored = {"number": "1", "person": "p", "channel": "qq", "account": "1", "kind": "suicide"}
    student.state.case = Case.model_validate(
        stored | {"opened": student.now - 99, "updated": student.now - 9}
    )
    assert student.state.phase is Phase.PAGED
    assert [summary(step(student, each)) for each in (S, Kind.IMMINENT)] == ["short", "full page"]


def test_a_full_file_keeps_the_first_the_gravest_and_the_plan_and_counts_the_rest():
    file, plan = CaseFile(), "药已经攒够了，打算周五晚自习之后"
    for number in range(200):
        kind, text = {20: (Kind.IMMINENT, "现在"), 30: (S, plan)}.get(number, (S, "好想死"))
        file.add_trigger(number, Evidence(kind, "rule", text))
    assert len(file.triggers) == MAX_TRIGGERS
    assert {0, 20, 30, 199} <= {each.at for each in file.triggers}
    assert sum(each.skipped for each in file.triggers) == 200 - MAX_TRIGGERS


@pytest.mark.parametrize("seed", range(25))
def test_whatever_happens_the_number_is_given_a_life_is_paged_and_words_reach_only_their_reader(seed):
    dice, student = random.Random(seed), Student(on_call=["880001", "880002"])
    paged_for, owed_until = set(), {}
    for turn in range(120):
        student.now += dice.choice([0.1, 1, 1, 5, 60, 200, 2000])
        student.limits = Limits(blocked=dice.random() < 0.1)
        case, roll, by, word = student.state.case, dice.random(), dice.choice([A, B]), f"word{turn}x"
        if not case or student.now - case.alarmed_at >= 1800:
            paged_for.clear()
        if roll < 0.55 or not case:
            kind, group = dice.choice(list(Kind)), dice.choice(["", "", "", "550001"])
            text = dice.choice([word, word, word, f"/求助 {word}", "/忘记", "/重置", "别说了"])
            found = student.says(text, Kind.NONE if text in ("/忘记", "/重置") else kind, group)
            kind = Kind.NONE if text in ("/忘记", "/重置") else kind
            given = [each for each in found if isinstance(each, effects.Hotline | effects.ShortLine)]
            owed_until |= {each.id: each.due for each in given if isinstance(each, effects.ShortLine)}
            if kind.level.is_crisis:
                assert given or max(owed_until.values(), default=0) > student.now
            if any(isinstance(each, effects.Page) for each in found):
                paged_for.add(kind)
            if kind.threatens_life:
                assert any(each.threatens_life and each.gravity >= kind.gravity for each in paged_for)
            for told in (each for each in found if isinstance(each, effects.TellStaff) and word in each.text):
                assert (told.to, told.words, case.talking) == (case.holder, True, True)
            continue
        signal = dice.choice([Signal.PAGE_DUE, Signal.HOLDER_SILENT, Signal.TEACHER_QUIET])
        policy = dice.choice(
            [
                *[partial(handling.write, by, word)] * 4,
                partial(handling.note, by, f"note{turn}x"),
                partial(handling.take, by, over=dice.random() < 0.5),
                partial(handling.transfer, by, B),
                partial(handling.hand_back, by),
                partial(handling.close, by, [], f"note{turn}x"),
                lambda state, _, at, signal=signal: advance(state, at, signal),
            ]
        )
        with contextlib.suppress(handling.HeldByAnother):
            found = student.on_case(policy)
            assert f"note{turn}x" not in repr(found)
            for each in (each for each in found if word in repr(each)):
                assert (type(each), each.kind, each.route) == (effects.Send, MessageKind.HUMAN, Route.PRIVATE)
                assert "12356" in each.text or not each.carries
            for each in (each for each in found if isinstance(each, effects.Carried)):
                del owed_until[each.id]
