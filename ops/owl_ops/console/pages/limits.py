"""Limits, budgets and blocks, changed live."""

from aiohttp import web

from owl_core.store import Transaction
from owl_ops.console.rendering import label, say
from owl_ops.console.request import PageRequest, redirect
from owl_safety.admin import NAMES, BadLimit, LiveLimits, Scope, audit_entries

NUMBERS = tuple(name for name in NAMES if name != "blocked")
MAX_ENTRIES_SHOWN = 30


def _live(request: PageRequest) -> LiveLimits:
    return LiveLimits(request.store, request.settings.default_limits)


async def show(request: PageRequest, problem: str = "") -> web.Response:
    live = _live(request)
    changed = await live.overrides()
    return request.page(
        "limits",
        problem=problem,
        names=NUMBERS,
        values=dict(await live.for_everyone()),
        defaults=dict(live.defaults),
        changed=[each.name for each in changed if each.scope == Scope()],
        scoped=[each for each in changed if each.scope != Scope() or each.name not in NUMBERS],
        entries=await audit_entries(request.store, "limit.", MAX_ENTRIES_SHOWN),
    )


async def save(request: PageRequest) -> web.Response:
    """Saves only the edited fields, all or none, so that an old page cannot undo a colleague's change."""
    edited = [name for name in NUMBERS if request.typed(name) != request.typed(f"was_{name}")]

    async def work(tx: Transaction) -> None:
        for name in edited:
            await _change(request, tx, Scope(), name, request.typed(name))

    try:
        await request.transact(work)
    except BadLimit as bad:
        return await show(request, str(bad))
    return redirect("/limits", "limits" if edited else "nothing")


async def set_scoped(request: PageRequest) -> web.Response:
    name, number = request.typed("name"), request.typed("number")
    whom = {"group" if request.typed("whom") == "group" else "person": number}
    try:
        scope = await Scope.of(request.console.runtime.identities, **whom)
    except BadLimit:
        scope = Scope()
    if scope == Scope():  # An empty number must not come to mean everyone.
        return await show(request, say("bad_number"))
    value = "true" if name == "blocked" else request.typed("value")
    try:
        await request.transact(lambda tx: _change(request, tx, scope, name, value))
    except BadLimit as bad:
        return await show(request, str(bad))
    return redirect("/limits", "limits")


async def reset(request: PageRequest) -> web.Response:
    live, wanted = _live(request), request.typed("override")
    found = [each for each in await live.overrides() if f"{each.scope.id} {each.name}" == wanted]
    if found:
        await request.transact(lambda tx: live.reset(tx, request.by, found[0].scope, found[0].name))
    return redirect("/limits", "limits" if found else "nothing")


async def _change(request: PageRequest, tx: Transaction, scope: Scope, name: str, value: str) -> None:
    try:
        await _live(request).change(tx, request.by, scope, name, value)
    except BadLimit:
        line = "bad_amount" if name.endswith("_cny") else "bad_count"
        raise BadLimit(say(line, name=label("limit", name))) from None
