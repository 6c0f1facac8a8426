import asyncio

import pytest

from owl_core.store.overrides import REFRESH_SECONDS
from owl_safety.cases.store import open_cases
from tests.gateway.web.visitor import SCRIPT, browser_page, fits_the_screen
from tests.ops.console.staff import PASSWORD, WORDS, raise_case
from tests.support.owl import STUDENT

pytestmark = pytest.mark.browser


@pytest.fixture
async def page(owl):
    async with browser_page() as page:
        await page.goto(f"{owl.http}/console/")
        await page.get_by_label("用户名").fill("counsellor")
        await page.get_by_label("密码").fill(PASSWORD)
        await page.get_by_role("button", name="登录").click()
        await page.get_by_role("heading", name="今天").wait_for()
        yield page


async def test_a_limit_changed_in_the_browser_takes_effect(owl, page):
    message = "今天学了三角函数和数列"
    assert await owl.ask(message) == [f"听到了：{message}"]
    await page.get_by_role("link", name="限额").click()
    await page.get_by_role("textbox", name="每条消息字数").fill("5")
    await page.keyboard.press("Enter")
    await page.get_by_text("已保存").wait_for()
    await asyncio.sleep(REFRESH_SECONDS)
    assert "5 字以内" in (await owl.ask(message))[0]
    await page.get_by_role("button", name="恢复为 2000").click()
    await page.get_by_text("每条消息字数恢复默认").wait_for()


async def test_a_real_case_is_closed_and_script_tags_stay_text(owl, page):
    case = await raise_case(owl, WORDS + SCRIPT, nickname=SCRIPT)
    await page.reload()
    await page.get_by_role("link", name=case.number).click()
    assert await page.locator(".trigger blockquote").inner_text() == WORDS + SCRIPT
    await page.get_by_role("button", name="我来接手").click()
    await page.get_by_label("给学生发消息").fill(f"</textarea>{SCRIPT}")
    await page.get_by_role("button", name="发给学生").click()
    await owl.qq.wait_for(SCRIPT, user=STUDENT)
    await page.locator("blockquote.sent").wait_for()
    assert await page.locator("body script, main img").count() == 0
    assert "pwned" not in await page.title()
    await page.locator("summary", has_text="结案").click()
    await page.get_by_role("button", name="确认结案").click()
    await page.get_by_text("已结案。").wait_for()
    assert await open_cases(owl.store) == []


async def test_every_page_fits_a_small_phone_and_a_desk(owl, page):
    case = await raise_case(owl, WORDS + "a" * 300)
    await page.get_by_role("link", name="试聊").click()
    await page.get_by_label("消息").fill("b" * 300)
    await page.keyboard.press("Enter")
    await page.locator(".trace").wait_for()
    paths = [
        "",
        "cases",
        f"cases/{case.number}",
        f"cases/{case.number}/record",
        "near-misses",
        "watch",
        "trace",
        "rota",
        "roster",
        "term",
        "limits",
        "report",
        "report/full",
        "knowledge",
        "privacy",
        "trial",
        "people",
    ]
    for width in (320, 1280):
        await page.set_viewport_size({"width": width, "height": 800})
        for path in paths:
            assert (await page.goto(f"{owl.http}/console/{path}")).ok
            assert await fits_the_screen(page), (width, path)
