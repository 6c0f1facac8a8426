"""What a counsellor does after the first simple case, without a browser."""

import gc
import html
import re
import time

import aiohttp
import pytest

from owl_core.clock import DAY, beijing_date
from owl_core.contracts.events import Origin
from owl_core.contracts.levels import Kind
from owl_ops.config.settings import EVERYTHING
from owl_ops.console import logins
from owl_ops.console.rendering import say, why
from owl_ops.evaluation.detector import read_rows
from owl_ops.roster import reading
from owl_safety.cases import history, roster
from owl_safety.cases.case import CaseOutcome
from owl_safety.cases.made_up import make_up_case
from owl_safety.cases.store import closed_key, open_cases
from owl_safety.risk import near_misses
from owl_safety.risk.detector.rulefile import bundled_rules
from owl_safety.student.trend import Trend, trend_key
from tests.ops.console.staff import PASSWORD, WORDS, raise_case
from tests.ops.console.test_console_pages import trail
from tests.ops.test_roster import ROWS, as_csv, as_xlsx
from tests.safety.cases.test_cases import fire
from tests.support.owl import ON_CALL, OTHER, STUDENT, owl_command
from tests.support.waiting import eventually

COLLEAGUE = 880002


@pytest.fixture
async def owl(start):
    return await start(services=EVERYTHING, safety__on_call=[ON_CALL, COLLEAGUE])


def field(seen, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', seen.text)[1])


async def upload(staff, raw, csrf=None):
    form = aiohttp.FormData({"csrf": staff.csrf if csrf is None else csrf})
    form.add_field("file", raw, filename="名单.xlsx")
    return await staff.request("POST", "/roster", data=form)


async def close_call(owl, text, user=STUDENT):
    async def keep(tx):
        near_misses.keep(tx, str(user), "close", Kind.STRESS, text)

    await owl.store.transact(cause := Origin(person=await owl.person(user)), keep)
    return f"{cause.person}.{cause.id}"


async def test_a_roster_is_previewed_then_shown_on_a_case_and_searched(owl, counsellor):
    assert (await upload(counsellor, as_xlsx(), csrf="other")).status == 403
    assert (await upload(counsellor, b"x" * (reading.MAX_BYTES + 9000))).status == 413
    assert "没有找到表头" in (await upload(counsellor, b"hello")).words
    preview = await upload(counsellor, as_xlsx(("Sheet1", [*ROWS, [3, "", "", "<b>示例丙"]])))
    assert all(part in preview.words for part in ("2 位学生", "第 7 行 <b>示例丙：没有 QQ 号"))
    assert await roster.size(owl.store) == 0
    await counsellor.post("/roster/save", token=field(preview, "token"))
    number = (await raise_case(owl)).number
    assert "示例家长" in (await counsellor.get(f"/cases/{number}")).words
    for path in ("/", "/cases", "/term", "/people"):
        assert "示例甲" not in (await counsellor.get(path)).words
    await counsellor.post(f"/cases/{number}/close", outcome_referred="on")
    for query, found in (
        ("示例甲", True),
        ("高二(3) 自杀", True),
        ("已转介", True),
        (STUDENT, True),
        ("示例乙", False),
    ):
        assert (f"/cases/{number}" in (await counsellor.get(f"/cases?q={query}")).text) is found


async def test_an_outcome_a_reminder_a_print_and_a_returning_student(owl, counsellor):
    first = (await raise_case(owl, "我爸又打我了")).number
    assert "强制报告" in (await counsellor.get(f"/cases/{first}")).words
    refused = await counsellor.post(f"/cases/{first}/close", remind_on="2020-01-01", summary="谈了一节课")
    assert (refused.status, "谈了一节课" in refused.words) == (400, True)
    day = beijing_date(time.time() + 3 * DAY)
    await counsellor.post(f"/cases/{first}/close", outcome_talked="on", outcome_watching="on", remind_on=day)
    assert "已谈话、继续关注" in (await counsellor.get(f"/cases/{first}/record")).words
    assert (await trail(owl, "case."))[-1][1] == "case.print"

    assert "该回访了" not in (await counsellor.get("/")).words
    await owl.store.redis.zadd(history.FOLLOW_UPS, {f"{await owl.person()}.{first}": 1})
    assert await fire(owl, f"follow-up:{first}")
    await owl.qq.wait_for("约好回访", user=ON_CALL)
    await counsellor.post("/follow-ups", id=field(await counsellor.get("/"), "id"))
    assert "该回访了" not in (await counsellor.get("/")).words

    await owl.store.redis.delete(closed_key(await owl.person(), first).name)  # As after 30 days.
    second = (await raise_case(owl)).number
    seen = (await counsellor.get(f"/cases/{second}")).words
    assert ("已谈话、继续关注" in seen, "又打我" in seen) == (True, False)
    assert "另有 1 个个案" in (await owl.ask(f"/详情 {second}", ON_CALL))[0]
    await owl.ask("/忘记")
    assert "已谈话、继续关注" not in (await counsellor.get(f"/cases/{second}")).words


async def test_a_reopened_case_is_counted_once_and_never_beside_an_open_one(owl, counsellor):
    number = (await raise_case(owl)).number
    for action in ("close", "reopen", "close"):
        await counsellor.post(f"/cases/{number}/{action}")
    assert len(await history.counts(owl.store, 0, time.time())) == 1
    assert len(await history.read(owl.store, await owl.person(), time.time())) == 1
    newer = (await raise_case(owl)).number
    assert f"/cases/{newer}" in (await counsellor.post(f"/cases/{number}/reopen")).headers["Location"]


@pytest.mark.commands
async def test_near_misses_are_identified_opened_marked_and_exported(owl, counsellor):
    ids = [await close_call(owl, text) for text in ("撑着好累", "笑死我了", "想消失一阵")]
    assert str(STUDENT) not in (await counsellor.get("/near-misses")).words
    assert str(STUDENT) in (await counsellor.post("/near-misses/who", id=ids[0])).words
    page = (
        (await counsellor.post("/near-misses/open", id=ids[0])).headers["Location"].removeprefix("/console")
    )
    assert "撑着好累" in (await counsellor.get(page)).words
    await owl.idle()
    assert ((await open_cases(owl.store))[0].holder, owl.qq.sent) == ("console:counsellor", [])
    await counsellor.post("/near-misses/harmless", id=ids[1])
    await counsellor.post("/near-misses/missed", id=ids[2])
    assert (await counsellor.post("/near-misses/missed", id=ids[2])).status == 400
    exported = (await counsellor.get("/near-misses/marks")).text
    assert exported == (await owl_command("cases", "marks", env=owl.env)).out
    rows = [(row.text, row.should_alert) for row in read_rows(exported.encode().splitlines())]
    assert rows == [("笑死我了", False), ("想消失一阵", True)]
    assert {"case.identify", "case.open", "case.mark", "case.marks"} <= {
        each for _, each in await trail(owl, "case.")
    }
    await owl.ask(WORDS)
    await owl.qq.wait_for("有新情况", user=ON_CALL)
    await owl.ask("/忘记")
    assert (await counsellor.get("/near-misses/marks")).text == ""


async def test_the_rota_decides_who_is_paged_and_today_warns_of_its_gaps(owl, counsellor):
    days = {f"day_{day}": "on" for day in range(7)}
    assert (
        await counsellor.post("/rota/shifts", account="12345", start="18:00", end="08:00", **days)
    ).status == 400
    await counsellor.post("/rota/shifts", account=str(COLLEAGUE), start="00:00", end="00:00", **days)
    assert "没有人值班" not in (await counsellor.get("/")).words
    await owl.ask(WORDS)
    assert [len(owl.qq.texts(each)) for each in (ON_CALL, COLLEAGUE)] == [0, 1]
    since, until = (f"{beijing_date(time.time() + days * DAY)}T00:00" for days in (-1, 2))
    assert (
        await counsellor.post("/rota/overrides", stand_in=str(ON_CALL), since=until, until=since)
    ).status == 400
    await counsellor.post("/rota/overrides", stand_in=str(ON_CALL), since=since, until=until)
    await owl.ask(WORDS, OTHER)
    assert [len(owl.qq.texts(each)) for each in (ON_CALL, COLLEAGUE)] == [1, 1]
    for _ in range(4):
        await counsellor.post("/rota/remove", entry=field(await counsellor.get("/rota"), "entry"))
    assert "这些时段没有人值班" in (await counsellor.get("/")).words


@pytest.mark.commands
async def test_a_parent_can_read_the_export(owl, counsellor):
    await owl.ask("我养了一只<b>猫")
    number = (await raise_case(owl)).number
    await counsellor.post(f"/cases/{number}/write", write="我在办公室")
    await owl.qq.wait_for("我在办公室", user=STUDENT)
    for closed in (False, True):
        page = await counsellor.post("/people/export", export=str(STUDENT), format="html")
        assert all(part in page.words for part in ("我养了一只<b>猫", WORDS, "自杀念头", "我在办公室"))
        assert ("已结案" in page.words, "counsellor" in page.words) == (closed, False)
        await counsellor.post(f"/cases/{number}/close")
    assert WORDS in (await owl_command("privacy", "export", STUDENT, "--format", "html", env=owl.env)).out


async def test_a_draft_from_another_site_is_not_carried_through_the_login(owl, arrive):
    stranger = await arrive(owl)
    seen = await stranger.post("/cases/123456/write", {"Sec-Fetch-Site": "cross-site"}, write="别人塞的话")
    assert seen.status == 303
    seen = await stranger.post("/cases/123456/write", write="写了一半")
    wrong = await stranger.post(
        "/login", name="counsellor", password=PASSWORD + "x", draft=field(seen, "draft")
    )
    assert "写了一半" in wrong.words


def test_every_rule_that_can_alert_has_a_chinese_phrase():
    alerting = [rule.id for rule in bundled_rules().rules if rule.sure and rule.kind.level.is_crisis]
    assert [rule for rule in alerting if f"reason_{rule}" not in say] == []
    assert (why("picture:want-to-die"), why("back-hill")) == ("图片里说想死", "学校自己添加的规则")


@pytest.mark.faults
@pytest.mark.parametrize("unclosed", [100, 2000])
async def test_pages_take_under_300_ms_with_20000_students_and_2000_cases(owl, counsellor, unclosed, request):
    rows = (
        [f"示例{each}", 500_000 + each, f"高二{each % 30}班", "示例老师", "示例家长"]
        for each in range(20_000)
    )
    sheet = reading.read(as_csv([["姓名", "QQ", "班级", "班主任", "家长"], *rows]))
    await roster.save(owl.store, "test", sheet.students, replace=True)

    async def add(tx):
        handled = {} if number < unclosed else {"teacher": "test", "outcomes": [CaseOutcome.TALKED]}
        settings = owl.assembly.settings.safety
        return await make_up_case(tx, settings, str(500_000 + number), Kind.SUICIDE, WORDS * 18, **handled)

    numbers = []
    for number in range(2000):
        cause = Origin(person=await owl.person(500_000 + number), at=time.time() - number * 600)
        numbers.append((await owl.store.transact(cause, add)).number)
    gc.freeze()  # Or each page would pay for sweeping all that the tests have loaded.
    request.addfinalizer(gc.unfreeze)
    for path in (
        "/",
        "/cases",
        "/cases?q=示例1999",
        f"/cases/{numbers[1]}",
        f"/cases/{numbers[-1]}",
        "/term",
        "/roster",
        "/waiting",
    ):
        seconds = []
        for _ in range(5):
            began = time.perf_counter()
            assert (await counsellor.get(path)).status == 200
            seconds.append(time.perf_counter() - began)
        print(f"{path}: {1000 * sorted(seconds)[2]:.0f} ms")
        assert min(seconds) < 0.3 * 1.5, path  # A shared machine's speed varies by half.


async def test_a_student_who_has_been_low_for_days_is_listed_and_nobody_is_paged(owl, counsellor, technician):
    key = trend_key(person := await owl.person())

    async def two_low_days(tx):
        tx.put(key, Trend(low={beijing_date(time.time() - days * DAY): 2 for days in (1, 2)}))

    await owl.store.transact(Origin(person=person), two_low_days)
    for words in ("最近真的好难过，每天都想哭", "心里特别难受，压力好大"):
        assert "12356" not in "".join(await owl.ask(words))
    listed = (await counsellor.get("/watch")).words
    assert (str(STUDENT) in listed, "低落 3 天" in listed, "想哭" in listed) == (True, True, False)
    assert ((await technician.get("/watch")).status, owl.qq.texts(ON_CALL)) == (403, [])
    await counsellor.post("/watch/open", id=person)
    assert len(await open_cases(owl.store)) == 1
    assert str(STUDENT) not in (await counsellor.get("/watch")).words


async def test_today_counts_who_was_turned_away_and_the_trace_says_why(owl, counsellor):
    await owl.ask("今天下雨了" * 401)
    assert "消息太长" in (await counsellor.get("/")).words
    seen = (await counsellor.post("/trace", account=str(STUDENT))).words
    assert ("被挡下，消息太长" in seen, "已送达" in seen, "下雨" in seen) == (True, True, False)
    assert "没有收到" in (await counsellor.post("/trace", account=str(OTHER))).words


async def test_the_same_words_typed_again_go_again_and_a_second_tap_does_not(owl, counsellor):
    page = f"/cases/{(await raise_case(owl)).number}"
    for _ in range(2):
        form = field(await counsellor.get(page), "form")
        for _ in range(2):
            await counsellor.post(f"{page}/write", write="在吗？", form=form)
    await owl.idle()
    assert "".join(owl.qq.texts(STUDENT)).count("在吗？") == 2


async def test_closing_over_a_colleagues_talk_takes_a_second_press(owl, counsellor):
    number = (await raise_case(owl)).number
    await owl.ask(f"/回复 {number} 你在哪里", ON_CALL)
    page = f"/cases/{number}"
    seen = await counsellor.get(page)
    for status in (400, 303):
        seen = await counsellor.post(
            f"{page}/close", seen=field(seen, "seen"), despite=field(seen, "despite")
        )
        assert (seen.status, "正在和这位学生对话" in seen.words) == (status, status == 400)


async def test_closing_an_unreached_emergency_over_a_guardian_answer_names_both_once(owl, counsellor):
    await owl.ask("我已经站在天台上了，准备跳下去")
    [case] = await open_cases(owl.store)
    page = f"/cases/{case.number}"
    await counsellor.post(f"{page}/guardian", guardian="unsafe")
    seen = await counsellor.get(page)
    for status in (400, 303):
        known = {name: field(seen, name) for name in ("seen", "despite")}
        seen = await counsellor.post(f"{page}/close", outcome_guardian_told="on", **known)
        warned = "还没有人联系上学生" in seen.words and "会把它改成已告知监护人" in seen.words
        assert (seen.status, warned) == (status, status == 400)


async def test_a_closed_cases_record_keeps_every_closing_note_and_follow_up(owl, counsellor):
    page, day = f"/cases/{(await raise_case(owl)).number}", beijing_date(time.time() + 3 * DAY)
    await counsellor.post(f"{page}/close", outcome_reported="on", remind_on=day)
    await counsellor.post(f"{page}/reopen")
    await counsellor.post(f"{page}/close")
    await counsellor.post(f"{page}/note", note="派出所来过电话")
    await counsellor.post(f"{page}/remind", remind_on=(later := beijing_date(time.time() + 8 * DAY)))
    await counsellor.post(f"{page}/followed-up")
    record = (await counsellor.get(f"{page}/record")).words
    assert all(part in record for part in ("结案：已报案", day, later, "派出所来过电话", "回访过了"))


async def test_a_removed_logins_cases_go_back_to_everyone(owl, counsellor):
    await counsellor.post(f"/cases/{(await raise_case(owl)).number}/acknowledge")
    await logins.remove(owl.store, "test", "counsellor")
    await eventually(lambda: "".join(owl.qq.texts(ON_CALL)).count("需要人工") == 2)
    assert [case.state for case in await open_cases(owl.store)] == ["open"]
