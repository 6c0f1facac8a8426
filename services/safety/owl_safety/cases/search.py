"""Finding cases, open or closed, by anything but the student's words."""

from collections.abc import Sequence

from owl_core.store import Store
from owl_core.text import squeeze
from owl_safety.cases import roster
from owl_safety.cases.case import Case
from owl_safety.cases.store import closed_pages
from owl_safety.lines import staff_say


async def matching(store: Store, cases: Sequence[Case], query: str) -> list[Case]:
    """Each word must be in the number, account, kind, urgency or outcome, or the roster's name or class."""
    if not (words := [squeeze(word) for word in query.split()]):
        return list(cases)
    found = []
    for case, student in zip(cases, await roster.find(store, [case.account for case in cases]), strict=True):
        labels = (
            f"kind_{case.kind}",
            f"urgency_{case.urgency}",
            *(f"outcome_{each}" for each in case.outcomes),
        )
        facts = [
            case.number,
            case.account,
            *map(staff_say, labels),
            *map(squeeze, student[:2] if student else ()),
        ]
        text = " ".join(facts).replace("-", "")
        if all(word in text for word in words):
            found.append(case)
    return found


async def closed(store: Store, query: str, most: int) -> list[Case]:
    """Newest first."""
    found: list[Case] = []
    async for page in closed_pages(store):
        found += await matching(store, [each.case for each in page], query)
        if len(found) >= most:
            break
    return found[:most]
