"""What a page's handler has at hand."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote

from aiohttp import web
from cachetools import TTLCache

from owl_core.clock import MINUTE
from owl_core.contracts.events import Origin
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_core.store import Store, Transaction
from owl_gateway.channels.terminal import LocalChannel
from owl_ops.config.settings import Settings
from owl_ops.console.logins import Login, Role
from owl_ops.console.rendering import ROOT, say, templates
from owl_ops.console.teachers import Teacher, counsellors, everyone
from owl_safety.admin import Desk

T = TypeVar("T")
PROSE = ("write", "note", "summary", "reason", "text")


@dataclass(frozen=True)
class Console:
    runtime: Runtime
    settings: Settings
    personas: Personas
    trial: LocalChannel
    drafts: TTLCache[str, dict[str, str]] = field(default_factory=lambda: TTLCache(100, 5 * MINUTE))
    """What was typed into a form whose login had lapsed, by login and page, until that page is shown."""
    counsellors: TTLCache[None, list[str]] = field(default_factory=lambda: TTLCache(1, MINUTE))
    """Finding the logins takes too long for every refresh of an open page."""


@dataclass
class PageRequest:
    console: Console
    http: web.Request
    login: Login | None = None
    csrf: str = ""
    form: Mapping[str, str] = field(default_factory=dict)
    upload: bytes = b""
    upload_name: str = ""
    staffed: Settings | None = None
    """The settings with the staff who have bound an account, once someone has logged in."""

    @property
    def store(self) -> Store:
        return self.console.runtime.store

    @property
    def settings(self) -> Settings:
        return self.staffed or self.console.settings

    @property
    def by(self) -> str:
        assert self.login
        return self.login.signature

    @property
    def desk(self) -> Desk:
        return Desk(self.store, self.console.settings.safety, self.by)

    @property
    def counsellor(self) -> bool:
        return self.login is not None and self.login.role is Role.COUNSELLOR

    @property
    def names(self) -> Mapping[str, str]:
        return self.settings.safety.staff_names

    @property
    def prose(self) -> str:
        """The form's free text, which is shown again on an error so that nobody has to retype it."""
        return prose_of(self.form)

    def typed(self, name: str) -> str:
        return self.form.get(name, "").replace("\r\n", "\n").strip()

    async def transact(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        return await self.store.transact(Origin(), work)

    async def teachers(self) -> list[Teacher]:
        if (known := self.console.counsellors.get(None)) is None:
            known = self.console.counsellors[None] = await counsellors(self.store)
        own = [self.by] if self.counsellor else []
        return await everyone(self.store, self.settings.safety, [*known, *own])

    def page(self, template: str, *, status: int = 200, problem: str = "", **facts: Any) -> web.Response:
        """With a problem, the page is drawn again around what was typed."""
        done = f"done_{self.http.query.get('done')}"
        text = (
            templates()
            .get_template(f"{template}.html")
            .render(facts, request=self, problem=problem, done=say(done) if done in say else "")
        )
        return web.Response(
            text=text, content_type="text/html", status=400 if problem and status == 200 else status
        )

    def error(self, status: int, name: str) -> web.Response:
        return self.page("error", status=status, message=say(name))


def prose_of(fields: Mapping[str, str]) -> str:
    return "\n\n".join(fields[name] for name in PROSE if fields.get(name))


def redirect(path: str, done: str = "", anchor: str = "") -> web.Response:
    """`done` names a line in words.yaml, so a link cannot make the console say anything else."""
    location = (
        ROOT + quote(path, safe="/#?=") + (f"?done={done}" if done else "") + (f"#{anchor}" if anchor else "")
    )
    return web.Response(status=303, headers={"Location": location})


def download(name: str, content_type: str, text: str) -> web.Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(text=text, content_type=content_type, headers=headers)
