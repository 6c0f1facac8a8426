"""Many cases at once. Staff are told of any flood, and one from the web must not bury the real pages."""

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.levels import Kind
from owl_core.store.rate_limits import Window
from owl_safety.cases.case import Case, Listed
from owl_safety.cases.decide import decide
from owl_safety.cases.events import Alarmed
from owl_safety.context import Context
from owl_safety.effects import Publish, Steps

SPELL_SECONDS = 10 * MINUTE
PAGES_A_SPELL, PAGES_A_DAY, ALL_PAGES_A_SPELL = 5, 30, 20
"""From one network address, and from all of them."""
FLOOD_CASES = 20


def count_new_case(context: Context) -> Steps[None]:
    """Each is still paged. The alarm tells staff what the pages cannot: that they need more hands."""
    window = Window("new_cases", "all", FLOOD_CASES - 1, SPELL_SECONDS)
    if context.cause.capabilities.verifies_accounts and (yield from context.claim(window)).full:
        yield Publish(Alarm(cause=Origin(), name="flood", facts={"count": str(FLOOD_CASES)}))


def is_one_too_many(case: Case, event: Alarmed, source: str, context: Context) -> Steps[bool]:
    """Whether the case's first page would pass the allowance. Then one alarm speaks for all such cases."""
    if not (source and isinstance(case.phase, Listed)):
        return False
    if isinstance(decide(case, event, context)[0].phase, Listed):
        return False
    # Each has its own allowance, so that calls for help cannot use up that of a life in danger.
    kind = event.finding.kind
    name = f"pages_{'imminent' if kind is Kind.IMMINENT else 'alarm' if kind.level.is_crisis else 'asked'}"
    grant = yield from context.claim(
        Window(name, source, PAGES_A_SPELL, SPELL_SECONDS),
        Window(name, f"{source}:day", PAGES_A_DAY, DAY),
        Window(name, "all", ALL_PAGES_A_SPELL, SPELL_SECONDS),
    )
    if grant.full:
        yield Publish(Alarm(cause=Origin(), name="case_flood"))
    return bool(grant.full)
