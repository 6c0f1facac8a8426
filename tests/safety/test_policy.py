"""Policies run with no Redis and no clock."""

from copy import deepcopy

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
