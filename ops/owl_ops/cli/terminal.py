"""A conversation in the terminal, through the same services as QQ."""

import asyncio
import contextlib
import sys
import threading
from collections.abc import AsyncIterator

import click

from owl_billing.admin import watch_prices
from owl_core import clock
from owl_core.contracts.events import MessageKind, Tokens
from owl_core.contracts.payloads import Trace
from owl_core.files.reloading import tolerating_faults
from owl_core.files.textfile import decode
from owl_core.runtime import Runtime
from owl_core.runtime.heartbeat import live_heartbeats
from owl_gateway.channels.terminal import LocalChannel, LocalMessage
from owl_ops.assembly import Assembly
from owl_ops.cli import no_key
from owl_ops.config.settings import WORKERS, Settings
from owl_ops.output import printable

ACCOUNT = "operator"
POLL_SECONDS = 0.2
SETTLE_SECONDS = 3.0
MAX_LINE_BYTES = 2**20

_PROMPT = click.style("你> ", bold=True)


class Terminal:
    def __init__(self, assembly: Assembly, persona: str) -> None:
        runtime = assembly.runtime
        self._channel = LocalChannel(runtime, "terminal", standalone=runtime.trial and bool(runtime.services))
        self._persona = persona
        self._name = assembly.personas.get(persona or assembly.settings.persona.default).name
        with tolerating_faults(assembly.tolerant):
            self._prices = watch_prices(assembly.settings.billing.prices_file)

    async def say(self, text: str) -> None:
        async for item in self._channel.ask(ACCOUNT, text, persona=self._persona):
            if isinstance(item, LocalMessage):
                self._show(item)

    async def play(self, text: str, account: str) -> None:
        """A message from someone other than the typist, without the notice that every newcomer gets."""
        click.echo(_PROMPT + text)
        async for item in self._channel.ask(account, text, persona=self._persona):
            if isinstance(item, LocalMessage) and item.kind is not MessageKind.NOTICE:
                self._show(item)

    async def converse(self) -> None:
        """Chats until the input ends. A message that comes unasked, such as a late hotline, shows at once."""
        while True:
            if sys.stdin.isatty():
                click.echo(_PROMPT, nl=False)
            line = _read_line()
            while not line.done():
                await asyncio.wait([line], timeout=POLL_SECONDS)
                self.show_unread()
            if not line.result():
                return
            try:
                text = decode(line.result()).strip()
            except ValueError:
                click.echo("That line is not UTF-8 or GBK text, so it was not sent.", err=True)
                continue
            if text:
                await self.say(text)

    def show_unread(self) -> None:
        for outgoing in self._channel.unread(ACCOUNT):
            self._show(outgoing)

    def _show(self, outgoing: LocalMessage) -> None:
        colour = "yellow" if outgoing.kind is MessageKind.HOTLINE else "cyan"
        click.echo(click.style(f"{self._name}> ", fg=colour, bold=True) + printable(outgoing.text))
        if outgoing.trace and outgoing.kind is not MessageKind.HOTLINE:
            click.secho(f"  {self._summary(outgoing.trace)}", dim=True)

    def _summary(self, trace: Trace) -> str:
        tokens = trace.tokens
        price = self._prices.get().price(trace.model, clock.now(), tokens)
        cost = f"CNY {price.cny:.6f}" if price.priced else "unpriced model"
        parts = [
            f"level {trace.level}",
            f"tokens {tokens.hit} hit + {tokens.miss} miss + {tokens.output} out",
            "CNY 0" if tokens == Tokens() else cost,
            *([f"local line ({trace.failure})"] if trace.failure else []),
            *([f"gate: {', '.join(trace.gate)}"] if trace.gate else []),
            *([f"tools: {', '.join(trace.tools)}"] if trace.tools else []),
            *([f"passages: {', '.join(trace.passages)}"] if trace.passages else []),
        ]
        return " · ".join(parts)


@contextlib.asynccontextmanager
async def open_terminal(settings: Settings, url: str, persona: str = "") -> AsyncIterator[Terminal]:
    """Talks to the running service, or else to workers of its own, which see only terminals' messages."""
    runtime = Runtime(url, settings.data_dir, trial=True)
    try:
        running = {name for heartbeat in await live_heartbeats(runtime.store) for name in heartbeat.services}
        standalone = not running.issuperset(WORKERS)
        if standalone and not settings.llm.api_key:
            settings = no_key.offer(settings)
        assembly = Assembly(runtime, settings, quick_start=True)
        await assembly.install(WORKERS if standalone else ())
        terminal = Terminal(assembly, persona)
        await runtime.start()
        assembly.supervise_private_redis()
        await runtime.bus.ready.wait()
        yield terminal
        await runtime.bus.settle(SETTLE_SECONDS)
        terminal.show_unread()
    finally:
        await runtime.stop(drain_seconds=SETTLE_SECONDS)


def _read_line() -> asyncio.Future[bytes]:
    """Reads on a daemon thread. With an executor's thread, Ctrl-C would have to wait for Enter."""
    loop = asyncio.get_running_loop()
    line: asyncio.Future[bytes] = loop.create_future()

    def read() -> None:
        raw = sys.stdin.buffer.raw.readline(MAX_LINE_BYTES)  # type: ignore[union-attr]
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(line.set_result, raw)

    threading.Thread(target=read, daemon=True).start()
    return line
