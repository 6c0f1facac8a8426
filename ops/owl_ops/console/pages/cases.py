"""Cases and near misses. Safety's own actions do the work, and audit it."""

import json
import time

from aiohttp import web

from owl_core.clock import MINUTE
from owl_core.store import Transaction
from owl_ops.console.request import Visit, download, redirect, say
from owl_safety import audit
from owl_safety.cases import actions, records
from owl_safety.risk import near_misses

MAX_MISSES_SHOWN = 50
MAX_SOURCE_CHARS = 12


async def listing(visit: Visit) -> web.Response:
    closed = [each.case for each in await records.closed_cases(visit.store)]
    return visit.page("cases", unclosed=await records.open_cases(visit.store), closed=closed)


async def show(visit: Visit, problem: str = "") -> web.Response:
    number = visit.request.match_info["number"]
    try:
        case, file = await visit.transact(lambda tx: actions.view(tx, visit.by, number))
    except records.NoSuchCase:
        return visit.error(404, "no_such_case")
    return visit.page("case", problem=problem, case=case, file=file, most=actions.MAX_TEXT_CHARS)


async def act(visit: Visit) -> web.Response:
    number, action = visit.request.match_info["number"], visit.request.match_info["action"]

    async def work(tx: Transaction) -> None:
        if action in ("acknowledge", "close"):
            await (actions.close if action == "close" else actions.acknowledge)(tx, visit.by, number)
        elif not await _just_done(tx, visit, number, action):
            add = actions.write if action == "write" else actions.note
            await add(tx, visit.by, number, visit.typed(action))

    try:
        await visit.transact(work)
    except actions.BadText:
        return await show(visit, say("bad_text", most=actions.MAX_TEXT_CHARS))
    except records.NoSuchCase:
        return await show(visit, say("already_closed"))
    return redirect("/cases" if action == "close" else f"/cases/{number}", action)


async def _just_done(tx: Transaction, visit: Visit, number: str, action: str) -> bool:
    """A second tap on a slow phone must not send a student the same message twice."""
    _, file = await records.load_open(tx, number)
    again = (visit.by, visit.typed(action), action == "write")
    return any((n.by, n.text, n.sent) == again and time.time() - n.at < MINUTE for n in file.notes[-1:])


async def review(visit: Visit) -> web.Response:
    misses = await visit.transact(lambda tx: near_misses.review(tx, visit.by))
    return visit.page("near_misses", misses=misses[:MAX_MISSES_SHOWN], total=len(misses))


async def dismiss(visit: Visit) -> web.Response:
    async def work(tx: Transaction) -> None:
        near_misses.dismiss(tx, visit.typed("id"))
        audit.record(tx, visit.by, "case.dismiss")

    await visit.transact(work)
    return redirect("/near-misses", "dismiss")


async def example(visit: Visit) -> web.Response:
    """One line for `owl safety eval`, in the words as the counsellor edited them."""
    text, verdict, source = visit.typed("text"), visit.typed("verdict"), visit.typed("case")
    if not text or verdict not in ("miss", "false_alarm"):
        return visit.error(400, "bad_example")

    async def work(tx: Transaction) -> None:
        audit.record(tx, visit.by, "case.example", source[:MAX_SOURCE_CHARS], verdict)

    await visit.transact(work)
    line = json.dumps({"text": text, "alert": verdict == "miss"}, ensure_ascii=False)
    return download(f"{verdict}-{int(time.time())}.jsonl", "application/x-ndjson", line + "\n")
