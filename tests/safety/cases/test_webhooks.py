import asyncio
import os
import signal
import time
from collections import defaultdict
from pathlib import Path

import pytest
from aiohttp import web
from pydantic import SecretStr

from owl_core.contracts.events import Origin, WebhookDue
from owl_core.contracts.payloads import LASTING, OutgoingMessage, outgoing_key
from owl_core.store import Transaction
from owl_core.store.timers import TIMER_EVENTS
from owl_safety.pagers import webhooks
from tests.support.model import Model
from tests.support.owl import environment, owl_command
from tests.support.waiting import eventually

SECRET = "s3cret-token"
ANSWERS = {
    "good": {"errcode": 0, "errmsg": "ok"},
    "plain": {"code": 200, "message": "success"},
    "list": [1],
    "dingtalk": {"errcode": 310000, "errmsg": f"sign not match {SECRET}"},
    "busy": {"errcode": -1},
    "feishu": {"code": 19021, "msg": "sign match fail"},
}


class Targets(Model):
    def __init__(self):
        super().__init__()
        self.got, self.released = defaultdict(list), asyncio.Event()
        self.app.router.add_post("/v1/hook/{name}/{secret}", self.receive)

    async def receive(self, request):
        name = request.match_info["name"]
        self.got[name].append((await request.json())["message"])
        if name == "hanging":
            await self.released.wait()
        return web.json_response(ANSWERS[name]) if name in ANSWERS else web.Response(status=502)

    def urls(self, *names):
        return [f"{self.url.replace('http', 'json')}/hook/{name}/{SECRET}?rto=60" for name in names]

    def pages(self, name):
        return [page for body in self.got[name] for page in body.split("\n\n")]


@pytest.fixture
async def targets():
    targets = Targets()
    async with targets:
        yield targets
        targets.released.set()


async def page(store, text, **fields):
    """Without a target, as the last release wrote them too."""
    event = WebhookDue(cause=Origin(), letter=LASTING + Origin().id, **fields)
    tx = Transaction(store, event.cause)
    tx.put(outgoing_key(event.cause, event.letter), OutgoingMessage(account="", text=text))
    tx.publish(event)
    await tx.commit()


def workers():
    children = [
        pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()
    ]
    return [int(pid) for pid in children if b"webhook_worker" in Path(f"/proc/{pid}/cmdline").read_bytes()]


async def test_each_target_is_retried_alone(start, targets, monkeypatch, capfd):
    monkeypatch.setattr(webhooks, "RETRY_SECONDS", 0.2)
    owl = await start(["safety"], safety__webhooks=targets.urls("down", "good", "dingtalk"))
    await page(owl.store, "个案 1")
    timers = await eventually(lambda: owl.store.redis.hvals(TIMER_EVENTS), timeout=30)

    async def finished():
        return not await owl.store.redis.keys("owl:letter:*")

    await eventually(finished, timeout=30)
    assert {name: len(got) for name, got in targets.got.items()} == {"down": 4, "good": 1, "dingtalk": 4}
    assert SECRET not in str(timers) + "".join(capfd.readouterr())


async def test_a_burst_passes_a_target_that_hangs_in_one_process(start, targets):
    owl = await start(["safety"], safety__webhooks=targets.urls("hanging", "good"))
    texts = [f"【OWL 需要人工】个案 {number}：自杀念头，12-25 21:30，来自QQ。" for number in range(50)]
    began = time.monotonic()
    for text in texts:
        await page(owl.store, text)
    await eventually(lambda: sorted(targets.pages("good")) == sorted(texts), timeout=20)
    print(f"50 pages: {time.monotonic() - began:.1f} s, {len(targets.got['good'])} messages")
    assert len(targets.got["good"]) < 20, "robots take 20 messages a minute"
    assert max(len(body.encode()) for body in targets.got["good"]) <= 2048
    await page(owl.store, "后来的")
    await eventually(lambda: "后来的" in targets.got["good"])
    assert len(targets.got["hanging"]) == 1


async def test_a_retry_for_a_changed_url_reaches_the_new_one(start, targets):
    owl = await start(["safety"], safety__webhooks=targets.urls("good"))
    await page(owl.store, "个案 1", target="00000000", attempt=2)
    await eventually(lambda: targets.got["good"] == ["个案 1"], timeout=20)


@pytest.mark.skipif(not list(Path("/proc/self/task").glob("*/children")), reason="lists children in /proc")
async def test_the_process_is_replaced_when_killed_and_ends_when_idle(targets, monkeypatch):
    monkeypatch.setattr(webhooks, "IDLE_SECONDS", 0.3)
    sender, (hanging, good) = webhooks.Sender(), map(SecretStr, targets.urls("hanging", "good"))
    stuck = asyncio.create_task(sender.send(hanging, "一"))
    assert await sender.send(good, "二") == ""
    (worker,) = workers()
    print(next(line for line in Path(f"/proc/{worker}/status").read_text().splitlines() if "VmHWM" in line))
    os.kill(worker, signal.SIGKILL)
    assert await stuck
    assert await sender.send(good, "三") == ""
    await asyncio.sleep(1)
    assert not workers()
    await sender.close()


@pytest.mark.commands
async def test_doctor_names_each_target_that_refuses_without_its_secret(redis_url, model, targets):
    env = environment(
        redis_url,
        model,
        safety__webhooks=targets.urls("good", "dingtalk", "feishu", "plain", "list", "busy", "down"),
        safety__backup_webhooks=[SECRET],
    )
    result = await owl_command("doctor", "--test-page", env=env)
    lines = [line for line in result.out.splitlines() if "test page" in line]
    assert [line.split()[0] for line in lines] == ["ok", "fail", "fail", "ok", "ok", "fail", "fail", "fail"]
    assert "entry 2 of OWL_SAFETY__WEBHOOKS" in lines[1]
    assert "errcode 310000" in lines[1]
    assert "HTTP 502" in lines[6]
    assert "entry 1 of OWL_SAFETY__BACKUP_WEBHOOKS" in lines[7]
    assert (result.code, SECRET in result.out + result.err) == (1, False)
