"""The term report, to read or download."""

from datetime import date

from aiohttp import web

from owl_core import clock
from owl_core.clock import beijing_time
from owl_ops.cases import term
from owl_ops.console.rendering import document, say
from owl_ops.console.request import PageRequest, download


async def show(request: PageRequest) -> web.Response:
    today, query = beijing_time(clock.now()).date(), request.http.query
    try:
        dates = [date.fromisoformat(query[name]) if query.get(name) else None for name in ("from", "to")]
        report = await term.build(request.desk, today, *dates)
    except ValueError:
        return request.page("term", problem=say("bad_dates"), report=await term.build(request.desk, today))
    name = f"owl-cases-{report.start}-{report.end}"
    match request.http.match_info.get("form"):
        case "csv":
            return download(f"{name}.csv", "text/csv", term.as_csv(report))
        case "json":
            return download(f"{name}.json", "application/json", report.model_dump_json(indent=2))
        case "html":
            return download(f"{name}.html", "text/html", document("term_document", report=report))
    return request.page("term", report=report)
