"""Runs the demo on a folder and a Redis of its own. Of the operator's settings it takes only a few."""

import contextlib
import secrets
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
from pydantic import SecretStr

from owl_core.contracts.channels import QQ
from owl_core.contracts.events import Origin, Outbound, Outcome, Priority, Progress
from owl_core.files.wording import fill
from owl_core.runtime import Runtime
from owl_core.store import Store
from owl_gateway.channel import SendRequest
from owl_gateway.settings import WebChatSettings
from owl_gateway.wiring import attach
from owl_llm.settings import LlmSettings
from owl_ops import assembly, loopback_model
from owl_ops.config.settings import EVERYTHING, Settings
from owl_ops.console import logins
from owl_ops.demo import phone, script
from owl_ops.demo.week import FIRST_ACCOUNT, WEEK, fill_in
from owl_ops.language import tr
from owl_ops.output import printable
from owl_ops.storage.redis_access import throw_away_redis
from owl_safety.admin import add_phone
from owl_safety.settings import SafetySettings

LOGIN = "demo"
ON_CALL = str(FIRST_ACCOUNT)
WAIT_SECONDS = 30
"""Short, so that a visitor sees her write first and the phone ring again."""


class _TerminalAsQQ:
    """Prints what would be sent, so that a visitor sees a page and nobody gets one."""

    name, outage_gap_seconds, online = QQ, 60.0, True

    async def turn(self, priority: Priority) -> None:
        """A terminal needs no pacing."""

    async def send(self, parcel: SendRequest) -> Outcome:
        teacher = parcel.letter.account == ON_CALL
        click.secho(
            "\n" + (tr("The teacher's QQ would show:") if teacher else tr("A student's QQ would show:")),
            bold=True,
        )
        click.echo(printable(parcel.letter.text))
        return Outcome.SENT

    def observe(self, event: Outbound | Progress) -> None:
        """It shows no progress."""


class _Demo(assembly.Assembly):
    async def _gateway(self) -> None:
        from owl_gateway.service import install

        settings = self.settings
        await install(
            self.runtime,
            settings.onebot.model_copy(update={"enabled": False}),
            settings.web_chat,
            self.personas,
        )
        attach(self.runtime, _TerminalAsQQ())
        self.runtime.flags["qq_online"] = lambda: True


def run(live: Settings, announce: Callable[[int, str], None]) -> None:
    """`announce` gets the port and the password. With a key in `live`, the real model answers."""
    with tempfile.TemporaryDirectory(prefix="owl-demo-") as name, throw_away_redis(Path(name)) as url:
        assembly.run(_serve(live, Path(name), url, announce))


async def _serve(live: Settings, folder: Path, url: str, announce: Callable[[int, str], None]) -> None:
    async with contextlib.AsyncExitStack() as stack:
        llm, password = live.llm, "-".join(secrets.token_hex(2) for _ in range(4))
        if not llm.api_key:
            address = await stack.enter_async_context(loopback_model.serving(script.reply, script.job))
            llm = LlmSettings(base_url=address, api_key=SecretStr("scripted"))
        names = dict.fromkeys((LOGIN, ON_CALL), WEEK["teacher"])
        phone_server = await stack.enter_async_context(phone.serving())
        settings = Settings(
            data_dir=folder,
            redis_url=SecretStr(url),
            http=live.http,
            llm=llm,
            web_chat=WebChatSettings(enabled=True),
            safety=SafetySettings(
                on_call=[ON_CALL],
                staff_names=names,
                review=bool(live.llm.api_key),
                second_opinion=bool(live.llm.api_key),
                ring_servers=[phone_server],
                check_in_seconds=WAIT_SECONDS,
                backup_after_seconds=2 * WAIT_SECONDS,
            ),
        )
        async with Store(url) as store:
            login = await logins.add(store, "cli", LOGIN, logins.Role.COUNSELLOR, password)
            await fill_in(settings, store, login.signature)
            give = partial(add_phone, settings=settings.safety, by="cli", owner=login.signature)
            await store.transact(Origin(), partial(give, pasted=f"{phone_server}/{LOGIN}"))
        runtime = Runtime(url, folder)
        runtime.banner = fill(WEEK["banner"], model=WEEK["real" if live.llm.api_key else "scripted"])
        await _Demo(runtime, settings).serve(EVERYTHING, lambda _, port: announce(port, password))
