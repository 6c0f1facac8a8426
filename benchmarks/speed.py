"""Measures OWL from outside, as real processes between a simulated NapCat and a scripted model.

Run it from the repository's root: uv run python -m benchmarks.speed up|split|cost|start [--against COMMIT]
"""

import argparse
import asyncio
import contextlib
import io
import itertools
import json
import os
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Coroutine
from pathlib import Path
from typing import Any

import psutil

from owl_billing.pricing.prices import load_prices
from owl_core.contracts.events import Tokens
from owl_gateway.settings import REVERSE_PATH
from owl_ops.config.settings import SERVICES
from owl_ops.evaluation.tokens import estimate_tokens
from tests.support.model import CHAT_MODEL, SMALL_MODEL, Model, purpose, student_words
from tests.support.napcat import NapCat
from tests.support.owl import TOKEN, OwlProcess, environment, owl_command
from tests.support.redis_server import free_port

OPT_OUTS = {
    "onebot__send_gap_seconds": 0,
    "memory__merge_seconds": 0,
    "limits__user_per_minute": 0,
    "limits__user_per_day": 0,
    "limits__global_per_minute": 0,
    "billing__daily_budget_cny": 0,
    "billing__monthly_budget_cny": 0,
    "llm__small_model": SMALL_MODEL,
}
"""What is measured is OWL's own work, so nothing may wait on purpose or be turned away."""
SAYINGS = [
    "下午的化学实验做了两遍才成功",
    "放学路上看到一只橘猫在晒太阳",
    "这周轮到我们组值日",
    "英语课换了新的座位",
]
ECHO = "收到："
ANSWER = (
    "听你这么一说，画面一下子就出来了。学校里的日子常常就是这些零碎的小事串起来的，过些时候回头看还挺有意思。"
)
OFF_PEAK = 1798848000  # A Saturday.
PATIENCE_SECONDS = 30
ROOT = Path(__file__).parents[1]

Figures = dict[str, Any]
accounts = itertools.count(100_000)


class TimedNapCat(NapCat):
    def __init__(self, url: str) -> None:
        super().__init__(url, TOKEN)
        self._replies: defaultdict[int, asyncio.Queue[float]] = defaultdict(asyncio.Queue)

    def _deliver(self, params: dict[str, Any], group: int | None) -> dict[str, Any]:
        result = super()._deliver(params, group)
        if ECHO in self.sent[-1].text:
            self._replies[self.sent[-1].user].put_nowait(time.perf_counter())
        return result

    async def talk(self, turns: int) -> list[float]:
        """One new person's waits, in seconds. An unanswered turn ends their conversation."""
        user, waits = next(accounts), []
        with contextlib.suppress(TimeoutError):
            for turn in range(turns):
                began = time.perf_counter()
                await self.say(user, f"{SAYINGS[turn % len(SAYINGS)]}（{user}-{turn}）")
                waits.append(await asyncio.wait_for(self._replies[user].get(), PATIENCE_SECONDS) - began)
        return waits

    async def crowd(self, people: int, turns: int, model_seconds: float = 0) -> Figures:
        began = time.perf_counter()
        talks = await asyncio.gather(*(self.talk(turns) for _ in range(people)))
        added = [(wait - model_seconds) * 1000 for waits in talks for wait in waits]
        return {
            "p50_ms": round(statistics.median(added), 1),
            "p99_ms": round(statistics.quantiles(added, n=100, method="inclusive")[-1], 1),
            "turns_a_second": round(len(added) / (time.perf_counter() - began), 1),
            "unanswered": people * turns - len(added),
        }


class CachingModel(Model):
    """Counts tokens by DeepSeek's rule of thumb.

    As there, a hit is an earlier request, with or without its answer, or an opening that two have shared.
    """

    def __init__(self) -> None:
        super().__init__()
        self.spent: defaultdict[str, Tokens] = defaultdict(Tokens)
        self._cached: set[str] = set()

    def completion(self, answer: Any) -> dict[str, Any]:
        body, request = super().completion(answer), self.requests[-1]
        reply = body["choices"][0]["message"]["content"]
        tools = json.dumps(request.get("tools", ""), ensure_ascii=False)
        text = tools + "".join(f"{each['content']}\0" for each in request["messages"])
        openings = {os.path.commonprefix([text, known]) for known in self._cached}  # noqa: RUF071
        hit = estimate_tokens(max(openings & self._cached, key=len, default=""))
        self._cached.update([text, f"{text}{reply}\0", max(openings, key=len, default="")])
        self.spent[purpose(request)] += Tokens(
            hit=hit, miss=estimate_tokens(text) - hit, output=estimate_tokens(reply)
        )
        return body


@contextlib.asynccontextmanager
async def product(model: Model, commands: list[list[str]], **changes: Any) -> AsyncIterator[TimedNapCat]:
    port, folder = free_port(), Path(os.environ["OWL_DATA_DIR"]).parent
    env = environment(None, model, onebot__port=port, **OPT_OUTS | changes)
    async with contextlib.AsyncExitStack() as stack:
        for words in commands:
            stack.push_async_callback((await OwlProcess(words, env, folder).start()).stop)
        yield await stack.enter_async_context(TimedNapCat(f"ws://127.0.0.1:{port}{REVERSE_PATH}"))


async def speed(commands: list[list[str]]) -> Figures:
    async def slow(request: dict[str, Any]) -> str:
        await asyncio.sleep(2)
        return ECHO + student_words(request)

    async with Model() as model, product(model, commands) as qq:
        model.chat = lambda request: ECHO + student_words(request)
        await qq.crowd(4, 3)
        figures = {"one person": await qq.crowd(1, 100), "50 people": await qq.crowd(50, 10)}
        model.chat = slow
        figures["200 people, 2 s model"] = await qq.crowd(200, 3, model_seconds=2)
        memory = sum(child.memory_full_info().pss for child in psutil.Process().children(recursive=True))
        return figures | {"memory_mb": round(memory / 2**20)}


async def cost(people: int = 4, turns: int = 30) -> Figures:
    endings = itertools.cycle(["", "", "后来怎么样了？"])
    async with CachingModel() as model, product(model, [["up"]]) as qq:
        model.chat = lambda _: ECHO + ANSWER + next(endings)
        await qq.crowd(2, 2)
        model.spent.clear()
        await qq.crowd(people, turns)
    total = load_prices().price(CHAT_MODEL, OFF_PEAK, sum(model.spent.values(), Tokens())).cny
    each = {
        name: {kind: round(n / people / turns) for kind, n in tokens} for name, tokens in model.spent.items()
    }
    return {"tokens a turn": each, "cny_per_1000_turns": float(round(total * 1000 / people / turns, 3))}


async def start() -> Figures:
    """From launch to exit of a chat with no input, so it includes stopping."""
    seconds = []
    async with Model() as model:
        for _ in range(5):
            began = time.perf_counter()
            await owl_command("chat", env=environment(None, model, **OPT_OUTS))
            seconds.append(time.perf_counter() - began)
    return {"median_seconds": round(statistics.median(seconds), 2)}


def measure(run: Callable[[], Coroutine[Any, Any, Figures]], source: Path) -> Figures:
    """The product comes from `source`. Its libraries and the simulators are always this checkout's."""
    packages = [source / "core", source / "ops", *source.glob("services/*")]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ.update(OWL_DATA_DIR=f"{folder}/data", PYTHONPATH=os.pathsep.join(map(str, packages)))
        return asyncio.run(run())


def combined(merge: Callable[[list[float]], float], *runs: Figures) -> Figures:
    return {
        name: combined(merge, *values) if isinstance(values[0], dict) else round(merge(values), 3)
        for name in runs[0]
        if len(values := [run[name] for run in runs if name in run]) == len(runs)
    }


def main() -> None:
    runs = {
        "up": lambda: speed([["up"]]),
        "split": lambda: speed([["serve", name] for name in SERVICES]),
        "cost": cost,
        "start": start,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--against", metavar="COMMIT", help="measure that commit too, turn and turn about")
    parser.add_argument("--rounds", type=int, default=1, help="how many runs each median is taken over")
    asked = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("OWL_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as other:
        sources = {"this checkout": ROOT}
        if asked.against:
            archive = subprocess.check_output(["git", "archive", asked.against], cwd=ROOT)
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(other, filter="data")
            sources[asked.against] = Path(other)
        rounds = [
            {name: measure(runs[asked.run], at) for name, at in sources.items()} for _ in range(asked.rounds)
        ]
    figures = combined(statistics.median, *rounds)
    if asked.against:
        figures["ratio"] = combined(lambda pair: pair[0] / pair[1] if pair[1] else pair[0], *figures.values())
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
