"""Whether anyone can be woken: the phones that ring, and what is wrong with each."""

from collections.abc import AsyncIterator

from owl_core.store import Store
from owl_ops.health.finding import Finding
from owl_ops.language import tr, translatable
from owl_safety.admin import SHARED_PHONES, check_phones, same_person, staff_name
from owl_safety.settings import SafetySettings

SUBJECT = translatable("ringing")
HOW = translatable(
    "Have each teacher add a phone on the console's 响铃 page, or run `owl phones add`, "
    "or set OWL_SAFETY__RING. docs/ringing.md has the steps."
)


async def examine_phones(safety: SafetySettings, store: Store | None) -> AsyncIterator[Finding]:
    """It rings nobody."""
    if not (phones := await check_phones(store, safety)):
        if store:
            why = tr("Nobody can be woken: no phone is set to ring, and a silent phone never shows a page.")
            yield Finding("fail", SUBJECT, f"{why} {tr(HOW)}")
        return
    for number, (phone, history) in enumerate(phones, 1):
        if phone.owner == SHARED_PHONES:
            name = tr("entry {number} of OWL_SAFETY__{setting}", number=number, setting="RING")
        else:
            name = staff_name(safety, phone.owner)
        name += f" ({phone.provider})"
        if history.problem:
            text = tr("{name} does not ring: {why}.", name=name, why=history.problem)
            yield Finding("fail", SUBJECT, f"{text} {tr('Mend it, then run `owl phones test`.')}")
        elif not history.tested_at:
            yield Finding("warn", SUBJECT, tr("{name} was never tested. Run `owl phones test`.", name=name))
    if not (working := [each.phone for each in phones if not each.history.problem]):
        yield Finding("fail", SUBJECT, tr("Nobody can be woken, because no phone works."))
        return
    yield Finding("ok", SUBJECT, tr("phones that can ring: {count}", count=len(working)))
    if asleep := [
        staff_name(safety, each.signature)
        for each in safety.staff("on_call", "backup")
        if not any(same_person(safety, each.signature, phone.owner) for phone in working)
    ]:
        text = tr("No phone of their own rings for {names}.", names=", ".join(asleep))
        yield Finding("warn", SUBJECT, f"{text} {tr(HOW)}")
