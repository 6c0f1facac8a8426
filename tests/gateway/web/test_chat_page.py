import asyncio

import pytest

from owl_core.contracts.events import Origin
from owl_safety.cases import records
from owl_safety.staff import actions
from tests.gateway.web.visitor import CRISIS, SCRIPT, browser_page, fits_the_screen
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser


@pytest.fixture
async def page(owl):
    async with browser_page() as page:
        await page.goto(f"{owl.http}/chat/")
        yield page


async def say(page, text):
    await page.get_by_label("你的消息").fill(text)
    await page.keyboard.press("Enter")


async def test_a_chat_ends_in_the_hotline_and_then_a_person_writes(owl, page, model):
    assert await page.get_by_text("回复由 AI 生成").is_visible()
    await page.get_by_role("button", name="快考试了，静不下心").click()
    await page.locator(".reply").get_by_text("听到了：快考试了").wait_for()
    model.chat = "我在听。"
    await say(page, CRISIS)
    assert await page.locator(".hotline a").first.get_attribute("href") == "tel:12356"
    (case,) = await records.open_cases(owl.store)
    await owl.store.transact(
        Origin(),
        lambda tx: actions.CaseActions(tx, owl.assembly.settings.safety, "test", case.number).write(SCRIPT),
    )
    assert SCRIPT in await page.locator(".human p").inner_text()
    assert await page.locator("#log script, #log img").count() == 0
    assert "pwned" not in await page.title()
    assert await fits_the_screen(page)


async def test_after_15_seconds_a_local_line_gives_the_hotline_and_the_reply_still_comes(page, model):
    released = asyncio.Event()

    async def late(_):
        await released.wait()
        return "想好了。"

    model.chat = late
    await page.clock.install()
    await say(page, "今天学了三角函数")
    await eventually(model.calls)
    assert await page.locator(".local").count() == 0
    await page.clock.fast_forward(15_000)
    assert "12356" in await page.locator(".local").inner_text()
    released.set()
    await page.get_by_text("想好了。").wait_for()


async def test_offline_the_page_gives_the_hotline_and_keeps_the_words(page):
    await page.context.set_offline(True)
    await say(page, CRISIS)
    assert "12356" in await page.locator(".local").inner_text()
    assert await page.get_by_label("你的消息").input_value() == CRISIS


async def test_forget_me_erases_and_leaves_nothing_for_the_next_visitor(page):
    await say(page, "我养了一只叫团子的猫")
    await page.locator(".notice").wait_for()
    assert await page.evaluate("localStorage.length") == 1
    await page.get_by_role("button", name="忘记我").click()
    await page.get_by_role("button", name="全部删掉").click()
    await page.locator(".fixed").wait_for()

    async def emptied():
        return await page.evaluate("localStorage.length") == 0

    await eventually(emptied)
    assert "团子" not in await page.content()


async def test_a_listed_site_can_frame_the_page_and_call_the_api(start, model):
    school = model.url.removesuffix("/v1")  # Any other origin will do, and this one is already listening.
    owl = await start(web_chat__enabled=True, web_chat__origins=[school])
    call = """async (url) => {
        const headers = {"X-Client-ID": crypto.randomUUID(), "Content-Type": "application/json"};
        return (await fetch(url, {method: "POST", headers, body: '{"text": "/ping"}'})).text();
    }"""
    async with browser_page() as page:
        await page.goto(school)
        await page.set_content(f'<iframe src="{owl.http}/chat/" width="360" height="600"></iframe>')
        await page.frame_locator("iframe").get_by_role("button", name="你是真人吗").click()
        await page.frame_locator("iframe").get_by_text("不是，我是 AI").wait_for()
        assert "pong" in await page.evaluate(call, f"{owl.http}/api/chat")
