"""Policies run with no Redis and no clock."""

from copy import deepcopy
from enum import Enum

from owl_core.contracts.events import Action, Screened
from owl_core.contracts.levels import Kind
from owl_safety.policy.effects import Hotline, Page
from tests.safety.pure import Student


def test_a_decision_depends_only_on_what_it_is_given_and_leaves_that_unchanged():
    student = Student()
    before = deepcopy(student.state)
    policy, context = student.screening("我不想活了", Kind.SUICIDE)
    first, second = student.decide(policy, context), student.decide(policy, context)
    assert first == second
    assert student.state == before != first.state
    assert {Hotline, Page} <= {type(effect) for effect in first.effects}
    assert first.published(Screened)[0].action is Action.TURN


def changeable_parts(value):
    if isinstance(value, list | dict | set) or (hasattr(value, "__dict__") and not isinstance(value, Enum)):
        yield id(value)
        fields = value if isinstance(value, dict) else getattr(value, "__dict__", None)
        for part in value if fields is None else fields.values():
            yield from changeable_parts(part)


def test_a_copy_of_the_state_is_equal_and_shares_nothing():
    student = Student()
    for text, kind in (("今天好累", Kind.STRESS), ("我不想活了", Kind.SUICIDE), ("嗯", Kind.NONE)):
        student.state, _ = student.decide(*student.screening(text, kind))
    state, twin = student.state, student.state.copy()
    assert all((state.case, state.chat.tail, state.file.triggers))
    assert twin == state
    assert twin.chat is twin.recent.chats[""]
    assert not set(changeable_parts(twin)) & set(changeable_parts(state))
