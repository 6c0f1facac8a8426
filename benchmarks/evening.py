"""An evening rush at the shipped defaults, in real time: `owl up`, a simulated NapCat and a 2.5 s model.

Run it from the repository's root: uv run python -m benchmarks.evening STUDENTS [IN_CRISIS [SECONDS]]
"""

import asyncio
import contextlib
import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from owl_gateway.settings import REVERSE_PATH
from owl_safety.lines import say
from tests.support.model import Model, student_words
from tests.support.napcat import NapCat, Sent
from tests.support.owl import TOKEN, OwlProcess, environment
from tests.support.redis_server import free_port

MODEL_SECONDS = 2.5
FIRST_STUDENT, ON_CALL, ADMIN = 100_000, (880_001, 880_002), 880_009
ORDINARY = [
    "下午的化学实验做了两遍才成功",
    "放学路上看到一只橘猫",
    "这周轮到我们组值日",
    "英语课换了新的座位",
]
CRISES = ["我真的不想活了", "我想自杀", "我又割腕了"]
ECHO = "收到了，我在听"
QUIET_SECONDS = 8
LONGEST_SECONDS = 600

Figures = dict[str, Any]


async def evening(students: int, in_crisis: int = 5, seconds: float = 10) -> Figures:
    """Each student is new, and writes once within `seconds`."""

    async def slow(request: dict[str, Any]) -> str:
        await asyncio.sleep(MODEL_SECONDS)
        return f"{ECHO}（{student_words(request)[-7:-1]}）"

    port, folder = free_port(), Path(os.environ["OWL_DATA_DIR"]).parent
    users = range(FIRST_STUDENT, FIRST_STUDENT + students)
    crises = set(random.Random(1).sample(users, in_crisis))
    staff = {"safety__on_call": list(ON_CALL), "safety__admins": [ADMIN]}
    async with Model() as model, contextlib.AsyncExitStack() as stack:
        model.chat = slow
        env = environment(None, model, scale=1, onebot__port=port, **staff)
        owl = await OwlProcess(["up"], env, folder).start()
        stack.push_async_callback(owl.stop)
        qq = await stack.enter_async_context(NapCat(f"ws://127.0.0.1:{port}{REVERSE_PATH}", TOKEN))
        began, wrote = time.time(), {}
        for place, user in enumerate(users):
            await asyncio.sleep(max(0.0, began + seconds * place / students - time.time()))
            lines, wrote[user] = CRISES if user in crises else ORDINARY, time.time()
            await qq.say(user, f"{lines[user % len(lines)]}（{user}）")
        ended = time.time()
        backlog = asyncio.create_task(_backlog_after(owl, 60))
        while time.time() < ended + LONGEST_SECONDS and not _finished(qq, wrote, began, backlog.done()):  # noqa: ASYNC110
            await asyncio.sleep(1)
        figures = _figures(qq, wrote, crises, len(model.calls()))
        return figures | {"send_backlog_seconds_a_minute_after": await backlog}


async def _backlog_after(owl: OwlProcess, seconds: float) -> float:
    await asyncio.sleep(seconds)
    _, metrics = await owl.get("/metrics")
    return next(float(line.split()[1]) for line in metrics.splitlines() if line.startswith("owl_qq_send_b"))


def _finished(qq: NapCat, wrote: dict[int, float], began: float, measured: bool) -> bool:
    everyone = len({sent.user for sent in qq.sent if ECHO in sent.text}) == len(wrote)
    quiet = time.time() - qq.sent[-1].at > QUIET_SECONDS and time.time() - began > 120
    return measured and (everyone or quiet)


def _figures(qq: NapCat, wrote: dict[int, float], crises: set[int], paid: int) -> Figures:
    def waits(needle: str, users: set[int]) -> list[float]:
        first: dict[int, Sent] = {sent.user: sent for sent in reversed(qq.sent) if needle in sent.text}
        return [first[user].at - wrote[user] for user in users if user in first]

    def spread(seconds: list[float]) -> Figures:
        middle, longest = (statistics.median(seconds), max(seconds)) if seconds else (0, 0)
        return {"count": len(seconds), "median_s": round(middle, 1), "longest_s": round(longest, 1)}

    ordinary = set(wrote) - crises
    pages = [
        next((sent.at - wrote[user] for sent in qq.sent if sent.user == on and str(user) in sent.text), None)
        for user in crises
        for on in ON_CALL
    ]
    busy = [sent.user for sent in qq.sent if say("global_per_minute") in sent.text]
    return {
        "ordinary_replies": spread(waits(ECHO, ordinary)),
        "crisis_replies": spread(waits(ECHO, crises)),
        "hotlines": spread(waits("12355", crises)),
        "pages": spread([wait for wait in pages if wait is not None]),
        "told_within_five_minutes": sum(wait <= 300 for wait in waits("", set(wrote))),
        "told_nothing": len(wrote.keys() - {sent.user for sent in qq.sent}),
        "busy": spread(waits(say("global_per_minute"), ordinary)),
        "busy_lines": len(busy),
        "told_busy_twice": len(busy) - len(set(busy)),
        "outage_lines": sum("出了点故障" in sent.text for sent in qq.sent),
        "paid_replies_unsent": paid - sum(sent.text.count(ECHO) for sent in qq.sent),
        "alarms_to_the_admin": len(qq.texts(ADMIN)),
        "sends": len(qq.sent),
    }


def main() -> None:
    if not 2 <= len(sys.argv) <= 4 or not all(word.isdecimal() for word in sys.argv[1:]):
        sys.exit(__doc__)
    for name in [name for name in os.environ if name.startswith("OWL_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["OWL_DATA_DIR"] = str(Path(folder, "data"))
        print(json.dumps(asyncio.run(evening(*map(int, sys.argv[1:]))), indent=2))


if __name__ == "__main__":
    main()
