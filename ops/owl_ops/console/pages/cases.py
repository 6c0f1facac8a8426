"""The list of cases, and one case. Safety's own actions do the work, and audit it."""

import hashlib
import time
from datetime import date
from functools import partial

from aiohttp import web

from owl_core.clock import MINUTE, beijing_date
from owl_core.contracts.channels import BadAccount
from owl_core.store import Transaction
from owl_ops.cases import search
from owl_ops.console.rendering import say
from owl_ops.console.request import PageRequest, redirect
from owl_ops.privacy.rights import identify
from owl_safety.admin import (
    Case,
    CaseFile,
    CaseOutcome,
    actions,
    audit,
    history,
    records,
    roster,
    staff_name,
    timeline,
)

MAX_OPEN_SHOWN, MAX_CLOSED_SHOWN = 100, 30
MAX_QUERY_CHARS = 60


async def listing(request: PageRequest) -> web.Response:
    store, query = request.store, request.http.query.get("q", "").strip()[:MAX_QUERY_CHARS]
    unclosed = await search.matching(store, await records.open_cases(store), query)
    closed = await search.closed(store, query, MAX_CLOSED_SHOWN)
    try:
        past = await history.read(store, (await identify(store, query))[1], time.time())
    except BadAccount:
        past = []
    return request.page(
        "cases",
        query=query,
        unclosed=unclosed[:MAX_OPEN_SHOWN],
        total=len(unclosed),
        closed=closed,
        cut=len(closed) == MAX_CLOSED_SHOWN,
        past=[each for each in past if each.number not in {case.number for case in closed}],
    )


async def waiting(request: PageRequest) -> web.Response:
    """For the count on every page."""
    return web.json_response(
        {"waiting": sum(case.needs_us for case in await records.open_cases(request.store))}
    )


def _actions(request: PageRequest, tx: Transaction) -> actions.CaseActions:
    return actions.CaseActions(tx, request.settings.safety, request.by, request.http.match_info["number"])


def _version(case: Case, file: CaseFile) -> str:
    """What the student wrote, then everything else."""
    parts = (file.model_dump_json(exclude={"notes"}), file.model_dump_json() + case.model_dump_json())
    return "-".join(hashlib.sha256(part.encode()).hexdigest()[:12] for part in parts)


async def show(
    request: PageRequest, problem: str = "", *, template: str = "case", new_since: float = 0
) -> web.Response:
    """A page that is left open asks again with its version. Only new words are a new view."""
    known = request.http.headers.get("X-Version", "")

    async def work(tx: Transaction) -> tuple[Case, CaseFile]:
        case, file = await _actions(request, tx).read()
        if _version(case, file).partition("-")[0] != known.partition("-")[0]:
            audit.record(tx, request.by, "case.view" if template == "case" else "case.print", case.number)
        return case, file

    try:
        case, file = await request.transact(work)
    except records.NoSuchCase:
        return request.error(404, "no_such_case")
    if known == _version(case, file):
        return web.Response(status=204)
    now, [student] = time.time(), await roster.find(request.store, [case.account])
    readable = {each.number for each, _ in await records.files_of(request.store, case.person)}
    return request.page(
        template,
        problem=problem,
        case=case,
        entries=timeline(case, file),
        has_words=bool(file.triggers or file.lines),
        version=_version(case, file),
        student=student,
        nickname=file.nickname,
        earlier=[
            past for past in await history.read(request.store, case.person, now) if past.number != case.number
        ],
        readable=readable,
        new_since=new_since,
        seen=max(case.updated, file.last_heard()),
        outcomes=list(CaseOutcome),
        most=actions.MAX_TEXT_CHARS,
        relay_wait=request.settings.safety.relay_wait_seconds,
        today=beijing_date(now),
    )


async def record(request: PageRequest) -> web.Response:
    return await show(request, template="record")


async def act(request: PageRequest) -> web.Response:
    action = request.http.match_info["action"]

    try:
        case = await request.transact(partial(_do, request, action))
    except actions.BadText:
        return await show(request, say("bad_text", most=actions.MAX_TEXT_CHARS))
    except actions.BadDate:
        return await show(request, say("bad_reminder"))
    except actions.HeldByAnother as held:
        return await show(request, say("held", name=staff_name(request.settings.safety, held.holder)))
    except actions.Changed as changed:
        return await show(request, say("changed"), new_since=changed.since)
    except actions.AlreadyOpen as other:
        return redirect(f"/cases/{other.number}", "already_open")
    except records.NoSuchCase:
        return await show(request, say("already_closed"))
    if action == "close" and case and not await _is_kept(request, case):
        return redirect("/cases", "close_forgotten")
    number = case.number if case else request.http.match_info["number"]
    return redirect(f"/cases/{number}", action, anchor="reply" if action in ("write", "note") else "")


async def _do(request: PageRequest, action: str, tx: Transaction) -> Case | None:
    case = _actions(request, tx)
    match action:
        case "acknowledge" | "take-over":
            return await case.take(over=action == "take-over")
        case "hand-back":
            return await case.hand_back()
        case "reopen":
            return await case.reopen()
        case "close":
            return await _close(request, case)
    if await _just_done(tx, request, case.number, action):
        return None
    return await (case.write if action == "write" else case.note)(request.typed(action))


async def _close(request: PageRequest, case: actions.CaseActions) -> Case:
    try:
        remind_on = date.fromisoformat(typed) if (typed := request.typed("remind_on")) else None
    except ValueError:
        raise actions.BadDate from None
    try:
        seen = float(request.typed("seen") or "inf")
    except ValueError:
        seen = 0
    outcomes = [each for each in CaseOutcome if request.typed(f"outcome_{each}")]
    return await case.close(outcomes, request.typed("summary"), remind_on=remind_on, seen=seen)


async def _is_kept(request: PageRequest, case: Case) -> bool:
    return await request.store.read(records.closed_key(case.person, case.number)) is not None


async def _just_done(tx: Transaction, request: PageRequest, number: str, action: str) -> bool:
    """A second tap on a slow phone must not send a student the same message twice."""
    _, file = await records.load_open(tx, number)
    again = (request.by, request.typed(action), action == "write")
    return any(
        (note.by, note.text, note.sent) == again
        and note.delivery not in ("failed", "unconfirmed")
        and time.time() - note.at < MINUTE
        and not any(line.at > note.at for line in file.lines)
        for note in file.notes[-1:]
    )


async def name(request: PageRequest) -> web.Response:
    async def work(tx: Transaction) -> None:
        case, _ = await _actions(request, tx).read()
        [known] = await roster.find(tx.store, [case.account])
        typed = {"name": request.typed("student"), "class_name": request.typed("class_name")}
        roster.name(tx, request.by, case.account, (known or roster.Student(""))._replace(**typed))

    try:
        await request.transact(work)
    except records.NoSuchCase:
        return request.error(404, "no_such_case")
    except roster.BadName:
        return await show(request, say("bad_student"))
    return redirect(f"/cases/{request.http.match_info['number']}", "follow_up")


async def end_follow_up(request: PageRequest) -> web.Response:
    person, _, number = request.typed("id").partition(".")

    async def work(tx: Transaction) -> None:
        if await history.find(tx.store, person, number):
            history.end_follow_up(tx, person, number)
            audit.record(tx, request.by, "case.follow_up", number)

    await request.transact(work)
    return redirect("/", "follow_up")
