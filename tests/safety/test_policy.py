"""Policies run with no Redis and no clock."""

from owl_core.contracts.events import Action, Screened
from owl_core.contracts.levels import Kind
from owl_safety.cases.hotline import Hotline
from owl_safety.cases.messages import Page
from tests.safety.pure import Student


def test_a_decision_depends_only_on_what_it_is_given():
    student = Student()
    policy, context = student.screening("我不想活了", Kind.SUICIDE)
    first, second = student.decide(policy, context), student.decide(policy, context)
    assert first == second
    assert student.state != first.state
    assert {Hotline, Page} <= {type(effect) for effect in first.effects}
    assert first.published(Screened)[0].action is Action.TURN
