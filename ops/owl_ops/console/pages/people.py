"""A person's data, and the record of who has looked at whose."""

import json
import unicodedata

from aiohttp import web

from owl_ops.console.request import Visit, download, redirect, say
from owl_ops.privacy import BadAccount, erase_person, export_person
from owl_safety import audit

MAX_ENTRIES_SHOWN = 100


async def show(visit: Visit, problem: str = "") -> web.Response:
    entries = await audit.entries(visit.store, most=audit.MAX_ENTRIES)
    entries = [entry for entry in entries if not entry.action.startswith("limit.")]
    return visit.page("people", problem=problem, entries=entries[:MAX_ENTRIES_SHOWN])


async def export(visit: Visit) -> web.Response:
    try:
        held = await export_person(visit.settings, visit.store, visit.typed("export"), visit.by)
    except BadAccount:
        return await show(visit, say("bad_number"))
    text = json.dumps(held, ensure_ascii=False, indent=2, default=str)
    return download("owl-export.json", "application/json", text + "\n")


async def erase(visit: Visit) -> web.Response:
    account, again = (unicodedata.normalize("NFKC", visit.typed(name)) for name in ("erase", "again"))
    if account != again:
        return await show(visit, say("numbers_differ"))
    try:
        erased = await erase_person(visit.settings, visit.store, account, visit.by)
    except BadAccount:
        return await show(visit, say("bad_number"))
    if erased["files"] != "done":
        return await show(visit, say("erase_unfinished"))
    return redirect("/people", "erase")
