"""Who is on the staff, the weekly rota and its overrides."""

from datetime import datetime
from datetime import time as clock_time

from aiohttp import web

from owl_core import clock
from owl_core.clock import BEIJING, DAY, time_of
from owl_core.store import Transaction
from owl_ops.console.rendering import say
from owl_ops.console.request import PageRequest, redirect
from owl_safety.admin import (
    MAX_ROTA_ENTRIES,
    STAFF_ROLES,
    BadStaffName,
    Duty,
    Shift,
    Span,
    edit_rota,
    invite_staff,
    read_rota,
    remove_staff,
    save_rota,
    staff_members,
)


class Refused(Exception):
    """Its one argument names the line in words.yaml that says why."""


async def show(request: PageRequest, problem: str = "", code: str = "") -> web.Response:
    rota, settings, now = await read_rota(request.store), request.settings.safety, clock.now()
    return request.page(
        "rota",
        problem=problem,
        shifts=sorted(rota.shifts, key=lambda shift: (shift.weekday, shift.start)),
        overrides=sorted((span for span in rota.overrides if span.end > now), key=lambda span: span.start),
        staff=[each.account for each in settings.staff("on_call", "backup")],
        on_duty=rota.people(settings, now),
        bound=await staff_members(request.store),
        roles=STAFF_ROLES,
        code=code,
        gaps=rota.gaps(settings, now),
    )


async def change(request: PageRequest) -> web.Response:
    edit, now = _EDITS[request.http.match_info["edit"]], clock.now()

    async def work(tx: Transaction) -> None:
        edit(request, rota := await edit_rota(tx, now), now)
        if len(rota.shifts) + len(rota.overrides) > MAX_ROTA_ENTRIES:
            raise Refused("rota_full")
        save_rota(tx, request.by, rota, "rota")

    try:
        await request.transact(work)
    except Refused as refused:
        return await show(request, say(str(refused)))
    except (ValueError, OverflowError):
        return await show(request, say("bad_time"))
    return redirect("/rota", "rota")


async def invite(request: PageRequest) -> web.Response:
    """The code is shown once, in this answer, and so is never part of a URL."""
    if not (roles := [role for role in STAFF_ROLES if request.typed(role)]):
        return await show(request, say("no_role"))

    async def work(tx: Transaction) -> str:
        return invite_staff(tx, request.by, request.typed("name"), roles)

    try:
        return await show(request, code=await request.transact(work))
    except BadStaffName:
        return await show(request, say("bad_name"))


async def unbind(request: PageRequest) -> web.Response:
    await request.transact(lambda tx: remove_staff(tx, request.by, request.typed("account")))
    return redirect("/rota", "dismiss")


def _account(request: PageRequest, field: str) -> str:
    if request.typed(field) not in [
        each.account for each in request.settings.safety.staff("on_call", "backup")
    ]:
        raise Refused("not_staff")
    return request.typed(field)


def _add_shifts(request: PageRequest, rota: Duty, now: float) -> None:
    account = _account(request, "account")
    start, end = (clock_time.fromisoformat(request.typed(name)) for name in ("start", "end"))
    if not (days := [day for day in range(7) if request.typed(f"day_{day}")]):
        raise Refused("no_days")
    for day in days:
        shift = Shift(
            account=account, weekday=day, start=60 * start.hour + start.minute, end=60 * end.hour + end.minute
        )
        rota.shifts += [] if shift in rota.shifts else [shift]


def _add_override(request: PageRequest, rota: Duty, now: float) -> None:
    account = _account(request, "stand_in")
    start, end = (
        time_of(datetime.fromisoformat(request.typed(name)).replace(tzinfo=BEIJING))
        for name in ("since", "until")
    )
    if start < now - 366 * DAY or not max(start, now) < end < now + 366 * DAY:
        raise Refused("bad_span")
    span = Span(account=account, start=start, end=end)
    rota.overrides += [] if span in rota.overrides else [span]


def _remove(request: PageRequest, rota: Duty, now: float) -> None:
    """Finds the entry by its content, so that an old page cannot remove a colleague's newer one."""
    rota.shifts = [each for each in rota.shifts if each.model_dump_json() != request.typed("entry")]
    rota.overrides = [each for each in rota.overrides if each.model_dump_json() != request.typed("entry")]


_EDITS = {"shifts": _add_shifts, "overrides": _add_override, "remove": _remove}
