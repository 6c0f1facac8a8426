"""The checks that come before every page: the session, the role and the CSRF token."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler
from redis.exceptions import RedisError

from owl_core.errors import FileFault, StartupError
from owl_ops.config.staff import with_bound_staff
from owl_ops.console import drafts, logins
from owl_ops.console.authentication import FORM_COOKIE, SESSION_COOKIE, login_page
from owl_ops.console.logins import Role
from owl_ops.console.rendering import ROOT, say
from owl_ops.console.request import Console, PageRequest, redirect

POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
FORM_BYTES = 4096
"""Room for a form's other fields, beside the file that it uploads."""
_PLAIN_FORM = "application/x-www-form-urlencoded"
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
    upload_bytes: int = 0
    """The largest file that its form may carry."""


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
    path = http.path.removeprefix(ROOT)
    # A plain form is read first, so that no refusal loses what was typed.
    unread = await _read_form(request) if page.method == "POST" and http.content_type == _PLAIN_FORM else None
    if known := await logins.resume_session(request.store, http.cookies.get(SESSION_COOKIE, "")):
        request.login, request.csrf = known[0], known[1].csrf
        request.staffed = await with_bound_staff(request.settings, request.store)
    elif None in page.roles:
        request.csrf = http.cookies.get(FORM_COOKIE, "")
    elif draft := drafts.typed_fields(request):
        return login_page(request, draft, drafts.page_of_form(request))
    else:
        return redirect(f"/login?next={path}" if page.method == "GET" and path.strip("/") else "/login")
    if (request.login.role if request.login else None) not in page.roles:
        return request.error(403, "forbidden")
    if page.method == "GET":
        if request.login and "X-Version" not in http.headers:
            request.form = request.console.drafts.pop(f"{request.login.name} {path}", {})
        return None
    if page.upload_bytes and http.content_type == "multipart/form-data":
        unread = await _read_form(request, page.upload_bytes)
    if unread:
        return request.error(*unread)
    typed, wanted = (token.encode(errors="replace") for token in (request.typed("csrf"), request.csrf))
    return None if wanted and hmac.compare_digest(typed, wanted) else request.error(403, "stale_form")


async def _read_form(request: PageRequest, upload_bytes: int = 0) -> tuple[int, str] | None:
    """If the form cannot be read, returns an HTTP status and the name of a line in words.yaml."""
    http = request.http.clone(client_max_size=upload_bytes + FORM_BYTES) if upload_bytes else request.http
    # Another port of this host shares its cookies, and only this header tells the two apart.
    if http.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none"):
        return 403, "stale_form"
    try:
        fields = await http.post()
    except web.HTTPRequestEntityTooLarge:
        return 413, "file_too_large" if upload_bytes else "too_large"
    except (ValueError, LookupError, ConnectionError):
        return 400, "stale_form"
    request.form = {name: value for name, value in fields.items() if isinstance(value, str)}
    for field in (value for value in fields.values() if isinstance(value, web.FileField)):
        with field.file:
            request.upload, request.upload_name = field.file.read(), field.filename
    return None
