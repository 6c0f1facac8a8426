"""The monthly bill, as billing reports it."""

import asyncio
import base64
import hashlib

from aiohttp import web

from owl_billing.admin import month_before, words
from owl_billing.report import Report, build_report, parse_month, render
from owl_core import clock
from owl_core.clock import beijing_date
from owl_ops.console.guard import POLICY
from owl_ops.console.request import PageRequest, download

CONTENT_TYPES = {"csv": "text/csv", "json": "application/json", "html": "text/html"}
MONTHS_OFFERED = 12


async def _report(request: PageRequest) -> Report | None:
    settings = request.settings
    try:
        month = parse_month(wanted) if (wanted := request.http.query.get("month")) else None
    except ValueError:
        return None
    return await asyncio.to_thread(
        build_report, settings.data_dir, settings.billing, settings.rate_limits, month
    )


async def show(request: PageRequest) -> web.Response:
    if (report := await _report(request)) is None:
        return request.error(400, "bad_month")
    months = [beijing_date(clock.now())[:7]]
    while len(months) < MONTHS_OFFERED:
        months.append(month_before(months[-1]))
    offered = sorted({*months, report.month.name}, reverse=True)
    return request.page("report", report=report, months=offered, purposes=words()["purposes"])


async def full(request: PageRequest) -> web.Response:
    """Billing's own page, whose one inline style sheet is allowed by its hash."""
    if (report := await _report(request)) is None:
        return request.error(400, "bad_month")
    text = render(report, "html")
    style = text.partition("<style>")[2].partition("</style>")[0]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = POLICY.replace("style-src 'self'", f"style-src 'sha256-{digest}'")
    return web.Response(text=text, content_type="text/html", headers={"Content-Security-Policy": policy})


async def save(request: PageRequest) -> web.Response:
    if (report := await _report(request)) is None:
        return request.error(400, "bad_month")
    form = request.http.match_info["form"]
    return download(f"owl-{report.month.name}.{form}", CONTENT_TYPES[form], render(report, form))
