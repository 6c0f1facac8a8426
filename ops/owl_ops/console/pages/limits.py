"""Limits, budgets and blocks, changed live."""

from aiohttp import web

from owl_core.store import Transaction
from owl_ops.console.request import Visit, label, redirect, say
from owl_safety import audit
from owl_safety.limits.live import NAMES, BadLimit, LiveLimits, Scope

NUMBERS = tuple(name for name in NAMES if name != "blocked")
MAX_ENTRIES_SHOWN = 30


def _live(visit: Visit) -> LiveLimits:
    return LiveLimits(visit.store, visit.settings.default_limits)


async def show(visit: Visit, problem: str = "") -> web.Response:
    live = _live(visit)
    changed = await live.overrides()
    return visit.page(
        "limits",
        problem=problem,
        names=NUMBERS,
        values=dict(await live.for_everyone()),
        defaults=dict(live.defaults),
        changed=[each.name for each in changed if each.scope == Scope()],
        scoped=[each for each in changed if each.scope != Scope() or each.name not in NUMBERS],
        entries=await audit.entries(visit.store, "limit.", MAX_ENTRIES_SHOWN),
    )


async def save(visit: Visit) -> web.Response:
    """Only what was edited, so that an old page cannot undo a colleague's change. All of it or none."""
    edited = [name for name in NUMBERS if visit.typed(name) != visit.typed(f"was_{name}")]

    async def work(tx: Transaction) -> None:
        for name in edited:
            await _change(visit, tx, Scope(), name, visit.typed(name))

    try:
        await visit.transact(work)
    except BadLimit as bad:
        return await show(visit, str(bad))
    return redirect("/limits", "limits" if edited else "nothing")


async def set_scoped(visit: Visit) -> web.Response:
    name, number = visit.typed("name"), visit.typed("number")
    whom = {"group" if visit.typed("whom") == "group" else "person": number}
    try:
        scope = await Scope.of(visit.console.runtime.identities, **whom)
    except BadLimit:
        scope = Scope()
    if scope == Scope():  # An empty number must not come to mean everyone.
        return await show(visit, say("bad_number"))
    value = "true" if name == "blocked" else visit.typed("value")
    try:
        await visit.transact(lambda tx: _change(visit, tx, scope, name, value))
    except BadLimit as bad:
        return await show(visit, str(bad))
    return redirect("/limits", "limits")


async def reset(visit: Visit) -> web.Response:
    live, wanted = _live(visit), visit.typed("override")
    found = [each for each in await live.overrides() if f"{each.scope.id} {each.name}" == wanted]
    if found:
        await visit.transact(lambda tx: live.reset(tx, visit.by, found[0].scope, found[0].name))
    return redirect("/limits", "limits" if found else "nothing")


async def _change(visit: Visit, tx: Transaction, scope: Scope, name: str, value: str) -> None:
    try:
        await _live(visit).change(tx, visit.by, scope, name, value)
    except BadLimit:
        line = "bad_amount" if name.endswith("_cny") else "bad_count"
        raise BadLimit(say(line, name=label("limit", name))) from None
