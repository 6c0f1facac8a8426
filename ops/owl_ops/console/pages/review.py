"""What raised no alarm: near misses, and students who have been low for days."""

import json
from dataclasses import replace

from aiohttp import web

from owl_core import clock
from owl_core.contracts.events import Origin
from owl_core.store import Transaction
from owl_ops.console.rendering import say
from owl_ops.console.request import PageRequest, download, redirect
from owl_safety.admin import (
    Evidence,
    NoSuchCase,
    NoSuchMiss,
    audit,
    count_marks,
    dismiss_near_miss,
    export_marks,
    load_near_miss,
    mark_near_miss,
    masked,
    review_near_misses,
    unwatch,
    watched_students,
)

MAX_SHOWN = 50
MAX_SOURCE_CHARS = 12


async def show(request: PageRequest, problem: str = "", revealed: str = "") -> web.Response:
    misses = await request.transact(lambda tx: review_near_misses(tx, request.by))
    marks = await count_marks(request.store)
    return request.page(
        "near_misses",
        problem=problem,
        misses=misses[:MAX_SHOWN],
        total=len(misses),
        marks=marks,
        revealed=revealed,
    )


async def act(request: PageRequest) -> web.Response:
    action, id_ = request.http.match_info["verdict"], request.typed("id")

    async def work(tx: Transaction) -> str:
        miss = await load_near_miss(tx, id_)
        if action == "who":
            audit(tx, request.by, "case.identify", masked(miss.account))
        elif action == "open" and miss.account:
            dismiss_near_miss(tx, miss.id)
            finding = Evidence(miss.kind, "review", miss.text)
            return (
                await replace(request.desk, tx=tx).open_for(miss.cause, miss.account, miss.at, finding)
            ).number
        elif action != "open":
            mark_near_miss(tx, request.by, miss, alert=action == "missed")
        return ""

    try:
        number = await request.transact(work)
    except NoSuchMiss:
        return await show(request, say("no_such_miss"))
    if action in ("who", "open") and not number:
        return await show(request, revealed=id_)
    return redirect(f"/cases/{number}", "open") if number else redirect("/near-misses", "mark")


async def watched(request: PageRequest, problem: str = "") -> web.Response:
    await request.desk.audit("case.watch_list")
    now, counted = clock.now(), request.settings.safety.across_days
    students = await watched_students(request.store, now) if counted else {}
    return request.page("watch", problem=problem, students=students, counted=counted, now=now)


async def act_on_watched(request: PageRequest) -> web.Response:
    person, opening = request.typed("id"), request.http.match_info["step"] == "open"

    async def work(tx: Transaction) -> str:
        trend = await unwatch(tx, person, clock.now())
        if not opening:
            audit(tx, request.by, "case.unwatch")
            return ""
        if not (trend and trend.account):
            raise NoSuchCase
        cause = Origin(channel=trend.channel, person=person)
        return (await replace(request.desk, tx=tx).open_for(cause, trend.account)).number

    try:
        number = await request.transact(work)
    except NoSuchCase:
        return await watched(request, say("no_such_miss"))
    return redirect(f"/cases/{number}", "open") if number else redirect("/watch", "dismiss")


async def dismiss(request: PageRequest) -> web.Response:
    async def work(tx: Transaction) -> None:
        dismiss_near_miss(tx, request.typed("id"))
        audit(tx, request.by, "case.dismiss")

    await request.transact(work)
    return redirect("/near-misses", "dismiss")


async def marks(request: PageRequest) -> web.Response:
    lines = await request.transact(lambda tx: export_marks(tx, request.by))
    return download("owl-marks.jsonl", "application/x-ndjson", lines)


async def example(request: PageRequest) -> web.Response:
    """One line for `owl safety eval`, in the words as the counsellor edited them."""
    text, verdict, source = request.typed("text"), request.typed("verdict"), request.typed("case")
    if not text or verdict not in ("miss", "false_alarm"):
        return request.error(400, "bad_example")
    await request.desk.audit("case.example", source[:MAX_SOURCE_CHARS], verdict)
    line = json.dumps({"text": text, "alert": verdict == "miss"}, ensure_ascii=False)
    return download(f"{verdict}-{int(clock.now())}.jsonl", "application/x-ndjson", line + "\n")
