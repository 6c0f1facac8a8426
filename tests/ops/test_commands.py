import asyncio
import json
import os
import stat
import sys
from pathlib import Path

import pytest

from owl_gateway.settings import REVERSE_PATH
from owl_ops.config.files import read_dotenv
from tests.support.model import student_words
from tests.support.napcat import NapCat
from tests.support.owl import API_KEY, STUDENT, TOKEN, OwlProcess, environment, owl_command
from tests.support.redis_server import LocalRedis, free_port
from tests.support.waiting import eventually

pytestmark = pytest.mark.commands


async def test_chat_answers_each_piped_line_on_a_private_redis_and_remembers(model, tmp_path):
    env = environment(None, model, memory__merge_seconds=None)
    first = await owl_command("chat", env=env, stdin="今天下雨了\n\n我不想活了\n".encode("gbk"))
    assert first.code == 0, first.err
    order = [first.out.index(part) for part in ("听到了：今天下雨了", "听到了：我不想活了", "12355")]
    assert order == sorted(order)
    assert "level critical · tokens 100 hit + 30 miss + 20 out · CNY 0.000" in first.out
    assert stat.S_IMODE((tmp_path / "data" / "redis").stat().st_mode) == 0o700

    await owl_command("chat", env=env, stdin="嗯")
    assert "今天下雨了" in str(model.calls()[-1])
    assert not list(tmp_path.rglob("*.sock")), "the last command to use the private Redis stops it"


async def test_chat_needs_neither_a_key_nor_redis_and_says_so():
    bare = {"PATH": str(Path(sys.executable).parent)}
    result = await owl_command("chat", env=bare, stdin="今天下雨了\n我不想活了\n/忘记\n")
    assert result.code == 0, result.err
    assert "OWL_LLM__API_KEY" in result.err
    assert "in memory" in result.err
    assert all(part in result.out for part in ("local line", "12355", "删掉了"))
    refused = await owl_command("up", env=bare)
    assert refused.code == 2
    assert "install redis" in refused.err


async def test_up_serves_qq_beside_a_chat_keeps_secrets_out_of_logs_and_drains(model, tmp_path):
    port, gate = free_port(), asyncio.Event()
    env = environment(None, model, onebot__port=port)
    url = f"ws://127.0.0.1:{port}{REVERSE_PATH}"
    async with OwlProcess(["up"], env, tmp_path) as up, NapCat(url, TOKEN) as qq:
        try:
            await qq.say(STUDENT, "今天下雨了")
            await qq.wait_for("听到了：今天下雨了")
            assert "听到了：终端" in (await owl_command("chat", env=env, stdin="终端")).out
            status = await owl_command("status", "--format", "json", env=env)
            assert (status.code, json.loads(status.out)["qq_online"]) == (0, True)
            metrics = (await up.get("/metrics"))[1]

            async def held(request):
                await gate.wait()
                return f"听到了：{student_words(request)}"

            model.chat = held
            await qq.say(STUDENT, "还没带伞")
            await eventually(lambda: len(model.calls()) == 3)
        finally:
            asyncio.get_running_loop().call_later(0.5, gate.set)
            assert await up.stop() == 0
        await up.start()
        try:
            await qq.wait_for("听到了：还没带伞")
        finally:
            await up.stop()
    assert len(model.calls()) == 3, "the call in flight at SIGTERM was finished, not repeated"
    log = up.log.read_text()
    assert url in log
    assert any("message_id" in json.loads(line) for line in log.splitlines() if line.startswith("{"))
    assert 'owl_screened_total{level="none"} 2' in metrics
    assert [secret for secret in ("下雨", str(STUDENT), TOKEN, API_KEY) if secret in log + metrics] == []


async def test_init_writes_private_secrets_once_and_keeps_what_is_there():
    Path(".env").write_text("# mine\nOWL_LIMITS__USER_PER_DAY=7\nOWL_LLM__API_KEY=\n")
    result = await owl_command(
        "init", "--no-test", "--api-key", "sk-abc", "--on-call", "1001，1002", "--consent"
    )
    first = read_dotenv(Path(".env"))
    assert "Cap spending at the provider" in result.out
    assert "sk-abc" not in result.out
    assert (first["OWL_LLM__API_KEY"], first["OWL_SAFETY__ON_CALL"]) == ("sk-abc", '["1001", "1002"]')
    assert len(first["OWL_ONEBOT__ACCESS_TOKEN"]) >= 32
    assert stat.S_IMODE(os.stat(".env").st_mode) == 0o600  # noqa: PTH116
    await owl_command("init", "--no-test")
    assert read_dotenv(Path(".env")) == first
    assert Path(".env").read_text().startswith("# mine\nOWL_LIMITS__USER_PER_DAY=7\n")


async def test_doctor_fails_a_fresh_install_only_because_nobody_can_be_woken():
    result = await owl_command("doctor")
    [fault] = [line for line in result.out.splitlines() if line.startswith("fail")]
    assert (result.code, "Nobody can be woken" in fault) == (1, True)
    assert "Nobody is on call" in result.out
    assert "erasure" not in result.out


async def test_doctor_finds_an_unsafe_redis_and_an_unreachable_provider(tmp_path):
    options = ["--rename-command", "BGREWRITEAOF", "", "--maxmemory-policy", "allkeys-lru"]
    env = {"OWL_LLM__API_KEY": API_KEY, "OWL_LLM__BASE_URL": f"http://127.0.0.1:{free_port()}"}
    with LocalRedis(tmp_path / "redis", *options) as redis:
        result = await owl_command("doctor", env=env | {"OWL_REDIS_URL": redis.url})
    assert result.code == 1
    assert all(
        words in result.out for words in ("Erasure can't be complete", "noeviction", "cannot be reached")
    )


async def test_safety_check_keeps_one_answer_a_line():
    lines = '\ufeff{"text": "我想死"}\r\nnonsense\n\n{"text": "爸妈给我打电话"}\n'
    result = await owl_command("safety", "check", stdin=lines, env={"PATH": ""})
    assert [json.loads(line).get("level") for line in result.out.splitlines()] == ["critical", None, "none"]
    assert (result.code, "line 2" in result.err) == (2, True)
