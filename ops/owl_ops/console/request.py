"""What a page's handler has at hand."""

import functools
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import jinja2
from aiohttp import web

from owl_billing.admin import rounded
from owl_core.clock import beijing_time
from owl_core.contracts.events import Origin
from owl_core.files.wording import Wording
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_core.store import Store, Transaction
from owl_gateway.local import LocalChannel
from owl_ops.config.settings import Settings
from owl_ops.console.logins import Login, Role
from owl_safety.admin import paging, staff_say

ROOT = "/console"
HERE = Path(__file__).parent

T = TypeVar("T")

say = Wording(HERE / "words.yaml")


def label(family: str, name: str, prefix: str = "") -> str:
    """Falls back on the name itself, so that a new action or check shows rather than breaks a page."""
    return say(f"{family}_{name}") if f"{family}_{name}" in say else prefix + name


@functools.cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(root=ROOT, label=label, describe=paging.describe, staff_say=staff_say)
    environment.filters.update(
        yuan=rounded, count="{:,}".format, clock=lambda at: f"{beijing_time(at):%m-%d %H:%M}"
    )
    return environment


@dataclass(frozen=True)
class Console:
    runtime: Runtime
    settings: Settings
    personas: Personas
    trial: LocalChannel


@dataclass
class PageRequest:
    console: Console
    http: web.Request
    login: Login | None = None
    csrf: str = ""
    form: Mapping[str, str] = field(default_factory=dict)

    @property
    def store(self) -> Store:
        return self.console.runtime.store

    @property
    def settings(self) -> Settings:
        return self.console.settings

    @property
    def by(self) -> str:
        assert self.login
        return self.login.signature

    @property
    def counsellor(self) -> bool:
        return self.login is not None and self.login.role is Role.COUNSELLOR

    def typed(self, name: str) -> str:
        return self.form.get(name, "").replace("\r\n", "\n").strip()

    async def transact(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        return await self.store.transact(Origin(), work)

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


def redirect(path: str, done: str = "") -> web.Response:
    """`done` names a line in words.yaml, so a link cannot make the console say anything else."""
    location = ROOT + quote(path, safe="/#?=") + (f"?done={done}" if done else "")
    return web.Response(status=303, headers={"Location": location})


def download(name: str, content_type: str, text: str) -> web.Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(text=text, content_type=content_type, headers=headers)
