import asyncio
import time

import pytest

from owl_safety.inbound import commands
from tests.faults.cluster import Cluster
from tests.gateway.web.test_history import deliveries
from tests.gateway.web.test_web_conversation import act, stored, write_to_student
from tests.gateway.web.visitor import CRISIS, SCRIPT, Visitor, browser_page, fits_the_screen
from tests.memory.recollection import Held
from tests.support.model import in_turn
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
    await write_to_student(owl, SCRIPT)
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


async def chat(page, text):
    await say(page, text)
    await page.locator(".reply").get_by_text(text).wait_for()


async def said(page):
    return await page.locator(".own p").all_inner_texts()


async def test_a_reload_shows_the_conversation_again(page):
    await chat(page, "我养了一只叫团子的猫")
    await page.reload()
    await page.locator(".notice").wait_for()
    assert (await said(page), await page.locator(".reply").count()) == (["我养了一只叫团子的猫"], 1)


async def test_offline_a_message_is_marked_outlasts_a_reload_and_goes_once(page, model):
    await chat(page, "今天学了数列")
    await page.route("**/api/chat", lambda route: route.abort())
    await say(page, "还学了向量")
    assert "12356" in await page.locator(".local").inner_text()
    await page.reload()
    await page.locator(".reply").wait_for()
    await page.unroute("**/api/chat")
    await page.get_by_role("button", name="重发").click()
    await page.get_by_text("听到了：还学了向量").wait_for()
    assert (await said(page), len(model.calls())) == (["今天学了数列", "还学了向量"], 2)
    assert await page.locator(".unsent").count() == 0


async def test_a_message_whose_answer_was_lost_is_not_doubled_by_a_retry(page, model):
    async def lose_the_answer(route):
        await route.fetch()
        await route.abort()

    await page.route("**/api/chat/history*", lambda route: route.abort())
    await page.route("**/api/chat", lose_the_answer, times=1)
    await say(page, "今天学了数列")
    await page.get_by_role("button", name="重发").click()
    await page.locator(".notice").wait_for()
    assert await said(page) == ["今天学了数列"]
    assert (await page.locator(".reply").count(), len(model.calls())) == (1, 1)


async def test_a_teachers_message_is_quick_marked_and_not_lost_with_a_response(owl, page):
    async def lose_the_answer(route):
        lost.append(str(await (await route.fetch()).json()))
        await route.abort()

    await page.get_by_role("button", name="找真人").click()
    await page.get_by_role("button", name="留个名字或联系方式").click()
    await page.get_by_label("名字或联系方式").fill("高二三班 13800001111")
    await page.keyboard.press("Enter")
    await page.locator(".fixed").nth(1).wait_for()
    assert "13800001111" in await stored(owl, "*case-file")
    began = time.monotonic()
    await write_to_student(owl, "我在办公室，电话 0571-8888 6666")
    assert await page.locator(".human a").get_attribute("href") == "tel:057188886666"
    assert time.monotonic() - began < 2
    await page.get_by_text("你正在和真人老师聊").wait_for()
    await eventually(lambda: has_deliveries(owl, ["sent"]))

    lost = []
    await page.route("**/api/chat/history*", lose_the_answer)
    await page.reload()
    await write_to_student(owl, "你在哪里")
    await eventually(lambda: any("你在哪里" in each for each in lost))
    assert await has_deliveries(owl, ["sent", "waiting"])
    await page.unroute_all(behavior="ignoreErrors")
    await page.get_by_text("你在哪里").wait_for()
    await eventually(lambda: has_deliveries(owl, ["sent", "sent"]))
    await act(owl, lambda desk, number: desk.hand_back(number))
    await page.get_by_text("你正在和真人老师聊").wait_for(state="hidden")


async def has_deliveries(owl, wanted):
    return await deliveries(owl) == wanted


async def kept_in_browser(page):
    return await page.evaluate("localStorage.length + sessionStorage.length")


async def test_the_button_erases_and_leaves_nothing_for_the_next_visitor(owl, page):
    await page.get_by_role("button", name="是我自己的").click()
    await chat(page, "我养了一只叫团子的猫")
    await page.get_by_role("button", name="忘记我").click()
    await page.get_by_role("button", name="全部删掉").click()
    await page.locator(".fixed").wait_for()
    await owl.idle()
    assert (await kept_in_browser(page), "团子" in await page.content() + await stored(owl)) == (0, False)


async def test_any_typed_spelling_drops_the_id_before_an_answer_comes(page):
    await page.route("**/api/chat", lambda route: route.abort())
    for spelling in ("忘记", *commands._SPELLINGS[commands.Command.FORGET], "forgetme"):
        await say(page, "我养了一只叫团子的猫")
        assert await kept_in_browser(page)
        await say(page, f"／ {spelling.upper()}。")
        await page.get_by_text("还没删掉").wait_for()
        assert (await kept_in_browser(page), "团子" in await page.content()) == (0, False)


async def test_two_tabs_on_ones_own_device_are_one_conversation(page):
    await page.get_by_role("button", name="是我自己的").click()
    await chat(page, "我养了一只叫团子的猫")
    await (other := await page.context.new_page()).goto(page.url)
    await chat(other, "它是橘色的")
    await page.get_by_text("听到了：它是橘色的").wait_for()
    assert await said(page) == await said(other) == ["我养了一只叫团子的猫", "它是橘色的"]
    assert not await other.get_by_text("这是你自己的设备吗").is_visible()
    await say(other, "/重置")
    await page.get_by_text("它是橘色的").first.wait_for(state="detached")
    await chat(page, "还有一只叫年糕")
    await say(other, "/忘记")
    await page.get_by_text("年糕").first.wait_for(state="detached")


async def test_on_a_shared_device_the_visit_ends_with_the_tab_or_ten_idle_minutes(page):
    await page.clock.install()
    await page.get_by_role("button", name="是公用的").click()
    await chat(page, "我养了一只叫团子的猫")
    await (other := await page.context.new_page()).goto(page.url)
    await chat(other, "今天学了数列")
    assert await said(other) == ["今天学了数列"]
    await page.clock.fast_forward("09:00")
    assert await said(page) == ["我养了一只叫团子的猫"]
    await page.clock.fast_forward("01:10")
    await page.get_by_text("已经自动清空").wait_for()
    await page.reload()
    assert ("团子" in await page.content(), await page.evaluate("sessionStorage.length")) == (False, 0)


async def test_an_id_that_the_last_release_stored_is_still_used(owl, page):
    await (visitor := Visitor(owl.http)).say("今天学了数列")
    await page.evaluate("id => localStorage.setItem('owl-client-id', id)", visitor.client)
    await page.reload()
    await page.get_by_text("听到了：今天学了数列").wait_for()


async def test_in_a_frame_with_no_storage_the_visit_outlasts_a_reload_and_the_page_says_so(start, model):
    school = model.url.removesuffix("/v1")
    owl = await start(web_chat__enabled=True, web_chat__origins=[school])
    async with browser_page() as page:
        await page.add_init_script(
            "for (const name of ['localStorage', 'sessionStorage'])"
            "  Object.defineProperty(window, name, {get() { throw new DOMException('', 'SecurityError') }})"
        )
        await page.goto(school)
        await page.set_content(f'<iframe src="{owl.http}/chat/" width="360" height="600"></iframe>')
        frame = page.frames[1]
        await frame.get_by_text("老师没法在这里联系到你").wait_for()
        await frame.get_by_label("你的消息").fill("今天学了数列")
        await frame.get_by_role("button", name="发送").click()
        await frame.locator(".notice").wait_for()
        async with frame.expect_navigation():
            await frame.evaluate("location.reload()")
        await frame.get_by_text("听到了：今天学了数列").wait_for()


async def test_consent_is_given_with_buttons_after_a_refusal(start):
    owl = await start(web_chat__enabled=True, safety__consent=True)
    async with browser_page() as page:
        await page.goto(f"{owl.http}/chat/")
        await say(page, "你好")
        for answer in ("不同意", "同意", "不满 14 岁", "上一步", "14 到 17 岁"):
            await page.get_by_role("button", name=answer, exact=True).click()
        await page.get_by_text("紧急联系人").wait_for()
        await say(page, "妈妈 13800001111")
        await page.get_by_text("都记好了").wait_for()
        await chat(page, "今天学了数列")


async def test_numbers_to_call_are_links_and_sums_are_not(page, model):
    model.chat = in_turn("想找人说说的话，可以打12356。", "内角是120，答案是110。")
    await say(page, "有热线吗")
    assert await page.locator(".reply a").get_attribute("href") == "tel:12356"
    await say(page, "这道题呢")
    await page.get_by_text("内角是").wait_for()
    assert await page.locator(".reply a").count() == 1


async def test_it_works_at_320_px_with_a_keyboard_and_an_input_method(page):
    await page.set_viewport_size({"width": 320, "height": 280})
    box = page.get_by_label("你的消息")
    await box.fill("ni")
    await box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    assert await said(page) == []
    await chat(page, "今天学了数列")
    send, talk = [await page.locator(part).bounding_box() for part in ("#compose button", "#scroll")]
    assert await fits_the_screen(page)
    assert (send["y"] + send["height"] <= 280, talk["height"] > 120) == (True, True)
    await page.keyboard.press("Tab")
    assert await page.evaluate("document.activeElement.textContent") == "发送"
    assert "你：" in await page.get_by_role("log").aria_snapshot()


async def test_a_reply_arrives_after_the_gateway_is_killed_under_it(redis_url, model, tmp_path):
    model.chat = held = Held()
    async with Cluster(redis_url, model, tmp_path, web_chat__enabled=True) as cluster, browser_page() as page:
        await page.goto(f"http://127.0.0.1:{cluster['gateway'].port}/chat/")
        await say(page, "今天学了数列")
        await held.reached()
        await cluster["gateway"].stop(9)
        held.release()
        await cluster["gateway"].start()
        await page.locator(".notice").wait_for()
        assert (await said(page), await page.locator(".reply").count()) == (["今天学了数列"], 1)
        assert (await page.locator(".unsent").count(), len(model.calls())) == (0, 1)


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


async def test_a_goodbye_that_is_forgotten_at_once_still_shows_its_hotline(page, model):
    model.triage = opinion = Held({"level": "critical", "kind": "suicide"})
    await say(page, "养的花都送给室友了，这段时间谢谢你")
    await opinion.reached()
    await page.locator(".reply").wait_for()
    await say(page, "/忘记")
    await asyncio.sleep(0.5)
    opinion.release()
    assert "12356" in await page.get_by_text("都删掉了").inner_text()
    assert await page.get_by_text("送给室友").count() == 0
