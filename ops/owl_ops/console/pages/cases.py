"""Cases and near misses. Safety's own actions do the work, and audit it."""

import json
import time

from aiohttp import web

from owl_core.clock import MINUTE
from owl_core.store import Transaction
from owl_ops.console.request import PageRequest, download, redirect, say
from owl_safety.admin import actions, audit, near_misses, records

MAX_MISSES_SHOWN = 50
MAX_SOURCE_CHARS = 12


async def listing(request: PageRequest) -> web.Response:
    closed = [each.case for each in await records.closed_cases(request.store)]
    return request.page("cases", unclosed=await records.open_cases(request.store), closed=closed)


async def show(request: PageRequest, problem: str = "") -> web.Response:
    number = request.http.match_info["number"]
    try:
        case, file = await request.transact(
            lambda tx: actions.CaseActions(tx, request.settings.safety, request.by, number).view()
        )
    except records.NoSuchCase:
        return request.error(404, "no_such_case")
    return request.page("case", problem=problem, case=case, file=file, most=actions.MAX_TEXT_CHARS)


async def act(request: PageRequest) -> web.Response:
    number, action = request.http.match_info["number"], request.http.match_info["action"]

    async def work(tx: Transaction) -> None:
        case = actions.CaseActions(tx, request.settings.safety, request.by, number)
        if action in ("acknowledge", "close"):
            await (case.close() if action == "close" else case.take())
        elif not await _just_done(tx, request, number, action):
            await (case.write if action == "write" else case.note)(request.typed(action))

    try:
        await request.transact(work)
    except actions.BadText:
        return await show(request, say("bad_text", most=actions.MAX_TEXT_CHARS))
    except records.NoSuchCase:
        return await show(request, say("already_closed"))
    return redirect("/cases" if action == "close" else f"/cases/{number}", action)


async def _just_done(tx: Transaction, request: PageRequest, number: str, action: str) -> bool:
    """A second tap on a slow phone must not send a student the same message twice."""
    _, file = await records.load_open(tx, number)
    again = (request.by, request.typed(action), action == "write")
    return any((n.by, n.text, n.sent) == again and time.time() - n.at < MINUTE for n in file.notes[-1:])


async def review(request: PageRequest) -> web.Response:
    misses = await request.transact(lambda tx: near_misses.review(tx, request.by))
    return request.page("near_misses", misses=misses[:MAX_MISSES_SHOWN], total=len(misses))


async def dismiss(request: PageRequest) -> web.Response:
    async def work(tx: Transaction) -> None:
        near_misses.dismiss(tx, request.typed("id"))
        audit.record(tx, request.by, "case.dismiss")

    await request.transact(work)
    return redirect("/near-misses", "dismiss")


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
