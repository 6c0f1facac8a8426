"""What stands before every page: the session, the role and the CSRF token."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler
from redis.exceptions import RedisError

from owl_core.errors import FileFault, StartupError
from owl_ops.console import logins
from owl_ops.console.authentication import FORM_COOKIE, SESSION_COOKIE
from owl_ops.console.logins import Role
from owl_ops.console.request import ROOT, Console, Visit, redirect, say

POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass(frozen=True)
class Page:
    method: str
    path: str
    handler: Callable[[Visit], Awaitable[web.StreamResponse]]
    roles: tuple[Role | None, ...] = ()
    """Who may use it; None stands for someone who has not logged in."""


def guarded(console: Console, page: Page) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        visit = Visit(console, request)
        try:
            response = await _refusal(visit, page)
            if response is None:
                response = await page.handler(visit)
        except RedisError:
            response = visit.error(503, "redis_down")
        except (StartupError, FileFault) as fault:
            response = visit.page("error", status=503, message=say("file_fault", fault=fault))
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return handle


async def _refusal(visit: Visit, page: Page) -> web.StreamResponse | None:
    request = visit.request
    if known := await logins.resume_session(visit.store, request.cookies.get(SESSION_COOKIE, "")):
        visit.login, visit.csrf = known[0], known[1].csrf
    elif None in page.roles:
        visit.csrf = request.cookies.get(FORM_COOKIE, "")
    else:
        path = request.path.removeprefix(ROOT)
        return redirect(f"/login?next={path}" if page.method == "GET" and path.strip("/") else "/login")
    if (visit.login.role if visit.login else None) not in page.roles:
        return visit.error(403, "forbidden")
    return await _read_form(visit) if page.method == "POST" else None


async def _read_form(visit: Visit) -> web.Response | None:
    request = visit.request
    if request.content_type != "application/x-www-form-urlencoded":
        return visit.error(403, "stale_form")
    try:
        visit.form = {name: str(value) for name, value in (await request.post()).items()}
    except web.HTTPRequestEntityTooLarge:
        return visit.error(413, "too_large")
    except (ValueError, LookupError):
        return visit.error(400, "stale_form")
    # Another port of this host shares its cookies, and only this header tells the two apart.
    ours = request.headers.get("Sec-Fetch-Site", "same-origin") in ("same-origin", "none")
    fits = hmac.compare_digest(
        visit.typed("csrf").encode(errors="replace"), visit.csrf.encode(errors="replace")
    )
    return None if ours and visit.csrf and fits else visit.error(403, "stale_form")
