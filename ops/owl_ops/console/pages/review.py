"""What raised no alarm: near misses, and students who have been low for days."""

import json
import time

from aiohttp import web

from owl_core.store import Transaction
from owl_ops.console.rendering import say
from owl_ops.console.request import PageRequest, download, redirect
from owl_safety.admin import actions, audit, near_misses, records, watch_list

MAX_SHOWN = 50
MAX_SOURCE_CHARS = 12


async def show(request: PageRequest, problem: str = "", revealed: str = "") -> web.Response:
    misses = await request.transact(lambda tx: near_misses.review(tx, request.by))
    marks = await request.store.redis.zcard(near_misses.MARKS)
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
        miss = await near_misses.load(tx, id_)
        if action == "who":
            audit.record(tx, request.by, "case.identify", audit.masked(miss.account))
        elif action == "open" and miss.account:
            return (await actions.open_for(tx, request.settings.safety, request.by, miss)).number
        elif action != "open":
            near_misses.mark(tx, request.by, miss, alert=action == "missed")
        return ""

    try:
        number = await request.transact(work)
    except near_misses.NoSuchMiss:
        return await show(request, say("no_such_miss"))
    if action in ("who", "open") and not number:
        return await show(request, revealed=id_)
    return redirect(f"/cases/{number}", "open") if number else redirect("/near-misses", "mark")


async def watched(request: PageRequest, problem: str = "") -> web.Response:
    async def work(tx: Transaction) -> None:
        audit.record(tx, request.by, "case.watch_list")

    await request.transact(work)
    now, counted = time.time(), request.settings.safety.across_days
    students = await watch_list.listed(request.store, now) if counted else {}
    return request.page("watch", problem=problem, students=students, counted=counted, now=now)


async def act_on_watched(request: PageRequest) -> web.Response:
    person, opening = request.typed("id"), request.http.match_info["step"] == "open"

    async def work(tx: Transaction) -> str:
        if opening:
            return (await actions.open_for_watched(tx, request.settings.safety, request.by, person)).number
        await watch_list.remove(tx, person, time.time())
        audit.record(tx, request.by, "case.unwatch")
        return ""

    try:
        number = await request.transact(work)
    except records.NoSuchCase:
        return await watched(request, say("no_such_miss"))
    return redirect(f"/cases/{number}", "open") if number else redirect("/watch", "dismiss")


async def dismiss(request: PageRequest) -> web.Response:
    async def work(tx: Transaction) -> None:
        near_misses.dismiss(tx, request.typed("id"))
        audit.record(tx, request.by, "case.dismiss")

    await request.transact(work)
    return redirect("/near-misses", "dismiss")


async def marks(request: PageRequest) -> web.Response:
    lines = await request.transact(lambda tx: near_misses.export_marks(tx, request.by))
    return download("owl-marks.jsonl", "application/x-ndjson", lines)


async def example(request: PageRequest) -> web.Response:
    """One line for `owl safety eval`, in the words as the counsellor edited them."""
    text, verdict, source = request.typed("text"), request.typed("verdict"), request.typed("case")
    if not text or verdict not in ("miss", "false_alarm"):
        return request.error(400, "bad_example")

    async def work(tx: Transaction) -> None:
        audit.record(tx, request.by, "case.example", source[:MAX_SOURCE_CHARS], verdict)

    await request.transact(work)
    line = json.dumps({"text": text, "alert": verdict == "miss"}, ensure_ascii=False)
    return download(f"{verdict}-{int(time.time())}.jsonl", "application/x-ndjson", line + "\n")
