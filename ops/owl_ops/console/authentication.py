"""Logging in and out."""

import asyncio
import math
import re
import secrets

import structlog
from aiohttp import web
from prometheus_client import Counter

from owl_core import clock
from owl_core.clock import HOUR, MINUTE
from owl_core.contracts.events import new_id
from owl_core.store.rate_limits import RateLimiter, Window
from owl_gateway.admin import address_of
from owl_ops.console import drafts, logins
from owl_ops.console.logins import Login
from owl_ops.console.rendering import ROOT, say
from owl_ops.console.request import PageRequest, redirect
from owl_ops.storage.keys import TRIES

SESSION_COOKIE = "owl_session"
FORM_COOKIE = "owl_form"
"""The login form's CSRF token, since there is no session yet to hold one."""
TRIES_PER_NAME_AND_ADDRESS = 5
TRIES_PER_ADDRESS = 30
TRIES_PER_NAME = 50
"""Well above one address's share, so that one prankster cannot lock a counsellor out."""
THROTTLE_SECONDS = 15 * MINUTE

LOGINS = Counter("owl_console_logins", "Attempts to log in to the console", ["outcome"])
for _outcome in ("accepted", "refused", "throttled"):
    LOGINS.labels(_outcome)

_PAGE = re.compile(r"(?:/[a-z0-9-]{1,20}){1,3}")

log = structlog.get_logger()


class Authentication:
    def __init__(self) -> None:
        self._hashing = asyncio.Lock()

    async def show(self, request: PageRequest) -> web.Response:
        if request.login:
            return redirect(_destination(request))
        return login_page(request, {}, _destination(request))

    async def enter(self, request: PageRequest) -> web.Response:
        login = await logins.find(request.store, request.typed("name"))
        draft, destination = drafts.carried(request), _destination(request)
        facts = drafts.login_facts(draft, destination)
        limiter, attempt = RateLimiter(request.store, TRIES), new_id()
        tries = await _tries(request, login)
        # Counted before the check, so that guesses sent together cannot all slip under the limit.
        if (grant := await limiter.take(attempt, tries)).full:
            wait = grant.at - clock.now()
            LOGINS.labels("throttled").inc()
            return request.page(
                "login", status=429, problem=say("throttled", minutes=math.ceil(wait / MINUTE)), **facts
            )
        async with self._hashing:
            fits = await logins.password_fits(login, request.form.get("password", ""))
        LOGINS.labels("accepted" if fits else "refused").inc()
        if not (login and fits):
            log.warning("console_login_refused")
            return request.page("login", status=401, problem=say("wrong_password"), **facts)
        await limiter.give_back(attempt, tries)
        seconds = request.settings.console.session_hours * HOUR
        token = await logins.begin_session(request.store, login, seconds)
        if draft:
            request.console.drafts[f"{login.name} {destination}"] = draft
        response = redirect(destination, "draft_kept" if draft else "")
        _set_cookie(request, response, SESSION_COOKIE, token, math.ceil(seconds))
        return response

    async def leave(self, request: PageRequest) -> web.Response:
        await logins.end_session(request.store, request.http.cookies[SESSION_COOKIE])
        response = redirect("/login", "left")
        response.del_cookie(SESSION_COOKIE, path=ROOT)
        return response


def login_page(request: PageRequest, draft: dict[str, str], destination: str) -> web.Response:
    known = request.http.cookies.get(FORM_COOKIE, "")
    request.csrf, request.form = known if known.isascii() and known.isalnum() else secrets.token_hex(16), {}
    problem = say("lapsed") if draft else ""
    response = request.page(
        "login", status=401 if draft else 200, problem=problem, **drafts.login_facts(draft, destination)
    )
    _set_cookie(request, response, FORM_COOKIE, request.csrf, None)
    return response


async def _tries(request: PageRequest, login: Login | None) -> list[Window]:
    """A name is counted with its stamp, so a new password lifts its throttle."""
    name = f"{logins.tidy_name(request.typed('name'))}:{login.stamp if login else ''}"
    settings = request.settings.console
    address = await address_of(request.http, settings.trusted_proxies, settings.proxy_host)
    shares = {
        f"both {address} {name}": TRIES_PER_NAME_AND_ADDRESS,
        f"address {address}": TRIES_PER_ADDRESS,
        f"name {name}": TRIES_PER_NAME,
    }
    hashed = request.console.runtime.identities.person
    return [Window("", await hashed("console", who), most, THROTTLE_SECONDS) for who, most in shares.items()]


def _destination(request: PageRequest) -> str:
    wanted = request.http.query.get("next", "")
    return wanted if _PAGE.fullmatch(wanted) and wanted != "/login" else "/"


def _set_cookie(
    request: PageRequest, response: web.Response, name: str, value: str, seconds: int | None
) -> None:
    """Either header can only make the cookie stricter, so neither needs a trusted proxy."""
    headers = request.http.headers
    secure = headers.get("Origin", "").startswith("https:") or headers.get("X-Forwarded-Proto") == "https"
    response.set_cookie(
        name, value, max_age=seconds, path=ROOT, httponly=True, samesite="Strict", secure=secure or None
    )
