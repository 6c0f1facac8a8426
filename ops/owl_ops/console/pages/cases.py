"""The list of cases, and one case. Safety's desk does the work, and audits it."""

import hashlib
from datetime import date

from aiohttp import web

from owl_core import clock
from owl_core.clock import beijing_date
from owl_core.contracts.channels import BadAccount
from owl_core.contracts.events import new_id
from owl_ops.console.rendering import say
from owl_ops.console.request import PageRequest, redirect
from owl_ops.privacy.rights import identify
from owl_safety.admin import (
    MAX_TEXT_CHARS,
    BadDate,
    BadStudentName,
    BadText,
    Case,
    CaseOutcome,
    Guardian,
    HeldByAnother,
    IsOpen,
    NoSuchCase,
    Unfinished,
    staff_name,
    staff_say,
)

MAX_OPEN_SHOWN, MAX_CLOSED_SHOWN = 100, 30
MAX_QUERY_CHARS = 60


async def listing(request: PageRequest) -> web.Response:
    desk, query = request.desk, request.http.query.get("q", "").strip()[:MAX_QUERY_CHARS]
    unclosed, closed = await desk.open_cases(query), await desk.closed_cases(query, MAX_CLOSED_SHOWN)
    try:
        past = await desk.past_cases((await identify(request.store, query))[1])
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
    """For the count on every page, and for what it sounds, the most pressing first."""
    cases = await request.desk.open_cases()
    alarms = [alarm for case in cases if (alarm := _alarm(case, request.by))]
    return web.json_response(
        {
            "waiting": sum(case.needs_us for case in cases),
            "alarms": sorted(alarms, key=lambda alarm: alarm["kind"] != "now")[:MAX_OPEN_SHOWN],
        }
    )


def _alarm(case: Case, teacher: str) -> dict[str, str] | None:
    """A page that has been silenced sounds again when the key changes: with each ring, or a new message."""
    mine = case.holder == teacher
    if case.ringing and (not case.holder or case.awaiting_since):
        kind, news = (
            "now",
            f"{case.awaiting_since}-{sum(each.what == 'rang' or each.skipped for each in case.log)}",
        )
    elif (mine and (case.awaiting_since or case.waiting_since)) or (case.state == "open" and case.asked):
        kind, news = "waiting", f"{case.awaiting_since}-{case.heard if mine else case.asked_at}"
    else:
        return None
    return {"number": case.number, "kind": kind, "key": f"{case.number}-{kind}-{news}"}


def _version(case: Case) -> str:
    """How many messages the student has written, then everything else."""
    whole = case.model_dump_json() + case.file.model_dump_json()
    return f"{case.heard}-{hashlib.sha256(whole.encode()).hexdigest()[:12]}"


async def show(
    request: PageRequest, problem: str = "", *, template: str = "case", unfinished: Unfinished | None = None
) -> web.Response:
    """A page that is left open asks again with its version. Only new words count as a new view."""
    known = request.http.headers.get("X-Version", "")
    try:
        view = await request.desk.view(request.http.match_info["number"])
    except NoSuchCase:
        return request.error(404, "no_such_case")
    version = _version(view.case)
    if known == version:
        return web.Response(status=204)
    if known.partition("-")[0] != version.partition("-")[0]:
        await request.desk.audit("case.view" if template == "case" else "case.print", view.case.number)
    return request.page(
        template,
        problem=problem,
        **view._asdict(),
        version=version,
        form=new_id(),
        unfinished=unfinished,
        outcomes=list(CaseOutcome),
        guardian_answers=list(Guardian),
        most=MAX_TEXT_CHARS,
        relay_wait=request.settings.safety.relay_wait_seconds,
        today=beijing_date(clock.now()),
    )


async def record(request: PageRequest) -> web.Response:
    return await show(request, template="record")


async def act(request: PageRequest) -> web.Response:
    number, action = request.http.match_info["number"], request.http.match_info["action"]
    safety = request.settings.safety
    if action == "guardian" and request.typed("guardian") not in list(Guardian):
        return await show(request, say("no_guardian_answer"))
    if (
        action == "guardian"
        and request.typed("guardian") == Guardian.OTHER
        and not request.typed("reason").strip()
    ):
        return await show(request, say("no_guardian_reason"))
    try:
        await _do(request, number, action)
    except BadText:
        return await show(request, say("bad_text", most=MAX_TEXT_CHARS))
    except BadDate:
        return await show(request, say("bad_reminder"))
    except BadStudentName:
        return await show(request, say("bad_student"))
    except HeldByAnother as held:
        return await show(request, say("held", name=staff_name(safety, held.holder)))
    except Unfinished as why:
        talking = say("close_talking", name=staff_name(safety, why.talker)) if why.talker else ""
        unseen = "" if why.unseen_after is None else say("close_unseen")
        unreached = say("close_unreached") if why.unreached else ""
        told = say("close_guardian", answer=staff_say(f"guardian_{why.guardian}")) if why.guardian else ""
        return await show(
            request, say("close_again", why=talking + unseen + unreached + told), unfinished=why
        )
    except IsOpen as other:
        return redirect(f"/cases/{other.number}", "already_open")
    except NoSuchCase:
        return await show(request, say("already_closed"))
    if action == "close" and not await request.desk.is_kept(number):
        return redirect("/cases", "close_forgotten")
    return redirect(f"/cases/{number}", action, anchor="reply" if action in ("write", "note") else "")


async def _do(request: PageRequest, number: str, action: str) -> None:
    desk, typed = request.desk, request.typed
    match action:
        case "acknowledge" | "take-over":
            await desk.take(number, over=action == "take-over")
        case "reached":
            await desk.reached(number)
        case "guardian":
            await desk.guardian(number, Guardian(typed("guardian")), typed("reason"))
        case "write":
            await desk.write(number, typed("write"), form=typed("form"))
        case "note":
            await desk.note(number, typed("note"), form=typed("form"))
        case "hand-back":
            await desk.hand_back(number)
        case "close":
            await _close(request, number)
        case "reopen":
            await desk.reopen(number)
        case "remind":
            await desk.remind_on(number, _day(typed("remind_on")))
        case "followed-up":
            await desk.followed_up(number)
        case "name":
            await desk.name_student(number, typed("student"), typed("class_name"))


async def _close(request: PageRequest, number: str) -> None:
    typed = request.typed
    await request.desk.close(
        number,
        [each for each in CaseOutcome if typed(f"outcome_{each}")],
        typed("summary"),
        remind_on=_day(typed("remind_on")) if typed("remind_on") else None,
        seen=int(typed("seen")) if typed("seen").isdecimal() and len(typed("seen")) < 10 else None,
        despite=typed("despite"),
    )


def _day(typed: str) -> date:
    try:
        return date.fromisoformat(typed)
    except ValueError:
        raise BadDate from None


async def follow_up(request: PageRequest) -> web.Response:
    """From 今天, which also lists follow-ups for cases whose own page has expired."""
    number = request.typed("id")
    try:
        if request.typed("later"):
            await request.desk.remind_on(number, _day(request.typed("remind_on")))
        else:
            await request.desk.followed_up(number)
    except BadDate:
        return request.error(400, "bad_reminder")
    except (NoSuchCase, IsOpen):
        return redirect("/", "follow_up_gone")
    return redirect("/", "remind" if request.typed("later") else "followed-up")
