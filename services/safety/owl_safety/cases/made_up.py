"""Cases for the demo. They go through `decide` as real ones do, but in the past, and nothing is sent."""

from collections.abc import Sequence
from dataclasses import replace

from owl_core.clock import MINUTE
from owl_core.contracts.levels import Kind
from owl_core.store import Transaction
from owl_safety.cases import events, store
from owl_safety.cases.case import Case, CaseOutcome
from owl_safety.cases.decide import decide
from owl_safety.effects import Situation
from owl_safety.receipts import TeacherReceipt
from owl_safety.settings import SafetySettings


async def make_up_case(
    tx: Transaction,
    settings: SafetySettings,
    account: str,
    kind: Kind,
    said: str,
    *,
    teacher: str = "",
    after: float = MINUTE,
    talk: tuple[str, str] = ("", ""),
    outcomes: Sequence[CaseOutcome] = (),
) -> Case:
    """It opens at the time of the transaction's cause. A `teacher` comes `after` that, and closes it."""
    began = tx.cause.at
    case = Case.begin(await store.unused_number(tx.store), tx.cause, account, began)
    story: list[tuple[float, events.CaseEvent]] = [
        (0, events.Alarmed(events.Evidence(kind, "classifier", said)))
    ]
    if teacher:
        story += [
            (after, events.Take(teacher)),
            (after + MINUTE, events.Write(teacher, talk[0], "demo")),
            (after + MINUTE, events.Reported(TeacherReceipt(case.number, "demo", teacher), "sent")),
            (after + 2 * MINUTE, events.Said("student", talk[1], began + after + 2 * MINUTE)),
            (after + 20 * MINUTE, events.Close(teacher, tuple(outcomes), sure=True)),
        ]
    # Someone is on call, so that the record shows a page. No timer is set, so none is repeated.
    at = Situation(tx.cause, account, began, settings.model_copy(update={"on_call": [account]}))
    for seconds, event in story:
        case, _ = decide(case, event, replace(at, now=began + seconds))
    if not teacher:
        case, _ = decide(case, events.Restored(), at)
    await store.save(tx, settings, None, case)
    return case
