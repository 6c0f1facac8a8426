"""A real evening, at phone size."""

import pytest

from owl_ops.config.settings import EVERYTHING
from owl_ops.console import logins
from owl_safety.cases.file import MAX_TRIGGERS
from owl_safety.cases.store import open_cases
from tests.gateway.web.visitor import PHONE, browser_page
from tests.ops.console.staff import PASSWORD, WORDS, raise_case
from tests.ops.test_roster import as_xlsx
from tests.support.napcat import failed
from tests.support.owl import OTHER, STUDENT
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser

GRAVER = "我已经站在天台上了，准备跳下去"


@pytest.fixture
async def owl(start):
    return await start(
        services=EVERYTHING, web_chat__enabled=True, safety__staff_names={"counsellor": "心理老师"}
    )


async def log_in(page, name="counsellor"):
    await page.get_by_label("用户名").fill(name)
    await page.get_by_label("密码").fill(PASSWORD)
    await press(page, "登录")
    await page.get_by_role("button", name="退出").wait_for()


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def sees(page, words):
    await page.get_by_text(words).first.wait_for(timeout=15_000)


async def another_phone(page, url):
    other = await page.context.browser.new_page(viewport=PHONE)
    await other.goto(url)
    return other


@pytest.fixture
async def page(owl):
    async with browser_page() as page:
        await page.goto(f"{owl.http}/console/")
        await log_in(page)
        yield page


async def open_case(owl, page, words=WORDS):
    case = await raise_case(owl, words)
    await page.goto(f"{owl.http}/console/cases/{case.number}")
    return case


async def close(page):
    await page.locator("summary", has_text="结案").click()
    await press(page, "确认结案")


async def test_closing_an_old_page_is_refused_and_a_closed_case_reopens(owl, page):
    await open_case(owl, page)
    await sees(page, "依据：说不想活")
    await page.locator("summary", has_text="结案").click()
    await page.get_by_label("已谈话").check()
    await page.get_by_label("结案说明").fill("看起来平静了")
    await page.route("**/cases/*", lambda route: route.abort())  # So that the page stays as it was.
    await owl.ask(GRAVER)
    await press(page, "确认结案")
    await sees(page, "没有结案")
    await page.unroute("**/cases/*")
    assert await page.locator(".new blockquote").all_inner_texts() == [GRAVER]
    assert await page.get_by_label("已谈话").is_checked()
    assert await page.get_by_label("结案说明").input_value() == "看起来平静了"
    await press(page, "确认结案")
    await press(page, "重新打开")
    await sees(page, "已重新打开")
    assert [case.holder for case in await open_cases(owl.store)] == ["console:counsellor"]


async def test_a_message_that_arrives_live_needs_a_second_press_only_if_it_was_never_in_view(owl, page):
    await open_case(owl, page)
    await press(page, "我来接手")
    for words, in_view in (("我在操场看台", False), ("现在回宿舍了", True)):
        await page.set_viewport_size({"width": 360, "height": 300})
        await page.locator("details.closing").evaluate("closing => { closing.open = true; }")
        await page.get_by_role("button", name="确认结案").scroll_into_view_if_needed()
        await owl.ask(words)
        await sees(page, words)
        if in_view:
            await page.get_by_text(words, exact=True).evaluate(
                "words => words.scrollIntoView({block: 'center'})"
            )
            await page.wait_for_timeout(300)
        await press(page, "确认结案")
        await sees(page, "已结案。" if in_view else "还没看到的消息")


async def test_what_is_new_appears_and_drafts_stay(owl, page):
    case = await raise_case(owl)
    await sees(page, "1 位学生在等我们")
    await page.get_by_role("link", name=case.number).click()
    await page.get_by_label("备注").fill("写了一半的备注")
    await page.get_by_label("给学生发消息").fill("写了一半的话")
    await owl.ask(GRAVER)
    await owl.ask(WORDS, OTHER)
    await sees(page, GRAVER)
    await page.locator("#waiting", has_text="2").wait_for()
    assert await page.get_by_label("给学生发消息").input_value() == "写了一半的话"
    await press(page, "发给学生")
    await sees(page, "已送达")
    assert await page.get_by_label("备注").input_value() == "写了一半的备注"
    assert await page.get_by_label("给学生发消息").input_value() == ""


async def test_the_first_and_the_gravest_stay_and_the_gap_is_marked(owl, page):
    for words in (WORDS, *["好想死"] * 6, GRAVER, *["好想死"] * MAX_TRIGGERS):
        await owl.tell(words)
    [case] = await open_cases(owl.store)
    await page.goto(f"{owl.http}/console/cases/{case.number}")
    for words in (WORDS, GRAVER, "略去了"):
        await sees(page, words)


async def test_the_gravest_case_stays_first_once_it_is_taken(owl, page):
    gravest = await open_case(owl, page, GRAVER)
    await press(page, "我来接手")
    await owl.ask("我在学校被霸凌了", OTHER)
    await page.goto(f"{owl.http}/console/cases")
    assert gravest.number in await page.locator(".rows li").first.inner_text()


async def test_a_message_that_qq_refuses_is_shown_as_failed(owl, page):
    await open_case(owl, page)
    owl.qq.script("send_private_msg", always=failed())
    await page.get_by_label("给学生发消息").fill("在吗")
    await press(page, "发给学生")
    await sees(page, "发送失败")


async def test_a_second_counsellor_must_take_over_on_purpose(owl, page):
    await logins.add(owl.store, "test", "second", logins.Role.COUNSELLOR, PASSWORD)
    await open_case(owl, page)
    await log_in(second := await another_phone(page, page.url), "second")
    await second.route(
        "**/cases/*",
        lambda route: route.abort() if "x-version" in route.request.headers else route.continue_(),
    )
    await press(page, "我来接手")
    await sees(page, "已由你接手")
    await sees(second, "连不上服务器")
    await press(second, "我来接手")
    await sees(second, "现在由 心理老师 负责")
    await second.get_by_text("改由我负责", exact=True).click()
    await press(second, "确认接管")
    await sees(page, "负责人：second")


async def test_closing_after_an_erasure_keeps_what_was_written_since(owl, page):
    await raise_case(owl)
    await owl.ask("/忘记")
    await open_case(owl, page, GRAVER)
    await close(page)
    await sees(page, "还没有人联系上学生")
    await press(page, "确认结案")
    await sees(page, "已结案。")
    assert await page.locator(".trigger blockquote").all_inner_texts() == [GRAVER]


async def test_erasing_a_mistyped_number_says_so(owl, page):
    await owl.ask("今天下雨了")
    await page.get_by_role("link", name="隐私").click()
    for name in ("erase", "again"):
        await page.locator(f"[name={name}]").fill(str(STUDENT + 7))
    await press(page, "永久删除")
    await sees(page, "没有这个人")


async def test_typed_text_outlives_a_lapsed_login(owl, page):
    await open_case(owl, page)
    await page.get_by_label("给学生发消息").fill("写了很久的一段话")
    await owl.store.redis.delete(*await owl.store.redis.keys("owl:console:session:*"))
    await sees(page, "登录已过期")
    await press(page, "发给学生")
    await log_in(page)
    assert await page.get_by_label("给学生发消息").input_value() == "写了很久的一段话"
    await press(page, "发给学生")
    await owl.qq.wait_for("写了很久的一段话", user=STUDENT)


async def test_a_trial_leaves_nothing_to_review(owl, page, model):
    model.triage = {"level": "high"}
    await page.get_by_role("link", name="试聊").click()
    await page.get_by_label("消息").fill("试聊时说心里有点堵")
    await page.keyboard.press("Enter")
    await sees(page, "求助热线")
    await owl.ask("学生说心里有点堵")
    await page.goto(f"{owl.http}/console/near-misses")
    assert await page.locator("blockquote").all_inner_texts() == ["学生说心里有点堵"]


async def test_a_roster_is_uploaded_and_the_case_says_who_it_is(owl, page):
    await page.goto(f"{owl.http}/console/roster")
    await page.get_by_label("学校现成的表格").set_input_files(
        {"name": "名单.xlsx", "mimeType": "application/zip", "buffer": as_xlsx()}
    )
    await press(page, "预览")
    await press(page, "确认导入")
    await sees(page, "现在有 2 位学生")
    await open_case(owl, page)
    await sees(page, "示例甲")


async def test_a_live_talk_between_two_browsers(owl, page, model):
    student = await another_phone(page, f"{owl.http}/chat/")

    async def say(words):
        await student.locator("#text").fill(words)
        await student.keyboard.press("Enter")

    await say(WORDS)
    [case] = await eventually(lambda: open_cases(owl.store))
    await sees(student, "听到了")
    await page.get_by_role("link", name=case.number).click()
    for line in range(3):
        await page.get_by_label("给学生发消息").fill(f"老师的话{line}")
        await press(page, "发给学生")
        await sees(student, f"老师的话{line}")
        await say(f"学生的话{line}")
        await sees(page, f"学生的话{line}")
    await sees(student, "来自心理老师")
    await page.locator(".delivery.sent").nth(2).wait_for()
    assert len(model.calls()) == 1
    await press(page, "交还给 AI")
    await sees(student, "听到了：学生的话2")


async def test_a_long_amount_stays_on_one_line_inside_its_tile(owl, page):
    await page.set_viewport_size({"width": 360, "height": 740})
    await page.goto(f"{owl.http}/console/report")
    fits = """amount => {
        const height = amount.offsetHeight;
        amount.textContent = "¥0.000022";
        return amount.offsetHeight === height && amount.scrollWidth <= amount.parentElement.clientWidth - 24;
    }"""
    assert await page.locator(".tile strong").first.evaluate(fits)
