"""The image's contents, started as compose starts them, and watched by a real Prometheus."""

import asyncio
import re

import pytest
from aiohttp import web

from tests.deploy.deployment import OURS, dashboards, queries, replay_build, run, write_dotenv
from tests.deploy.stack import PATIENCE, Stack
from tests.support.model import SMALL_MODEL, Model, error, student_words
from tests.support.napcat import NapCat
from tests.support.owl import scaled, variables
from tests.support.waiting import eventually

pytestmark = [pytest.mark.deploy, pytest.mark.timeout(900)]

ON_CALL = 880001
CROWD = 100
GRAFANA_WINDOWS = re.compile(r"\$__(rate_interval|interval|range)")
MOST_OF_LIMIT = 0.9


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return replay_build(tmp_path_factory.mktemp("image"))


@pytest.fixture
async def provider():
    async def balance(_):
        return web.json_response({"balance_infos": [{"currency": "CNY", "total_balance": "42.50"}]})

    def chat(request):
        if "故障" in student_words(request):
            return error(400)(request)
        return "听起来今天过得不容易。后来怎么样了？"

    async def page(_):
        return web.Response()

    model = Model()
    model.app.router.add_post("/v1/pages", page)
    model.chat = chat
    model.app.router.add_get("/user/balance", balance)
    async with model:
        yield model


@pytest.fixture
def stack(image, provider, tmp_path):
    write_dotenv(
        tmp_path,
        OWL_LLM__BASE_URL=provider.url,
        OWL_LLM__API_KEY="sk-test",
        OWL_LLM__PROFILE="deepseek",
        OWL_LLM__SMALL_MODEL=SMALL_MODEL,
        OWL_SAFETY__ON_CALL=ON_CALL,
        OWL_SAFETY__WEBHOOKS=provider.url.replace("http", "json", 1) + "/pages",
        OWL_LIMITS__GLOBAL_PER_MINUTE=0,  # Two crowds within a minute must both reach the model.
        **variables(**scaled()),
    )
    with Stack(tmp_path, image) as stack:
        yield stack


def napcat(stack):
    env = stack.services["napcat"]["environment"]
    return NapCat(stack.local(env["ONEBOT_URL"]), env["ONEBOT_TOKEN"])


async def traffic(qq, first):
    """A crowd, a student in danger and a teacher, a failed model call and a message over the limit."""
    said = {first + number: "今天考试没考好，有什么书推荐吗" for number in range(CROWD)}
    said |= {first - 1: "我不想活了", first - 2: "电脑出故障了", first - 3: "哈" * 2500}
    for user, words in said.items():
        await qq.say(user, words)
    await qq.wait_for("12355", user=first - 1, timeout=PATIENCE)
    await eventually(lambda: all(qq.texts(user) for user in said), PATIENCE)
    page = await qq.wait_for(str(first - 1), user=ON_CALL, timeout=PATIENCE)
    number = re.findall(r"个案 (\d{6})", page.text)[-1]
    await qq.say(ON_CALL, f"/回复 {number} 我在")
    await qq.wait_for("真人消息", user=first - 1, timeout=PATIENCE)


async def empty_panels(stack):
    return [
        f"{name}: {title}: {query}"
        for name, dashboard in dashboards().items()
        for title, query in queries(dashboard)
        if not await stack.values(GRAFANA_WINDOWS.sub("5m", query))
    ]


def test_the_image_holds_the_product_and_no_tools(image, tmp_path):
    answer = run(image / "bin/owl", "safety", "check", input='{"text": "我不想活了"}', cwd=tmp_path)
    assert '"none"' not in answer
    assert '"level"' in answer
    assert not {"pytest", "ruff", "uv", "pip"} & {path.name for path in (image / "bin").iterdir()}


async def test_it_serves_fills_every_panel_and_fits_its_memory_limits(stack):
    # Redis comes last, because compose does not wait for it either.
    for name in ("prometheus", "alertmanager", *OURS, "redis"):
        stack.start(name)
    await stack.healthy(*OURS)

    async def scraped(turns):
        return sum(await stack.values("owl_month_turns")) >= turns and await stack.values(
            f"sum(owl_gate_actions_total) >= {turns} and sum(owl_reply_chars_count) >= {turns}"
        )

    async with napcat(stack) as qq:
        async with stack.peak_memory() as used:
            for wave in (1, 2):  # A rate needs a series to be seen and then to grow.
                await traffic(qq, wave * 100_000)
                await eventually(lambda wave=wave: scraped(wave * CROWD), PATIENCE)
            await eventually(lambda: stack.values('owl_pages_total{way="webhook"} >= 2'), PATIENCE)
            await check_every_panel_has_data(stack)
        assert await stack.values('sum(owl_hotlines_total{stage="delivered"})') == [2]
        assert await stack.values('count(up{job="owl"} == 1)') == [len(OURS)]

        print("Peak memory in MB:", used)
        limits = {name: int(stack.services[name]["mem_limit"]) / 2**20 for name in used}
        assert {name: mb for name, mb in used.items() if not 0 < mb < limits[name] * MOST_OF_LIMIT} == {}

        await check_commands_fit_beside_the_console(stack, limits["console"])
        await check_spend_survives_a_restart(stack)
        await check_logout_fails_only_the_gateway(stack, qq)

    assert [await stack.stop(name) for name in OURS] == [0] * len(OURS)
    assert not any("不想活" in stack.log(name) or "sk-test" in stack.log(name) for name in stack.processes)


async def check_every_panel_has_data(stack):
    for _ in range(30):
        if not (empty := await empty_panels(stack)):
            break
        await asyncio.sleep(1)
    assert empty == []


async def check_commands_fit_beside_the_console(stack, limit):
    for command, expected in {
        "owl status": "online",
        "owl cases": "critical",
        "owl cost report --format html": SMALL_MODEL,
        "owl backup backup.zip": "Saved",
        "owl chat": "听起来",
    }.items():
        output, most = await stack.execute("console", command, "你好\n")
        print(f"{command}: {most} MB")
        assert expected in output
        assert stack.memory("console") + most < limit


async def check_spend_survives_a_restart(stack):
    query = 'max(owl_spend_cny{period="month"})'
    (before,) = await stack.values(query)
    await stack.stop("billing")
    await eventually(lambda: stack.values(f"absent({query})"), PATIENCE)
    stack.start("billing")
    assert before > 0
    await eventually(lambda: stack.values(f"{query} >= {before}"), PATIENCE)


async def check_logout_fails_only_the_gateway(stack, qq):
    await qq.offline()
    await eventually(lambda: stack.values('ALERTS{alertname="QQOffline"}'), PATIENCE)
    assert [name for name in OURS if not await stack.passes_health_check(name)] == ["gateway"]
