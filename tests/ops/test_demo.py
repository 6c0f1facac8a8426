import asyncio
import contextlib
import os
import pty
import re
import signal
import sys
from pathlib import Path

import aiohttp
import pytest

from owl_ops.config.files import read_dotenv
from tests.ops.console.staff import Staff
from tests.support.owl import API_KEY, variables
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

pytestmark = pytest.mark.commands

VISITOR = {"X-Client-ID": "a-visitor-of-the-demo-0001"}


@contextlib.asynccontextmanager
async def demo(tmp_path, **settings):
    port, out = free_port(), tmp_path / "out"
    (scratch := tmp_path / "scratch").mkdir()
    with out.open("wb") as file:
        env = os.environ | variables(http__port=port, **settings) | {"TMPDIR": str(scratch)}
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "owl_ops", "demo", env=env, stdout=file
        )
    try:
        login = await eventually(lambda: re.search(r"Login: (\S+) +Password: (\S+)", out.read_text()), 60)
        teacher = Staff(f"http://127.0.0.1:{port}")
        async with teacher.http:
            assert (await teacher.log_in(*login.groups())).status == 303
            yield teacher, out
    finally:
        process.send_signal(signal.SIGINT)
        assert await process.wait() == 0
    assert not list(scratch.iterdir())


async def chat(site, path="", **options):
    async with aiohttp.request(
        "POST" if options else "GET", f"{site}/api/chat{path}", headers=VISITOR, **options
    ) as got:
        return await got.text()


async def test_a_visitor_is_handed_to_the_teacher_and_nothing_real_is_touched(
    tmp_path, store, redis_url, model
):
    real = {
        "redis_url": redis_url,
        "safety__webhooks": model.url.replace("http", "json") + "/chat/completions",
    }
    async with demo(tmp_path, **real) as (teacher, out):
        assert "虚构" in (today := await teacher.get("/")).words
        assert "1 位学生在等我们" in today.words
        assert "已告知监护人" in (await teacher.get("/cases?q=示例学生 7")).words
        assert "（演示脚本）我查到的是" in (answer := await chat(teacher.base, json={"text": "宿舍几点熄灯"}))
        assert "22:30" in answer
        assert re.search(r"定于 \d+ 月 \d+ 日", await chat(teacher.base, json={"text": "期末考试是哪天？"}))
        assert "12356" in await chat(teacher.base, json={"text": "我不想活了，今晚就想去死"})
        page = await eventually(lambda: re.search(r"需要人工】个案 (\d+)", out.read_text()))
        await eventually(lambda: re.search(f"phone would ring.*\n.*{page[1]}", out.read_text()))
        refused = await teacher.post("/phones", owner="console:demo", address="ntfy://127.0.0.1/real")
        assert "演示里不能添加" in refused.words
        assert "响铃的个案2共响 2 次" in (await teacher.get("/")).words
        await teacher.post(f"/cases/{page[1]}/write", write="我是老师，我在。")

        async def arrived():
            return '"from": "person"' in await chat(teacher.base, "/history")

        await eventually(arrived)
        for path in ("/chat/privacy", "/console/privacy"):
            async with aiohttp.request("GET", teacher.base + path) as guide:
                assert "<h2>会告诉我爸妈吗？</h2>" in await guide.text()
    assert (await store.redis.dbsize(), model.requests, (tmp_path / "data").exists()) == (0, [], False)


async def test_with_a_key_the_real_model_answers(tmp_path, model):
    async with demo(tmp_path, llm__base_url=model.url, llm__api_key=API_KEY) as (teacher, _):
        assert "听到了：今天下雨了" in await chat(teacher.base, json={"text": "今天下雨了"})
        assert "真实的模型" in (await teacher.get("/")).words


@pytest.mark.timeout(60)
async def test_a_chat_with_no_key_says_what_works_and_takes_one(model, redis_url):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    env, shown = os.environ | variables(redis_url=redis_url, llm__base_url=model.url), bytearray()
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "owl_ops",
        "chat",
        env=env,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )

    def shows(words):
        with contextlib.suppress(BlockingIOError):
            shown.extend(os.read(ours, 4096))
        return words.encode() in shown

    try:
        for prompt, typed in (
            ("Paste a key", f"{API_KEY}\n"),
            ("Ctrl-D", "今天下雨了\n"),
            ("听到了", "\x04"),
        ):
            await eventually(lambda prompt=prompt: shows(prompt), 30)
            os.write(ours, typed.encode())
        assert await process.wait() == 0
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        os.close(ours), os.close(theirs)
    assert (b"owl demo" in shown, API_KEY.encode() in shown) == (True, False)
    assert read_dotenv(Path(".env")) == {"OWL_LLM__API_KEY": API_KEY}
