"""Anyone can open cases from a web page under new names. A flood of them must not bury the real pages."""

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.levels import Kind
from owl_core.store.rate_limits import Window
from owl_safety.cases.episode import Signal
from owl_safety.policy.case import Phase
from owl_safety.policy.context import Context
from owl_safety.policy.effects import Publish, Steps
from owl_safety.policy.state import StudentState

SPELL_SECONDS = 10 * MINUTE
PAGES_A_SPELL, PAGES_A_DAY, ALL_PAGES_A_SPELL = 5, 30, 20
"""From one network address, and from all of them."""

_PAGING = {Signal.DANGER, Signal.SUSPECTED, Signal.ASKED}


def limit_pages(
    state: StudentState, context: Context, signals: list[Signal], kind: Kind
) -> Steps[list[Signal]]:
    """Past the allowance a case is only listed, and one alarm speaks for them all."""
    source = state.chat.source
    if not (source and _PAGING.intersection(signals) and state.phase in (Phase.NONE, Phase.LISTED)):
        return signals
    # Each has its own allowance, so that calls for help cannot use up that of a life in danger.
    name = f"pages_{'imminent' if kind is Kind.IMMINENT else 'alarm' if kind.level.is_crisis else 'asked'}"
    grant = yield from context.claim(
        Window(name, source, PAGES_A_SPELL, SPELL_SECONDS),
        Window(name, f"{source}:day", PAGES_A_DAY, DAY),
        Window(name, "all", ALL_PAGES_A_SPELL, SPELL_SECONDS),
    )
    if not grant.full:
        return signals
    yield Publish(Alarm(cause=Origin(), name="case_flood"))
    return [each for each in signals if each not in _PAGING] if state.case else [Signal.WORRY]
