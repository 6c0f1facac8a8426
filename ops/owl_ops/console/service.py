"""Every route of the console, with who may use it. A route that names no role admits nobody."""

from aiohttp import web

from owl_core.contracts.channels import TRIAL
from owl_core.guide import privacy_guide
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_gateway.channels.terminal import LocalChannel
from owl_ops.config.settings import Settings
from owl_ops.console.authentication import Authentication
from owl_ops.console.guard import Page, guarded
from owl_ops.console.logins import Role
from owl_ops.console.pages import cases, limits, people, phones, report, review, rota, term, today, trial
from owl_ops.console.pages.knowledge import KnowledgePages
from owl_ops.console.pages.roster import RosterPages
from owl_ops.console.rendering import HERE, ROOT
from owl_ops.console.request import Console, PageRequest, redirect
from owl_ops.knowledge import conversion
from owl_ops.roster import reading

COUNSELLOR = (Role.COUNSELLOR,)
STAFF = (Role.COUNSELLOR, Role.TECHNICIAN)
ANYONE = (*STAFF, None)


def pages() -> list[Page]:
    authentication, roster, case = Authentication(), RosterPages(), "/cases/{number:[0-9]{1,12}}"
    knowledge = KnowledgePages()
    return [
        Page("GET", "/login", authentication.show, ANYONE),
        Page("POST", "/login", authentication.enter, ANYONE),
        Page("GET", "/privacy", _privacy_guide, ANYONE),
        Page("POST", "/logout", authentication.leave, STAFF),
        Page("GET", "", _to_today, STAFF),
        Page("GET", "/", today.show, STAFF),
        Page("GET", "/limits", limits.show, STAFF),
        Page("POST", "/limits", limits.save, STAFF),
        Page("POST", "/limits/scoped", limits.set_scoped, STAFF),
        Page("POST", "/limits/reset", limits.reset, STAFF),
        Page("GET", "/report", report.show, STAFF),
        Page("GET", "/report/full", report.full, STAFF),
        Page("GET", "/report/{form:csv|json|html}", report.save, STAFF),
        Page("GET", "/trial", trial.show, STAFF),
        Page("POST", "/trial", trial.ask, STAFF),
        Page("POST", "/trial/clear", trial.clear, STAFF),
        Page("GET", "/knowledge", knowledge.show, STAFF),
        Page("POST", "/knowledge", knowledge.upload, STAFF, upload_bytes=conversion.MAX_BYTES),
        Page("GET", "/knowledge/original", knowledge.original, STAFF),
        Page("POST", "/knowledge/compile", knowledge.compile, STAFF),
        Page("POST", "/knowledge/approve", knowledge.approve, STAFF),
        Page("POST", "/knowledge/discard", knowledge.discard, STAFF),
        Page("POST", "/knowledge/undo", knowledge.undo, STAFF),
        Page("POST", "/knowledge/remove", knowledge.remove, STAFF),
        Page("POST", "/knowledge/ask", knowledge.ask, STAFF),
        Page("GET", "/cases", cases.listing, COUNSELLOR),
        Page("GET", case, cases.show, COUNSELLOR),
        Page("GET", f"{case}/record", cases.record, COUNSELLOR),
        Page(
            "POST",
            case + "/{action:acknowledge|take-over|reached|guardian|note|write|hand-back|close|reopen"
            "|remind|followed-up|name}",
            cases.act,
            COUNSELLOR,
        ),
        Page("GET", "/waiting", cases.waiting, COUNSELLOR),
        Page("POST", "/follow-ups", cases.follow_up, COUNSELLOR),
        Page("GET", "/near-misses", review.show, COUNSELLOR),
        Page("GET", "/near-misses/marks", review.marks, COUNSELLOR),
        Page("POST", "/near-misses/dismiss", review.dismiss, COUNSELLOR),
        Page("POST", "/near-misses/{verdict:who|open|harmless|missed}", review.act, COUNSELLOR),
        Page("GET", "/watch", review.watched, COUNSELLOR),
        Page("POST", "/watch/{step:open|seen}", review.act_on_watched, COUNSELLOR),
        Page("POST", "/examples", review.example, COUNSELLOR),
        Page("GET", "/rota", rota.show, COUNSELLOR),
        Page("POST", "/rota/{edit:shifts|overrides|remove}", rota.change, COUNSELLOR),
        Page("POST", "/rota/invite", rota.invite, COUNSELLOR),
        Page("POST", "/rota/unbind", rota.unbind, COUNSELLOR),
        Page("GET", "/phones", phones.show, COUNSELLOR),
        Page("POST", "/phones", phones.add, COUNSELLOR),
        Page("POST", "/phones/{deed:test|remove}", phones.act, COUNSELLOR),
        Page("GET", "/roster", roster.show, COUNSELLOR),
        Page("POST", "/roster", roster.preview, COUNSELLOR, upload_bytes=reading.MAX_BYTES),
        Page("POST", "/roster/save", roster.save, COUNSELLOR),
        Page("POST", "/roster/clear", roster.clear, COUNSELLOR),
        Page("GET", "/term", term.show, COUNSELLOR),
        Page("GET", "/term/{form:csv|json|html}", term.show, COUNSELLOR),
        Page("GET", "/trace", people.trace, COUNSELLOR),
        Page("POST", "/trace", people.trace, COUNSELLOR),
        Page("GET", "/people", people.show, COUNSELLOR),
        Page("POST", "/people/export", people.export, COUNSELLOR),
        Page("POST", "/people/erase", people.erase, COUNSELLOR),
        Page("GET", "/{unknown:.+}", _not_found, STAFF),
    ]


async def install(runtime: Runtime, settings: Settings, personas: Personas) -> None:
    console = Console(runtime, settings, personas, LocalChannel(runtime, TRIAL))
    runtime.web.router.add_static(f"{ROOT}/static", HERE / "static")
    for page in pages():
        runtime.web.router.add_route(page.method, ROOT + page.path, guarded(console, page))


async def _privacy_guide(_: PageRequest) -> web.Response:
    return privacy_guide()


async def _to_today(_: PageRequest) -> web.Response:
    return redirect("/")


async def _not_found(request: PageRequest) -> web.Response:
    return request.error(404, "not_found")
