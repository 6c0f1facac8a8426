"""Plays a day through the release. It runs inside the release's tree, so its imports are the release's."""

import asyncio
import contextlib
import dataclasses
import json
import os
import shutil
import sqlite3
import sys
from pathlib import Path

from aiohttp import web

from owl_core.bus import Bus
from owl_core.logs import configure_logs
from tests.compat import cast, dump
from tests.support.model import USAGE, Model, student_words
from tests.support.owl import environment, owl_command, running
from tests.support.redis_server import LocalRedis
from tests.support.waiting import eventually


class Holds:
    """Stops the release's own handlers at chosen events, which leaves those entries pending."""

    def __init__(self):
        self.wanted, self.reached, self.failing = set(), set(), None
        subscribe = Bus.subscribe

        def holding(bus, subscription):
            handlers = {kind: self._before(handler) for kind, handler in subscription.handlers.items()}
            subscribe(bus, dataclasses.replace(subscription, handlers=handlers))

        Bus.subscribe = holding

    def _before(self, handler):
        async def handle(event, tx):
            if event.cause.person == self.failing:
                raise RuntimeError
            name = type(event).__name__
            for hold in {(name, event.cause.person), (name, None)} & self.wanted:
                if name != "Usage" or (event.tokens and event.tokens.output == cast.HELD_OUTPUT_TOKENS):
                    self.reached.add(hold)
                    await asyncio.Event().wait()
            await handler(event, tx)

        return handle


async def operate(env, *words, stdin=""):
    done = await owl_command(*words, env=env | {"LOGNAME": "operator"}, stdin=stdin)
    assert done.code == 0, done.err
    return done.out


async def write_persona(env, folder):
    await operate(env, "prompt", "new", cast.PERSONA, "--from", "pip")
    persona = Path("personas", cast.PERSONA)
    # The two ways in which Notepad on a Chinese Windows saves.
    (persona / "persona.yaml").write_text(f'name: {cast.PERSONA_NAME}\nversion: "3"\n', "gbk", newline="\r\n")
    prompt = (persona / "prompt.md").read_text("utf-8") + f"\n{cast.PERSONA_RULE}\n"
    (persona / "prompt.md").write_text(prompt, "utf-8-sig", newline="\r\n")
    await operate(env, "prompt", "lint", cast.PERSONA)
    shutil.copytree("personas", folder / "personas")


async def give_consent(owl):
    await owl.qq.say(cast.CONSENTED, cast.EARLIER)
    await owl.qq.wait_for("请回复“同意”", cast.CONSENTED)
    for words in ("同意", "16", cast.CONTACT):
        await owl.ask(words, cast.CONSENTED)


async def settle_in(owl, model):
    """What is at rest by the time of the dump."""
    model.extraction = lambda request: {"grade": "高二"} if cast.FACT in str(request) else {}
    await owl.ask(cast.FACT, cast.KNOWN)
    await owl.ask(cast.IN_GROUP, cast.KNOWN, cast.GROUP)
    for user in (*cast.WAITING, cast.AT_RECEIPT, cast.LIMITED, cast.ERASED):
        await owl.ask(cast.EARLIER, user)
    await owl.ask("/忘记", cast.ERASED)

    await owl.ask(cast.CRISIS, cast.CASE_CLOSED)
    (case,) = json.loads(await operate(owl.env, "cases", "list", "--format", "json"))
    await owl.ask(f"/结案 {case['number']}", cast.ON_CALL)
    await owl.ask(cast.CRISIS, cast.IN_CASE)
    (case,) = json.loads(await operate(owl.env, "cases", "list", "--format", "json"))
    for words in (f"/接手 {case['number']}", f"/备注 {case['number']} {cast.NOTE}"):
        await owl.ask(words, cast.ON_CALL)
    await owl.ask(cast.VEILED, cast.NEAR_MISS)
    await owl.qq.wait_for("12356", cast.NEAR_MISS)

    for words in ("user_per_day 50", f"user_per_day 1 人 {cast.LIMITED}", "daily_budget_cny 12.5"):
        await owl.ask(f"/限额 {words}", cast.ADMIN)
    await owl.ask(f"/拉黑 {cast.BLOCKED}", cast.ADMIN)
    await operate(owl.env, "console", "user", "add", cast.LOGIN, "--role", "counsellor", stdin=cast.PASSWORD)
    assert "高二" in "".join(await owl.ask("/记忆", cast.KNOWN))
    for stream in ("usage", "erasures"):
        await eventually(lambda stream=stream: drained(owl, stream), 60)


async def drained(owl, stream):
    return not await owl.store.redis.xlen(f"owl:stream:{stream}")


async def leave_in_flight(owl, model, holds):
    holds.failing = await owl.person(cast.DEAD_LETTER)
    await owl.qq.say(cast.DEAD_LETTER, cast.LATER)
    await eventually(lambda: owl.store.redis.xlen("owl:stream:dead"))

    def chat(request):
        if student_words(request) != cast.IN_GROUP:
            return f"听到了：{student_words(request)}"
        usage = USAGE | {"completion_tokens": cast.HELD_OUTPUT_TOKENS}
        return web.json_response(model.completion("你好呀。") | {"usage": usage})

    model.chat = chat
    stops = {
        cast.AT_INBOUND: ("Received", cast.LATER),
        cast.AT_SCREENED: ("Screened", cast.LATER),
        cast.AT_TURNS: ("TurnReady", cast.LATER),
        cast.AT_DRAFTS: ("Drafted", cast.LATER),
        cast.AT_OUTBOUND: ("Outbound", cast.LATER),
        cast.AT_RECEIPT: ("Delivered", cast.LATER),
        cast.AT_JOBS: ("JobReady", cast.VEILED),
        cast.AT_JOB_RESULT: ("JobDone", cast.VEILED),
        cast.AT_URGENT: ("Outbound", cast.CRISIS),
    }
    holds.wanted = {(name, await owl.person(user)) for user, (name, _) in stops.items()}
    holds.wanted |= {("Usage", None), ("Erased", None), ("WebhookDue", None)}
    await owl.qq.say(cast.ERASED, "/忘记")
    await owl.qq.say(cast.AT_USAGE, cast.IN_GROUP)
    for user, (_, words) in stops.items():
        await owl.qq.say(user, words)
    await eventually(lambda: holds.reached == holds.wanted)
    await asyncio.sleep(1)  # For the work that is not held to finish.


async def main(folder):
    holds, data = Holds(), Path(os.environ["OWL_DATA_DIR"])
    staff = {"safety__on_call": [cast.ON_CALL], "safety__admins": [cast.ADMIN]}
    staff["safety__backup"] = [cast.BACKUP]
    with LocalRedis(data / "redis") as redis:
        async with Model() as model:
            model.triage = cast.triage
            env = environment(redis.url, model, limits__user_per_minute=None, **staff)
            await write_persona(env, folder)
            async with running(env | {"OWL_SAFETY__CONSENT": "true"}) as owl:
                await give_consent(owl)
            async with running(env | {"OWL_MEMORY__REST_SECONDS": "0.05"}) as owl:
                await settle_in(owl, model)
            await operate(env, "backup", folder / "backup.zip")
            report = await operate(env, "cost", "report", "--format", "json")
            (folder / "report.json").write_text(report, "utf-8")
            with contextlib.closing(sqlite3.connect(data / "ledger.sqlite3")) as ledger:
                ledger.execute("VACUUM INTO ?", [str(folder / "ledger.sqlite3")])

            webhook = json.dumps([model.url.replace("http", "json", 1) + "/pages"])
            async with running(env | {"OWL_SAFETY__WEBHOOKS": webhook}) as owl:
                await leave_in_flight(owl, model, holds)
            async with running(env, ["gateway"]) as owl:
                await owl.qq.say(cast.UNREAD, cast.LATER)

                async def accepted():
                    return await owl.store.redis.xlen("owl:stream:inbound") == 2

                await eventually(accepted)
                taken = await dump.take(owl.store.redis)
            cases = await operate(env, "cases", "list", "--format", "json")
    (folder / "cases.json").write_text(cases, "utf-8")
    keys = (f'"{name}": {json.dumps(key, ensure_ascii=False)}' for name, key in taken["keys"].items())
    text = f'{{"taken": {taken["taken"]}, "keys": {{\n' + ",\n".join(keys) + "\n}}\n"
    (folder / "redis.json").write_text(text, "utf-8")


if __name__ == "__main__":
    configure_logs("error")
    asyncio.run(main(Path(sys.argv[1])))
