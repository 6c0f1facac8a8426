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
from owl_ops.console.request import ROOT, Console, PageRequest, redirect, say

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
    handler: Callable[[PageRequest], Awaitable[web.StreamResponse]]
    roles: tuple[Role | None, ...] = ()
    """Who may use it; None stands for someone who has not logged in."""


def guarded(console: Console, page: Page) -> Handler:
    async def handle(http: web.Request) -> web.StreamResponse:
        request = PageRequest(console, http)
        try:
            response = await _refusal(request, page)
            if response is None:
                response = await page.handler(request)
        except RedisError:
            response = request.error(503, "redis_down")
        except (StartupError, FileFault) as fault:
            response = request.page("error", status=503, message=say("file_fault", fault=fault))
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return handle


async def _refusal(request: PageRequest, page: Page) -> web.StreamResponse | None:
    http = request.http
    if known := await logins.resume_session(request.store, http.cookies.get(SESSION_COOKIE, "")):
        request.login, request.csrf = known[0], known[1].csrf
    elif None in page.roles:
        request.csrf = http.cookies.get(FORM_COOKIE, "")
    else:
        path = http.path.removeprefix(ROOT)
        return redirect(f"/login?next={path}" if page.method == "GET" and path.strip("/") else "/login")
    if (request.login.role if request.login else None) not in page.roles:
        return request.error(403, "forbidden")
    return await _read_form(request) if page.method == "POST" else None


async def _read_form(request: PageRequest) -> web.Response | None:
    http = request.http
    if http.content_type != "application/x-www-form-urlencoded":
        return request.error(403, "stale_form")
    try:
        request.form = {name: str(value) for name, value in (await http.post()).items()}
    except web.HTTPRequestEntityTooLarge:
        return request.error(413, "too_large")
    except (ValueError, LookupError):
        return request.error(400, "stale_form")
    # Another port of this host shares its cookies, and only this header tells the two apart.
    ours = http.headers.get("Sec-Fetch-Site", "same-origin") in ("same-origin", "none")
    fits = hmac.compare_digest(
        request.typed("csrf").encode(errors="replace"), request.csrf.encode(errors="replace")
    )
    return None if ours and request.csrf and fits else request.error(403, "stale_form")
