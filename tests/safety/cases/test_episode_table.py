"""The episode's state machine, with no Redis: as a table, and over seeded random evenings."""

import contextlib
import random
from itertools import pairwise
from typing import get_args

import pytest

from owl_core.contracts.events import (
    HolderDue,
    MessageKind,
    OpinionDue,
    Origin,
    PageDue,
    RelayDue,
    Route,
    WatchDue,
)
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases import events
from owl_safety.cases.case import MAX_LOG, Case, Closed, Guardian, OpenPhase
from owl_safety.cases.decide import decide
from owl_safety.cases.file import MAX_BYTES, MAX_TALK, MAX_TRIGGERS, CaseFile, Words
from owl_safety.cases.hotline import Hotline
from owl_safety.cases.messages import Page, Relay, TellTeacher
from owl_safety.effects import Situation, Timer
from owl_safety.outbox import Send, Withdraw
from owl_safety.receipts import TeacherReceipt
from owl_safety.settings import Limits
from tests.safety.pure import Student

A, B = "qq:880001", "qq:880002"
DUE, SILENT = PageDue(cause=Origin(), case=""), HolderDue(cause=Origin(), case="")
QUIET, FAILED = RelayDue(cause=Origin()), events.PageFailed()
TAKE, WRITE = events.Take(A), events.Write(A, "在吗", "m1")
HAND_BACK, TRANSFER, CLOSE = events.HandBack(A), events.Transfer(A, B), events.Close(A)


def step(student, what):
    """A kind is a message, a word is a command, a number is a wait in minutes, and the rest are events."""
    if isinstance(what, Kind):
        return student.says("……", what)
    if isinstance(what, str):
        text, _, group = what.partition("@")
        return student.says(text, Kind.NONE, group)
    if isinstance(what, int):
        student.now += 60 * what
        return []
    return student.hears(what)


def after(steps):
    student = Student(on_call=["880001", "880002"])
    for each in steps:
        step(student, each)
    return student


def summary(found):
    shown = {"short" if each.short else "full" for each in found if isinstance(each, Hotline)}
    shown |= {"digest" for each in found if isinstance(each, Timer) and each.name == "digest"}
    shown |= {"everyone" if each.everyone else "page" for each in found if isinstance(each, Page)}
    shown |= {
        "holder"
        for each in found
        if isinstance(each, Relay) or (isinstance(each, TellTeacher) and not each.due)
    }
    shown |= {"student" for each in found if isinstance(each, Send)}
    return " ".join(sorted(shown))


S = Kind.SUICIDE
TABLE = [
    ([], Kind.STRESS, None, ""),
    ([], Kind.BULLYING, "listed", "digest full"),
    ([], Kind.FRIEND, "listed", "digest full"),
    ([], Kind.FRIEND_NOW, "paged", "full page"),
    ([], Kind.FAMILY_VIOLENCE, "paged", "full page"),
    ([], S, "paged", "full page"),
    ([], "/求助", "paged", "page student"),
    ([Kind.BULLYING], Kind.DESPAIR, "listed", "digest short"),
    ([Kind.BULLYING], S, "paged", "full page"),
    ([Kind.FRIEND], Kind.FRIEND_NOW, "paged", "full page"),
    ([Kind.BULLYING], "/求助", "paged", "page student"),
    ([S], S, "paged", "short"),
    ([S], Kind.SELF_HARM, "paged", "short"),
    ([Kind.SELF_HARM], S, "paged", "full page"),
    ([S], Kind.IMMINENT, "paged", "full page"),
    ([S], Kind.SEXUAL_ABUSE, "paged", "page short"),  # The first full text has yet to go.
    ([S, 1], Kind.SEXUAL_ABUSE, "paged", "full page"),
    ([S, 1, Kind.SEXUAL_ABUSE], Kind.SEXUAL_ABUSE, "paged", "short"),
    ([S, 9], S, "paged", "short"),
    ([S, 29], S, "paged", "page short"),
    ([S, 29, S, 29], S, "paged", "page short"),
    ([S, 30], S, "paged", "full page"),
    ([Kind.IMMINENT, 30, Kind.DESPAIR], S, "paged", "full page"),
    ([S], DUE, "paged", "digest everyone student"),
    ([S, DUE], DUE, "paged", "digest everyone"),
    ([S], FAILED, "paged", "everyone"),
    ([S, FAILED], FAILED, "paged", ""),
    ([S], TAKE, "held", ""),
    ([S, TAKE], S, "held", "short"),
    ([S, TAKE], Kind.IMMINENT, "held", "full page"),
    ([S, TAKE, Kind.IMMINENT], DUE, "paged", "digest everyone holder"),
    ([S, 1, TAKE, 10], SILENT, "held", ""),
    ([S, TAKE, 1, S, 9], SILENT, "held", "holder"),
    ([S, TAKE, 1, S, 9, SILENT], DUE, "paged", "digest everyone holder"),
    ([S, TAKE, TRANSFER], DUE, "paged", "digest everyone holder"),
    ([S], WRITE, "talking", "student"),
    ([S, WRITE], Kind.NONE, "talking", "holder"),
    ([S, WRITE], S, "talking", "holder short"),
    ([S, WRITE], Kind.IMMINENT, "talking", "full holder page"),
    ([S, WRITE], TRANSFER, "talking", "holder student"),
    ([S, WRITE], "/求助", "talking", "holder page student"),
    ([S, WRITE], "/求助@550001", "talking", "holder page student"),
    ([S, WRITE, 3], "/求助", "talking", "holder page student"),
    ([S, WRITE, 4], Kind.NONE, "talking", "holder"),
    ([S, WRITE, 4, Kind.NONE, 2], QUIET, "talking", ""),
    ([S, WRITE, 4, Kind.NONE, 2, Kind.NONE, 1], QUIET, "held", "holder student"),
    ([S, WRITE, Kind.NONE, 2, WRITE, 1], QUIET, "talking", ""),
    ([S, WRITE], events.HolderLeft(A), "paged", "digest page student"),
    ([S, WRITE], events.HolderLeft(B), "talking", ""),
    ([Kind.BULLYING, TAKE], events.HolderLeft(A), "listed", "digest"),
    ([S, WRITE], "/忘记", "held", "holder student"),
    ([S, WRITE], HAND_BACK, "held", "student"),
    ([S, WRITE], CLOSE, None, "student"),
    ([S, TAKE], CLOSE, None, ""),
    ([S, CLOSE], S, "paged", "full page"),
]


@pytest.mark.parametrize(("before", "then", "phase", "expected"), TABLE)
def test_the_table(before, then, phase, expected):
    student = after(before)
    found = summary(step(student, then))
    assert (found, student.state.case and student.state.case.phase.name) == (expected, phase)


PHASES = {"listed": [Kind.BULLYING], "paged": [S], "held": [S, TAKE], "talking": [S, WRITE, Kind.NONE, 3]}
L, P, H, T, C = (*PHASES, "closed")
SHUT, OPEN = events.IsClosed, events.IsOpen
# What each event leaves of a listed, paged, held, talking and closed case: its phase, or a refusal.
EVERY_EVENT = [
    (events.Alarmed(events.Evidence(Kind.IMMINENT, "rule", "……")), P, P, H, T, SHUT),
    (events.Said("student", "嗯", 0), L, P, H, T, SHUT),
    (events.Relayed("嗯"), L, P, H, T, SHUT),
    (events.Located(unreachable=True), L, P, H, T, SHUT),
    (events.RuledOut(()), L, P, H, T, SHUT),
    (events.Forgot(), L, P, H, H, SHUT),
    (QUIET, L, P, H, H, SHUT),
    (events.Wrote(), L, P, H, T, SHUT),
    (events.Asked(), L, P, H, T, SHUT),
    (events.Answered("yes"), L, P, H, T, SHUT),
    (events.FriendSafe(), L, P, H, T, SHUT),
    (events.CheckInFailed(), L, P, H, T, SHUT),
    (WatchDue(cause=Origin(), case=""), L, P, H, T, SHUT),
    (OpinionDue(cause=Origin(), case=""), L, P, H, T, SHUT),
    (DUE, L, P, H, T, SHUT),
    (FAILED, L, P, H, T, SHUT),
    (SILENT, L, P, H, T, SHUT),
    (events.HolderLeft(A), L, P, P, P, SHUT),
    (events.Restored(), L, P, H, T, SHUT),
    (events.Open(B), H, H, H, T, SHUT),
    (events.Take(B), H, H, events.HeldByAnother, events.HeldByAnother, SHUT),
    (events.Reached(B), H, H, H, T, SHUT),
    (TRANSFER, H, H, H, T, SHUT),
    (events.Write(B, "在吗", "m2"), T, T, T, T, SHUT),
    (HAND_BACK, L, P, H, H, SHUT),
    (events.Close(B), C, C, C, events.Unfinished, SHUT),
    (events.Look(B), L, P, H, T, C),
    (events.Note(B, "已联系班主任"), L, P, H, T, C),
    (events.GuardianAnswered(B, Guardian.UNSAFE), L, P, H, T, C),
    (events.Reported(TeacherReceipt("", "m1", A), "failed"), L, P, H, H, C),
    (events.Reopen(B), OPEN, OPEN, OPEN, OPEN, H),
    (events.Remind(B, 1), OPEN, OPEN, OPEN, OPEN, C),
    (events.FollowedUp(B), OPEN, OPEN, OPEN, OPEN, C),
]


def test_no_phase_or_event_is_missing_from_the_next_test():
    assert {type(event) for event, *_ in EVERY_EVENT} == set(get_args(events.CaseEvent))
    assert {each.model_fields["name"].default for each in get_args(OpenPhase | Closed)} == {L, P, H, T, C}


@pytest.mark.parametrize(
    ("phase", "event", "expected"),
    [
        (phase, event, to)
        for event, *row in EVERY_EVENT
        for phase, to in zip((L, P, H, T, C), row, strict=True)
    ],
)
def test_every_phase_answers_every_event_and_only_adds_to_the_log(phase, event, expected):
    student = after(PHASES.get(phase, [S]))
    case = student.state.case
    at = Situation(case.cause, case.account, student.now, student.settings)
    case = decide(case, CLOSE, at)[0] if phase == C else case
    before = case.model_copy(deep=True)
    assert before.phase.name == phase
    if isinstance(expected, str):
        changed, _ = decide(case, event, at)
        assert (changed.phase.name, changed.log[: len(before.log)]) == (expected, before.log)
        assert decide(case, event, at)[0] == changed
        assert Case.model_validate_json(changed.encode()).model_dump() == changed.model_dump()
    else:
        with pytest.raises(expected):
            decide(case, event, at)
    assert case == before


@pytest.mark.parametrize(
    ("steps", "urgency"),
    [
        ([Kind.BULLYING], Urgency.NOTE),
        ([Kind.BULLYING, "/求助"], Urgency.TODAY),
        ([S, 40, Kind.BULLYING], Urgency.TODAY),
        ([S, Kind.MEETING_STRANGER, 40, S], Urgency.NOW),
    ],
)
def test_a_case_is_as_urgent_as_its_most_urgent_message(steps, urgency):
    assert after(steps).state.case.urgency is urgency


def test_a_student_is_reached_by_a_message_that_arrives_or_by_a_teachers_word_and_by_nothing_else():
    student = after([S, TAKE, WRITE, events.Reported(TeacherReceipt("", "m1", A), "unconfirmed")])
    assert not student.state.case.reached_at
    student.hears(events.Reported(TeacherReceipt("", "m1", A), "sent"))
    assert student.state.case.reached_at == after([S, events.Reached(B)]).state.case.reached_at == student.now


def test_a_case_asks_about_the_guardian_until_it_is_answered_and_told_stays_told():
    student = after([S])
    assert student.state.case.asks_about_guardian
    assert not after([Kind.FRIEND_NOW]).state.case.asks_about_guardian
    for answer, kept in [("no_answer", "no_answer"), ("told", "told"), ("not_needed", "told")]:
        student.hears(events.GuardianAnswered(A, Guardian(answer)))
        assert (student.state.case.guardian, student.state.case.asks_about_guardian) == (kept, False)


def test_a_full_file_keeps_the_first_the_gravest_and_the_plan_and_counts_the_rest():
    file, plan = CaseFile(), "药已经攒够了，打算周五晚自习之后"
    for number in range(200):
        kind, text = {20: (Kind.IMMINENT, "现在"), 30: (S, plan)}.get(number, (S, "好想死"))
        file.add(Words(at=number, role="trigger", kind=kind, text=text))
    assert len(file.entries) == MAX_TRIGGERS
    assert {0, 20, 30, 199} <= {each.at for each in file.entries}
    assert sum(each.skipped for each in file.entries) == 200 - MAX_TRIGGERS


def test_a_full_file_drops_no_note_and_counts_whatever_else_it_leaves_out():
    file, dice = CaseFile(), random.Random(0)
    roles = [dice.choice(["note", "teacher", "student", "owl", "trigger"]) for _ in range(700)]
    for number, role in enumerate(roles):
        file.add(Words(at=number, role=role, text=str(number)))
    assert len(file.of("note")) == roles.count("note")
    assert len(file.entries) == roles.count("note") + MAX_TALK + MAX_TRIGGERS
    places = [-1, *(each.at for each in file.entries)]
    assert [each.skipped for each in file.entries] == [b - a - 1 for a, b in pairwise(places)]


def test_a_full_log_counts_what_owl_repeats_and_keeps_what_staff_do():
    student = after([S, *[1, "/求助"] * (MAX_LOG + 20), TAKE])
    log = student.state.case.log
    assert (len(log), log[-1].by) == (MAX_LOG + 2, A)
    assert sum(each.what == "paged" for each in log) + log[-2].skipped == MAX_LOG + 21


@pytest.mark.parametrize("seed", range(25))
def test_whatever_happens_the_number_is_given_a_life_is_paged_and_words_reach_only_their_reader(seed):
    dice, student = random.Random(seed), after([])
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
            kind = Kind.NONE if text in ("/忘记", "/重置") else kind
            found = student.says(text, kind, group)
            given = [each for each in found if isinstance(each, Hotline)]
            owed_until |= {each.id: each.due for each in given if each.short}
            if kind.level.is_crisis:
                assert given or max(owed_until.values(), default=0) > student.now
            if any(isinstance(each, Page) for each in found):
                paged_for.add(kind)
            if kind.threatens_life:
                assert any(each.threatens_life and each.gravity >= kind.gravity for each in paged_for)
            if any("在联系" in each.text for each in found if isinstance(each, Send | Hotline)):
                assert student.state.case.awaiting_since, "she says that staff are being called, so they are"
            assert word not in repr([each for each in found if isinstance(each, TellTeacher | Page)])
            for relayed in (each for each in found if isinstance(each, Relay)):
                assert (relayed.to, case.talking) == (case.holder, True)
            continue
        event = dice.choice(
            [
                *[events.Write(by, word, str(turn))] * 4,
                events.Note(by, f"note{turn}x"),
                events.Take(by, over=dice.random() < 0.5),
                events.Transfer(by, B),
                events.HandBack(by),
                events.Close(by, text=f"note{turn}x", sure=True),
                dice.choice([DUE, SILENT, QUIET, events.HolderLeft(by)]),
            ]
        )
        with contextlib.suppress(events.HeldByAnother):
            found = student.hears(event)
            assert f"note{turn}x" not in repr(found)
            for each in (each for each in found if word in repr(each)):
                assert (type(each), each.kind, each.route) == (Send, MessageKind.HUMAN, Route.PRIVATE)
                assert "12356" in each.text or not each.carries
            for each in (each for each in found if isinstance(each, Withdraw)):
                del owed_until[each.name]


@pytest.mark.parametrize("letter", ["难", "😭", "\x01"])
@pytest.mark.parametrize("length", [150, 2000])
def test_a_file_stays_small_keeps_all_that_staff_wrote_and_marks_what_is_left_out(letter, length):
    file, roles = CaseFile(), ["student", "owl", "trigger", "student", "owl", "note", "teacher"] * 30
    for at, role in enumerate(roles):
        file.add(Words(at=at, role=role, text=f"{at}:{letter * length}:{at}", id=str(at)))
    file = CaseFile.model_validate_json(file.encode())
    theirs = CaseFile(entries=file.of("student", "owl", "trigger"))
    assert len(theirs.encode().encode()) < (MAX_BYTES + 1000) * (2 if letter == "\x01" else 1)
    assert [len(each.text) > min(length, 999) for each in file.of("note", "teacher")] == [True] * 60
    assert len(file.entries) + sum(each.skipped for each in file.entries) == len(roles)
    assert all(each.text.endswith(f":{each.id}") for each in file.entries)
    assert all("……" in each.text for each in file.entries if len(each.text) < length)
    assert len(theirs.entries[-1].text) > min(length, 999), "the newest is whole"
