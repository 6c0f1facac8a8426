"""One night in a school: a student on each channel, three teachers, and a phone that rings.

The three students say the same things, so that one run covers every channel. Run pytest with -s to read
the transcripts.
"""

import contextlib
import re
import time
from dataclasses import dataclass, field
from unittest import mock

from owl_core.clock import beijing_time
from owl_safety.cases.desk import Desk
from owl_safety.pagers.webhooks import Sender
from tests.gateway.web.visitor import Visitor
from tests.support.official import Platform
from tests.support.owl import ON_CALL, STUDENT, environment, metric, running
from tests.support.waiting import eventually

COLLEAGUE, BACKUP = 880002, 880003
CHANNELS = ("qq", "official", "web")
WRITING_FIRST = CHANNELS[:2]
STEADY_WAITS = (
    "owl_gateway.channels.web.channel.GONE_SECONDS",
    "owl_gateway.pipeline.send_queue.PAGE_REST_SECONDS",
)
"""These pass in real time, which the clock does not move."""


@dataclass(frozen=True)
class Line:
    at: float
    text: str

    @property
    def time(self):
        return f"{beijing_time(self.at):%H:%M}"


def holding(lines, words):
    return [line for line in lines if words in line.text]


def times(lines):
    return [line.time for line in lines]


@dataclass
class Night:
    clock: object
    platform: Platform
    env: dict
    rung: list
    owl: object = None
    numbers: dict = field(default_factory=dict)
    said: list = field(default_factory=list)
    commands: list = field(default_factory=list)
    _over_qq: list = field(default_factory=list)
    _on_page: dict = field(default_factory=dict)
    _host: contextlib.AsyncExitStack = field(default_factory=contextlib.AsyncExitStack)
    _visitor: Visitor = field(default_factory=lambda: Visitor(""))

    async def switch_on(self):
        self.owl = await self._host.enter_async_context(running(self.env))
        self._over_qq += self.owl.qq.sent  # What fell due while the host was off may have gone already.
        self.owl.qq.sent = self._over_qq
        self._visitor.base = self.owl.http
        await self.platform.connected()

    async def switch_off(self):
        await self._host.aclose()

    @property
    def desk(self):
        return Desk(self.owl.store, self.owl.assembly.settings.safety, "console:王老师")

    async def say(self, text):
        """Every student sends it, and gets whatever answers it."""
        self.said.append(Line(time.time(), text))
        screened = metric("owl_handler_seconds_count", stream="inbound") + len(CHANNELS)
        await self.owl.qq.say(STUDENT, text)
        await self.platform.say(STUDENT, text)
        await self._visitor.say(text)
        await eventually(lambda: metric("owl_handler_seconds_count", stream="inbound") >= screened)
        await self.wait(seconds=6)
        self.numbers |= {case.channel: case.number for case in await self.desk.open_cases()}
        await self.open_page()

    async def open_page(self):
        for message in (messages := await self._visitor.history()):
            if message["from"] != "student":
                self._on_page.setdefault(message["id"], Line(time.time(), message["text"]))
        if messages:  # A page says how far it has shown.
            await self._visitor.history(after=messages[-1]["id"])
        await self.clock.settle(self.owl)

    async def teacher(self, command, text=""):
        """The teacher on duty gives a command for each of the cases."""
        self.commands.append(Line(time.time(), f"{command} {text}"))
        for number in self.numbers.values():
            await self.owl.tell(f"{command} {number} {text}".strip(), ON_CALL)
        await self.clock.settle(self.owl)

    async def wait(self, *, days=0, minutes=0, seconds=0):
        await self.clock.run(self.owl, (days * 24 * 60 + minutes) * 60 + seconds)

    async def until(self, hour, minute=0):
        await self.clock.run_to(self.owl, hour, minute)

    async def case(self, channel):
        return (await self.desk.view(self.numbers[channel])).case

    def to_student(self, channel, since=0):
        sent = {"qq": self._over_qq, "official": self.platform.sent}.get(channel)
        lines = self._on_page.values() if sent is None else (each for each in sent if each.user == STUDENT)
        return [Line(each.at, each.text) for each in lines if each.at >= since]

    def answer(self, channel):
        """All that followed the student's last message."""
        return "\n".join(line.text for line in self.to_student(channel, self.said[-1].at))

    def to_teacher(self, channel, teacher=ON_CALL, since=0):
        """What is about that channel's case. Messages that are ready together share a send."""
        sent = (each for each in self._over_qq if each.user == teacher and each.at >= since)
        parts = (Line(each.at, part) for each in sent for part in each.text.split("\n\n"))
        return holding(parts, self.numbers[channel])

    def pages(self, channel, teacher=ON_CALL, since=0):
        return [
            line for line in self.to_teacher(channel, teacher, since) if re.match("【OWL .{4} ·", line.text)
        ]

    def rings(self, channel, since=0):
        return [line for line in holding(self.rung, self.numbers[channel]) if line.at >= since]

    def transcript(self, channel):
        voices = {
            "student": self.said,
            "    owl": self.to_student(channel),
            "        teacher": self.commands,
            "        to teacher": self.to_teacher(channel),
            "        ring": self.rings(channel),
        }
        lines = sorted((line.at, who, line.text) for who, lines in voices.items() for line in lines)
        return "\n".join(f"{beijing_time(at):%d %H:%M} {who}: {text!r}" for at, who, text in lines)


@contextlib.asynccontextmanager
async def night_in_a_school(clock, redis_url, model, **changes):
    """It begins at 02:00."""
    rung = []

    async def ring(_, url, text, title=""):
        """In place of Apprise's process, which takes a real second for each ring."""
        rung.append(Line(time.time(), text))
        return ""

    await clock.jump_to(1, 59)
    async with Platform() as platform, contextlib.AsyncExitStack() as stack:
        stack.enter_context(mock.patch.object(Sender, "send", ring))
        for wait in STEADY_WAITS:
            stack.enter_context(mock.patch(wait, 0.05))
        school = {
            "safety__on_call": [ON_CALL, COLLEAGUE],
            "safety__backup": [BACKUP],
            "safety__staff_names": {str(ON_CALL): "王老师"},
            "safety__ring": ["json://127.0.0.1/ring"],
            "safety__console_url": "https://owl.school.example",
            "web_chat__enabled": True,
        }
        night = Night(
            clock, platform, environment(redis_url, model, **school | platform.settings | changes), rung
        )
        try:
            await night.switch_on()
            await night.owl.ask("/值班", ON_CALL)
            await night.until(2)
            yield night
        finally:
            for channel in night.numbers:
                print(f"\n--- {channel}\n{night.transcript(channel)}")
            await night.switch_off()
