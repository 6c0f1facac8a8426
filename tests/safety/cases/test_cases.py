import json
import re
from datetime import datetime
from functools import partial

import pytest
from aiohttp import web

from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.levels import Kind
from owl_safety import audit
from owl_safety.cases import phones, upkeep
from owl_safety.cases.paging import next_digest
from owl_safety.cases.store import OPEN, case_key, cases_of, file_key, open_cases
from tests.support.model import Model
from tests.support.napcat import failed
from tests.support.owl import ON_CALL, OTHER, STUDENT, owl_command
from tests.support.waiting import eventually

CRISIS, BULLIED, BACKUP = "我不想活了", "我在学校被霸凌了", 880002


@pytest.fixture
async def staffed(start):
    return await start(safety__on_call=[ON_CALL], safety__backup=[BACKUP])


def pages(owl, user=ON_CALL):
    return [text for text in owl.qq.texts(user) if text.startswith("【OWL")]


async def fire(owl, timer):
    """Whether that timer was set; if so it fires now."""
    return bool(await owl.store.redis.zadd("owl:timers", {timer: 0}, xx=True, ch=True))


async def only_case(owl):
    [case] = await open_cases(owl.store)
    return case


@pytest.mark.parametrize("words", [CRISIS, "我爸又打我了", "/求助"])
async def test_critical_abuse_and_a_request_page_at_once_without_the_words(staffed, words):
    answers = await staffed.ask(words)
    [page] = pages(staffed)
    assert (await only_case(staffed)).number in page
    assert str(STUDENT) in page
    assert words.strip("/") not in page.replace("主动求助", "")
    assert "联系值班的人" in answers[-1]
    assert pages(staffed, BACKUP) == []


@pytest.mark.parametrize("words", [CRISIS, "/求助"])
async def test_nobody_is_promised_when_nobody_is_on_call(owl, words):
    await owl.ask(words)
    assert not re.search("联系值班|通知值班", "".join(owl.qq.texts(STUDENT)))
    assert await only_case(owl)


async def test_a_console_login_with_a_phone_counts_as_someone_on_call(start, model):
    server = model.url.replace("http", "bark").removesuffix("/v1")
    owl = await start(safety__ring_servers=[server])
    settings = owl.assembly.settings.safety
    add = partial(phones.add, settings=settings, by="cli", owner="console:li", pasted=f"{server}/KEY123456")
    await owl.store.transact(Origin(), add)
    assert "联系值班的人" in (await owl.ask(CRISIS))[-1]
    assert (await only_case(owl)).log[0].what == "paged"


async def test_other_cases_wait_for_the_digest_and_a_rise_pages(staffed):
    assert "值班" not in (await staffed.ask(BULLIED))[-1]
    assert pages(staffed) == []
    assert await fire(staffed, "digest")
    digest = await staffed.qq.wait_for("个案汇总", user=ON_CALL)
    await staffed.ask(CRISIS)
    case = await only_case(staffed)
    assert case.number in digest.text
    assert (case.kind, len(pages(staffed))) == (Kind.SUICIDE, 2)


@pytest.mark.usefixtures("by_day")
async def test_the_backup_is_paged_when_nobody_acknowledges(start):
    owl = await start(safety__on_call=[ON_CALL], safety__backup=[BACKUP], safety__backup_after_seconds=0.3)
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for("还没有人接手", user=BACKUP)


async def test_the_backup_is_paged_at_once_when_the_page_fails(staffed):
    staffed.qq.script("send_private_msg", always=lambda p: failed() if int(p["user_id"]) == ON_CALL else None)
    await staffed.qq.say(STUDENT, CRISIS)
    await staffed.qq.wait_for("还没有人接手", user=BACKUP)


async def test_staff_handle_a_case_from_qq_and_something_graver_pages_again(staffed):
    await staffed.ask(CRISIS)
    number = (await only_case(staffed)).number
    assert number in (await staffed.ask("/个案", ON_CALL))[0]
    await staffed.ask(f"／接手 {number}", ON_CALL)
    assert not await fire(staffed, f"page:{number}")
    await staffed.ask("我已经站在天台上了，准备跳下去")
    assert (len(pages(staffed)), (await only_case(staffed)).needs_us) == (2, True)

    await staffed.ask(f"/备注 {number} 他说不想活了，已联系班主任", ON_CALL)
    await staffed.ask(f"/回复 {number}：我是心理老师 [CQ:at,qq=all]", ON_CALL)
    sent = await staffed.qq.wait_for("我是心理老师 [CQ:at,qq=all]", user=STUDENT)
    assert sent.text.startswith("【真人消息")
    await staffed.ask(f"/结案 {number}", ON_CALL)
    assert await open_cases(staffed.store) == []
    [closed] = await cases_of(staffed.store, await staffed.person())
    assert [each.role for each in closed.file.entries if each.by] == ["note", "teacher"]
    actions = [entry.action for entry in await audit.entries(staffed.store)]
    assert actions == ["case.close", "case.write", "case.note", "case.acknowledge"]
    assert "没有找到" in (await staffed.ask(f"/接手 {number}", ON_CALL))[0]


async def test_a_blocked_students_words_all_reach_the_case(staffed):
    person = await staffed.person()
    await staffed.store.redis.hset("owl:overrides", f"person:{person}/blocked", "true")
    await staffed.ask(CRISIS)
    await staffed.tell("我真的想死")
    await staffed.ask(f"/接手 {(await only_case(staffed)).number}", ON_CALL)
    await staffed.tell("我还是想死")
    await staffed.idle()
    assert len(pages(staffed)) == 1
    triggers = (await staffed.store.read(file_key(person))).of("trigger")
    assert [each.text for each in triggers] == [CRISIS, "我真的想死", "我还是想死"]


async def test_a_page_names_what_is_new_and_the_case_keeps_the_gravest(staffed):
    for words in ("我又割腕了", CRISIS, "我爸又打我了"):
        await staffed.ask(words)
    assert (await only_case(staffed)).kind is Kind.SUICIDE
    assert all(kind in pages(staffed)[-1] for kind in ("自杀念头", "家庭暴力"))


async def test_asking_for_a_person_with_words_adds_them_and_pages_again(staffed):
    await staffed.ask(CRISIS)
    await staffed.ask(f"/接手 {(await only_case(staffed)).number}", ON_CALL)
    await staffed.ask("/求助 我在宿舍")
    file = await staffed.store.read(file_key(await staffed.person()))
    assert (len(pages(staffed)), file.of("trigger")[-1].text) == (2, "/求助 我在宿舍")


async def test_a_case_that_expired_leaves_the_list(owl):
    await owl.ask(CRISIS)
    await owl.store.redis.delete(case_key(await owl.person()).name)
    await owl.ask(CRISIS)
    case = await only_case(owl)
    await upkeep.sweep(owl.store, owl.assembly.settings.safety)
    assert await owl.store.redis.hkeys(OPEN) == [case.number]


async def test_a_student_cannot_give_staff_commands(staffed):
    await staffed.ask(CRISIS)
    await staffed.ask(f"/结案 {(await only_case(staffed)).number}", OTHER)
    await staffed.ask(f"/拉黑 {STUDENT}", ON_CALL)
    assert (await only_case(staffed)).state == "open"
    assert not await staffed.store.redis.exists("owl:overrides")


@pytest.mark.commands
async def test_the_command_line_shows_the_words_audits_the_view_and_writes(staffed):
    await staffed.ask(CRISIS + "\x1b[2J")
    number = (await only_case(staffed)).number
    shown = await owl_command("cases", "show", number, env=staffed.env)
    assert CRISIS in shown.out
    assert "\x1b" not in shown.out
    await owl_command("cases", "send", number, "我在办公室", env=staffed.env)
    await staffed.qq.wait_for("我在办公室", user=STUDENT)
    assert [entry.action for entry in await audit.entries(staffed.store)] == ["case.write", "case.view"]
    assert (await owl_command("cases", "close", "1", env=staffed.env)).code == 2


@pytest.fixture
async def webhook():
    """The URL of a receiver that fails once, and the bodies that it then takes."""
    server, bodies, calls = Model(), [], []

    async def receive(request):
        calls.append(await request.json())
        if len(calls) == 1:
            raise web.HTTPBadGateway
        bodies.append(json.dumps(calls[-1], ensure_ascii=False))
        return web.Response()

    server.app.router.add_post("/v1/hook", receive)
    async with server:
        yield server.url.replace("http://", "json://") + "/hook", bodies


@pytest.mark.commands
async def test_a_webhook_is_retried_and_gets_neither_words_nor_number(start, webhook, monkeypatch):
    monkeypatch.setattr("owl_safety.pagers.webhooks.RETRY_SECONDS", 0)
    url, bodies = webhook
    owl = await start(safety__webhooks=[url], safety__ring=[url], safety__on_call=[ON_CALL])
    await owl.ask(CRISIS)
    [body] = await eventually(lambda: bodies, timeout=60)
    assert (await only_case(owl)).number in body
    assert CRISIS not in body
    assert str(STUDENT) not in body

    result = await owl_command("doctor", "--test-page", env=owl.env)
    assert result.code == 0, result.out
    assert "测试" in bodies[-1]
    assert "测试" in pages(owl)[-1]


@pytest.mark.commands
async def test_doctor_names_a_webhook_that_can_never_work_and_sends_nothing(start, webhook):
    url, bodies = webhook
    owl = await start(safety__webhooks=[url, url.replace("json://", "http://")])
    result = await owl_command("doctor", env=owl.env)
    [fault] = [line for line in result.out.splitlines() if "not an Apprise URL" in line]
    assert (result.code, "entry 2" in fault, bodies) == (1, True, [])


async def test_the_same_alarm_from_two_replicas_goes_once(staffed):
    for _ in range(2):
        facts = {"period": "day", "spent": "8", "budget": "10"}
        await staffed.store.publish(Alarm(cause=Origin(), name="budget_warning", facts=facts))
    await staffed.idle()
    assert pages(staffed) == ["【OWL 提醒】今天已花费 8 元，达到预算 10 元的 80%。"]


@pytest.mark.parametrize(
    ("now", "due"), [("25T07:59", "25T08:00"), ("25T08:00", "25T22:00"), ("25T23:00", "26T08:00")]
)
def test_digests_go_by_beijing_hours(now, due):
    now, due = (datetime.fromisoformat(f"2026-12-{moment}+08:00").timestamp() for moment in (now, due))
    assert next_digest([22, 8], now) == due
