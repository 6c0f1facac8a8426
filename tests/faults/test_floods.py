"""Anonymous floods against real processes: memory stays bounded, and a student in danger gets through."""

import asyncio
import re
import sys
import time
from pathlib import Path

import pytest

from tests.gateway.web.visitor import CRISIS, Visitor
from tests.support import floods
from tests.support.owl import OwlProcess, environment

pytestmark = [
    pytest.mark.faults,
    pytest.mark.timeout(300),
    pytest.mark.skipif(sys.platform != "linux", reason="/proc"),
]

MOST_ADDED_MB = 55


def peak_mb(owl):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{owl.process.pid}/status").read_text())[1]) // 1024


async def test_the_gateway_stays_small_and_a_crisis_gets_through(start, redis_url, model, tmp_path):
    await start(["safety", "memory", "llm"])
    env = environment(redis_url, model, web_chat__enabled=True)
    async with OwlProcess(["serve", "gateway"], env, tmp_path) as gateway:
        url = f"http://127.0.0.1:{gateway.port}"
        await Visitor(url).say("下雨了")
        before = peak_mb(gateway)
        for request, count in [
            (floods.unfinished_message, 1500),
            (floods.endless_head, 1500),
            (floods.silence, 3000),
            (floods.long_message, 600),
        ]:
            async with floods.flood(gateway.port, request, count):
                began = time.monotonic()
                assert "12356" in (await Visitor(url).say(CRISIS)).text
                waited = time.monotonic() - began
                await asyncio.sleep(3)
            print(f"{request.__name__}: {before} MB to {peak_mb(gateway)} MB, a hotline in {waited:.1f} s")
            assert waited < 10
        assert peak_mb(gateway) - before < MOST_ADDED_MB


async def test_the_console_stays_small_and_its_login_page_opens(redis_url, model, tmp_path):
    async with OwlProcess(["serve", "console"], environment(redis_url, model), tmp_path) as console:
        await console.get("/console/login")
        before = peak_mb(console)
        async with floods.flood(console.port, floods.unfinished_login, 2000), asyncio.timeout(10):
            assert (await console.get("/console/login"))[0] == 200
            await asyncio.sleep(2)
        print(f"{before} MB to {peak_mb(console)} MB")
        assert peak_mb(console) - before < MOST_ADDED_MB
        assert "Traceback" not in console.log.read_text()
