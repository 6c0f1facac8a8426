"""A person's data, and the record of who has looked at whose."""

import json

from aiohttp import web

from owl_core.text import narrow
from owl_ops.console.rendering import document, say
from owl_ops.console.request import PageRequest, download, redirect
from owl_ops.privacy import BadAccount, erase_person, export_person, readable
from owl_ops.privacy.rights import Unscreened, is_known, trace_person
from owl_safety.admin import MAX_AUDIT_ENTRIES, audit_entries

MAX_ENTRIES_SHOWN = 100


async def show(request: PageRequest, problem: str = "") -> web.Response:
    entries = await audit_entries(request.store, most=MAX_AUDIT_ENTRIES)
    entries = [entry for entry in entries if not entry.action.startswith("limit.")]
    return request.page("people", problem=problem, entries=entries[:MAX_ENTRIES_SHOWN])


async def export(request: PageRequest) -> web.Response:
    try:
        held = await export_person(request.settings, request.store, request.typed("export"), request.by)
    except BadAccount:
        return await show(request, say("bad_number"))
    if not held["records"]:
        return await show(request, say("no_such_person"))
    if request.typed("format") == "html":
        return download(
            "owl-export.html", "text/html", document("export_document", **readable.sections(held))
        )
    text = json.dumps(held, ensure_ascii=False, indent=2, default=str)
    return download("owl-export.json", "application/json", text + "\n")


async def trace(request: PageRequest) -> web.Response:
    try:
        account = request.typed("account")
        messages = await trace_person(request.store, account, request.by) if account else None
    except BadAccount:
        return request.page("trace", problem=say("bad_number"), messages=None)
    return request.page("trace", messages=messages)


async def erase(request: PageRequest) -> web.Response:
    account, again = (narrow(request.typed(name)) for name in ("erase", "again"))
    if account != again:
        return await show(request, say("numbers_differ"))
    try:
        if not await is_known(request.store, account):
            return await show(request, say("no_such_person"))
        erased = await erase_person(request.settings, request.store, account, request.by)
    except BadAccount:
        return await show(request, say("bad_number"))
    except Unscreened:
        return await show(request, say("unscreened"))
    if erased["files"] != "done":
        return await show(request, say("erase_unfinished"))
    return redirect("/people", "erase")
