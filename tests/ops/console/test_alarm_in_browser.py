"""An open page keeps watch, on a narrow phone."""

import pytest

from owl_safety.cases.store import open_cases
from tests.gateway.web.visitor import browser_page, fits_the_screen
from tests.ops.console.test_desk_in_browser import GRAVER, log_in, press, sees
from tests.support.owl import OTHER, STUDENT
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser

COUNT_TONES = """
window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) {
  tones += this.context.state === "running";
  start.call(this, at);
};
"""
HIDE = "Object.defineProperty(document, 'hidden', {value: true})"


@pytest.fixture
async def page(owl):
    async with browser_page() as page:
        await page.set_viewport_size({"width": 360, "height": 740})
        await page.add_init_script(COUNT_TONES)
        await page.goto(f"{owl.http}/console/")
        await log_in(page)
        yield page


async def flashes(page, words):
    async def shown():
        return words in await page.title()

    async def plain():
        return "OWL 控制台" in await page.title()

    for state in (shown, plain, shown):
        await eventually(state)


async def test_a_hidden_page_sounds_for_an_emergency_and_for_a_waiting_student(owl, page):
    await page.get_by_role("heading", name="今天").click()
    await page.evaluate(HIDE)
    await owl.ask("他们天天欺负我，把我堵在厕所里打", OTHER)
    await page.locator("#waiting", has_text="1").wait_for()
    assert await page.evaluate("tones") == 0, "a case that can wait makes no sound"

    await owl.ask(GRAVER)
    await flashes(page, "学生有危险")
    assert await page.evaluate("tones") > 0
    await page.locator("#alarm a").click()
    await press(page, "我来接手")
    await sees(page, "接手只会让响铃暂停")
    assert (await page.locator("#alarm").is_hidden(), await fits_the_screen(page)) == (True, True)

    await page.get_by_label("给学生发消息").fill("我在，你在哪里？")
    await press(page, "发给学生")
    await sees(page, "已送达")
    await owl.qq.say(STUDENT, "在楼梯间")
    await flashes(page, "学生在等你")
    await press(page, "先别响")
    assert await page.locator("#alarm").is_hidden()


async def test_reaching_the_student_asks_about_the_guardian_and_the_record_keeps_both(owl, page):
    await owl.ask(GRAVER)
    (case,) = await open_cases(owl.store)
    await page.goto(f"{owl.http}/console/cases/{case.number}")
    await press(page, "已联系上")
    await page.get_by_label("未告知：其他原因").check()
    await press(page, "记下回答")
    await sees(page, "一栏写明原因")
    await page.get_by_label("告知了谁").fill("学生已成年，由本人决定")
    await press(page, "记下回答")
    await sees(page, "已记下。")
    await page.get_by_role("link", name="打印记录").click()
    for words in ("立即处理", "已联系上学生", "未告知：其他原因", "学生已成年"):
        await sees(page, words)
    await page.goto(f"{owl.http}/console/phones")
    assert await fits_the_screen(page)
