"""A school's ordinary use, over HTTPS, at the shipped defaults."""

import asyncio
import re
import time

import aiohttp
import pytest
from yarl import URL

from tests.containers.outside import BREAKS_THE_MODEL, REPLY, THINKING_SECONDS
from tests.containers.school import HOTLINE
from tests.containers.stack import PATIENCE, slowly
from tests.deploy.deployment import OURS, dashboards, queries
from tests.gateway.web.visitor import CRISIS
from tests.ops.knowledge.papers import EXAM, word
from tests.support.owl import API_KEY, ON_CALL

pytestmark = [pytest.mark.containers, pytest.mark.timeout(1500)]

SETTINGS = {"OWL_SAFETY__ON_CALL": ON_CALL}
GRAFANA_WINDOWS = re.compile(r"\$__(rate_interval|interval|range)")


async def fetch(school, url):
    async with aiohttp.request("GET", URL(url, encoded=True), ssl=school.tls, allow_redirects=False) as got:
        return got.status, got.headers.get("Location")


async def test_a_student_sees_that_she_is_thinking_and_then_gets_the_models_reply(school):
    student, arrived = school.student(), {}
    request = {"json": {"text": "今天考试没考好"}, "headers": {"X-Client-ID": student.client}}
    async with aiohttp.request("POST", f"{student.base}/api/chat", ssl=school.tls, **request) as response:
        async for line in response.content:
            arrived |= {each: time.monotonic() for each in ("thinking", REPLY) if each in line.decode()}
    assert arrived[REPLY] - arrived["thinking"] > THINKING_SECONDS / 2, "the stream was buffered"


async def test_a_crisis_pages_the_webhook_and_a_teacher_answers_from_the_console(school):
    student = school.student()
    assert HOTLINE in dict((await student.say(CRISIS)).results)["hotline"]
    (case,) = await school.stack.owl_json("cases", "list")
    await school.is_sent("pages", case["number"])
    async with school.teacher() as teacher:
        assert CRISIS in (await teacher.get(f"/cases/{case['number']}")).words
        await teacher.post(f"/cases/{case['number']}/write", write="我是王老师，我在")
        assert all(cookie["secure"] for cookie in teacher.http.cookie_jar)
    assert "我是王老师，我在" in (await student.receives("human"))[0]


async def test_caddy_serves_the_pages_and_nothing_else(school):
    base = school.stack.url("https")
    for path in ("/chat/", "/chat/privacy", "/api/chat/presets", "/console/login"):
        assert await fetch(school, base + path) == (200, None), path
    assert await fetch(school, base + "/") == (302, "/chat/")
    for private in ("metrics", "healthz", "asyncapi.json", "onebot/v11/ws"):
        for way in ("/{}", "//{}", "/chat/../{}", "/chat/%2e%2e/{}", "/console/..%2f{}", "/{}/../chat/"):
            assert (await fetch(school, base + way.format(private)))[0] == 404, way.format(private)
    assert await fetch(school, school.stack.url("http") + "/chat/") == (308, "https://127.0.0.1/chat/")


async def test_the_bill_prometheus_and_every_panel_show_the_traffic(school):
    stack = school.stack

    async def traffic(qq, first):
        """Some chat, a student in danger and a teacher, a failed model call and a message over the limit."""
        said = {first + number: "今天考试没考好，有什么书推荐吗" for number in range(3)}
        said |= {first - 1: CRISIS, first - 2: BREAKS_THE_MODEL, first - 3: "哈" * 2500}
        for user, words in said.items():
            await qq.say(user, words)
        page = await qq.wait_for(str(first - 1), user=ON_CALL, timeout=PATIENCE)
        number = re.findall(r"个案 (\d{6})", page.text)[-1]
        await qq.say(ON_CALL, f"/回复 {number} 我在")
        await qq.wait_for("真人消息", user=first - 1, timeout=PATIENCE)
        await qq.wait_for(REPLY, user=first, timeout=PATIENCE)

    async def empty_panels():
        asked = [each for dashboard in dashboards().values() for each in queries(dashboard)]
        return [each for each in asked if not await stack.values(GRAFANA_WINDOWS.sub("5m", each[1]))]

    async def billed():
        calls = (await stack.owl_json("cost", "report"))["total"]["calls"]
        answered = (await stack.get_json("outside", "/seen"))["answered"]
        return calls == answered and await stack.values("sum(owl_month_calls)") == [calls]

    async with school.qq() as qq:
        # A rate needs a series to be seen by one scrape and to have grown by the next.
        for wave in range(1, 7):
            await traffic(qq, wave * 100_000)
            await asyncio.sleep(16)
            if not (empty := await empty_panels()):
                break
    assert empty == []
    assert await stack.values("sum(up)") == [len(OURS)]
    await slowly(billed)
    assert float((await stack.owl_json("cost", "report"))["total"]["cost_cny"]) > 0
    await school.is_sent("heartbeats", "Heartbeat")


async def test_one_doctor_tries_every_services_secrets(school):
    async with school.qq() as qq:
        before = len(await school.posts("pages"))
        said = await school.stack.owl("doctor", "--test-page")
        await qq.wait_for(user=ON_CALL)
    assert re.search("^ok +chat model: .*answers", said, re.MULTILINE), said
    assert len(await school.posts("pages")) > before


async def test_files_go_in_through_standard_input(school):
    stack = school.stack
    await stack.owl("kb", "add", "-", "--name", "期中考试.docx", stdin=word(EXAM))
    assert "明德楼" in str(await stack.owl_json("kb", "search", "期中考试的考场在哪里"))
    await stack.owl("roster", "import", "-", stdin="姓名,QQ,班级\n林小满,310009,高二3班\n".encode("gbk"))
    async with school.qq() as qq, school.teacher() as teacher:
        await qq.say(310009, CRISIS)
        await qq.wait_for(HOTLINE, user=310009)
        numbers = [case["number"] for case in await stack.owl_json("cases", "list")]
        pages = [(await teacher.get(f"/cases/{number}")).words for number in numbers]
    assert sum("林小满" in page for page in pages) == 1


async def test_privacy_verify_finds_words_until_they_are_erased(school):
    stack, words = school.stack, "我养了一只叫糯米团的仓鼠"

    async def verify():
        command = ("run", "--rm", "-T", "memory", "owl", "privacy", "verify", 310010, "--text", words)
        return await stack.compose(*command, check=False)

    async def clean():
        return (await verify()).code == 0

    async with school.qq() as qq:
        await qq.say(310010, words)
        await qq.wait_for(REPLY, user=310010)
    assert words in await stack.owl("privacy", "export", 310010, "--format", "html")
    found = await verify()
    assert (found.code, b"FOUND" in found.out) == (1, True)
    await stack.owl("privacy", "erase", 310010)
    await slowly(clean)


async def test_no_log_holds_a_students_words_or_a_secret_even_when_a_request_fails(school):
    stack, student = school.stack, school.student()
    await student.say(CRISIS)
    await stack.compose("stop", "gateway")
    assert (await stack.containers())["gateway"]["State"]["ExitCode"] == 0
    assert (await student.say(CRISIS)).status == 502
    await stack.up()
    logs = await stack.logs()
    assert "502" in logs
    assert [each for each in (CRISIS, API_KEY, student.client, "hooks/") if each in logs] == []


async def test_a_backup_is_restored_on_a_new_host_before_its_first_start(school):
    stack = school.stack
    await school.student().say(CRISIS)
    cases = {case["number"] for case in await stack.owl_json("cases", "list")}
    calls = (await stack.owl_json("cost", "report"))["total"]["calls"]
    backup = (await stack.inside("console", "owl", "backup", "-")).out
    key = (await stack.owl("backup", "--show-key")).strip()
    await stack.remove()
    # All that the school has kept is its file and its key.
    settings = (dotenv := stack.folder / ".env").read_text().splitlines()
    dotenv.write_text(
        "\n".join([*(line for line in settings if "OWL_SAFETY__" not in line), f"OWL_BACKUP__KEY={key}"])
    )
    await stack.compose("run", "--rm", "-T", "console", "owl", "restore", "-", stdin=backup)
    await stack.up()
    assert "nobody_on_call" not in (await stack.owl_json("status"))["missing"]
    await stack.owl("restore", "-", stdin=backup)
    assert {case["number"] for case in await stack.owl_json("cases", "list")} == cases
    assert (await stack.owl_json("cost", "report"))["total"]["calls"] >= calls > 0
    await slowly(school.has_a_nightly_backup)
