import json
from decimal import Decimal

from owl_core.contracts.events import Origin
from owl_core.contracts.levels import Kind
from owl_ops.config.settings import EVERYTHING
from owl_ops.console import logins
from owl_ops.console.rendering import say
from owl_ops.evaluation.detector import read_rows
from owl_safety import audit
from owl_safety.cases.store import open_cases
from owl_safety.limits.live import NAMES, LiveLimits
from owl_safety.outbound.gate import Fault
from owl_safety.risk import near_misses
from tests.ops.console.staff import PASSWORD, WORDS, raise_case
from tests.support.model import in_turn
from tests.support.owl import ON_CALL, OTHER, STUDENT
from tests.support.waiting import eventually


async def shown(staff, path, words):
    async def look():
        seen = (await staff.get(path)).words
        return words in seen and seen

    return await eventually(look)


async def trail(owl, prefix):
    return [(entry.by, entry.action) for entry in reversed(await audit.entries(owl.store, prefix))]


async def test_today_puts_a_waiting_student_first_and_counts_turns(owl, counsellor):
    case = await raise_case(owl)
    today = await shown(counsellor, "/", "本月 1 轮")
    assert today.index(case.number) < today.index("还没有设置值班的人") < today.index("今日花费")
    assert "团子" not in today + (await counsellor.get("/cases")).words
    assert await trail(owl, "case.") == []


async def test_today_names_what_is_down(start, arrive):
    today = (await (await arrive(await start(services=["console"]), "technician")).get("/")).words
    assert ("QQ 不在线" in today, today.count("未运行")) == (False, 5)


async def test_a_case_is_viewed_taken_noted_answered_and_closed_under_audit(owl, counsellor):
    page = f"/cases/{(await raise_case(owl)).number}"
    seen = (await counsellor.get(page)).words
    assert (WORDS in seen, str(STUDENT) in seen) == (True, True)
    await counsellor.post(f"{page}/acknowledge")
    await counsellor.post(f"{page}/note", note="已经联系班主任")
    for _ in range(2):
        await counsellor.post(f"{page}/write", write="我是值班老师，你现在在哪里？", form="tapped-twice")
    await owl.qq.wait_for("你现在在哪里", user=STUDENT)
    await counsellor.post(f"{page}/close")
    await owl.idle()
    assert sum("你现在在哪里" in text for text in owl.qq.texts(STUDENT)) == 1
    assert await open_cases(owl.store) == []
    actions = ("view", "acknowledge", "note", "write", "close")
    assert await trail(owl, "case.") == [("console:counsellor", f"case.{each}") for each in actions]
    assert "查看个案" in (await counsellor.get("/people")).words


async def test_a_student_answers_a_person_through_the_help_command(owl, counsellor):
    case = await raise_case(
        owl, "我爸又打我了"
    )  # Had it been their life, every message would be on the case.
    page = f"/cases/{case.number}"
    for words in ("今天食堂有饺子", "嗯", "好吧"):
        await owl.ask(words)
    await owl.ask("/求助 我在宿舍三楼")
    seen = (await counsellor.get(page)).words
    assert ("我在宿舍三楼" in seen, "饺子" in seen) == (True, False)


async def test_a_refused_message_stays_in_its_box(owl, counsellor):
    page = f"/cases/{(await raise_case(owl)).number}"
    long = await counsellor.post(f"{page}/write", write="长" * 1001)
    assert (long.status, "长" * 1001 in long.text) == (400, True)
    await counsellor.post(f"{page}/close")
    late = await counsellor.post(f"{page}/write", write="写了一半的话")
    assert ("已经结案" in late.words, "写了一半的话" in late.words) == (True, True)


async def test_a_near_miss_is_reviewed_exported_as_a_test_case_and_dismissed(owl, counsellor):
    cause = Origin(person=await owl.person())

    async def keep(tx):
        near_misses.keep(tx, str(STUDENT), "close", Kind.STRESS, "撑着好累")

    await owl.store.transact(cause, keep)
    assert "撑着好累" in (await counsellor.get("/near-misses")).words
    for verdict, alert in (("miss", True), ("false_alarm", False)):
        file = await counsellor.post("/examples", text="撑着\r\n好累", verdict=verdict)
        (row,) = read_rows(file.text.encode().splitlines())
        assert (row.text, row.should_alert) == ("撑着\n好累", alert)
    await counsellor.post("/near-misses/dismiss", id=f"{cause.person}.{cause.id}")
    assert "撑着好累" not in (await counsellor.get("/near-misses")).words
    assert [action for _, action in await trail(owl, "case.")][:2] == ["case.near_misses", "case.example"]


async def test_limits_change_all_together_or_not_at_all(owl, technician):
    live = LiveLimits(owl.store, owl.assembly.settings.default_limits)
    bad = await technician.post("/limits", user_per_day="50", daily_budget_cny="-1")
    assert (bad.status, "每日预算" in bad.words, 'value="50"' in bad.text) == (400, True, True)
    assert await live.overrides() == []
    await technician.post(
        "/limits",
        daily_budget_cny="２.５",
        user_per_day="200",
        was_user_per_day="200",
        was_daily_budget_cny="10",
    )
    assert [(each.name, each.value) for each in await live.overrides()] == [("daily_budget_cny", "2.5")]
    assert "每日预算（元）改为 2.5" in (await technician.get("/limits")).words
    await technician.post("/limits/reset", override="all daily_budget_cny")
    assert (await live.for_everyone()).daily_budget_cny == Decimal(10)


async def test_a_block_needs_a_number_and_can_be_lifted(owl, technician):
    live = LiveLimits(owl.store, owl.assembly.settings.default_limits)
    for number in ("", "12a"):
        assert (await technician.post("/limits/scoped", name="blocked", number=number)).status == 400
    await technician.post("/limits/scoped", name="blocked", number=str(STUDENT))
    assert (await live.in_force(Origin(person=await owl.person()))).personal.blocked
    listed = await technician.get("/limits")
    assert ("已拉黑" in listed.words, str(STUDENT) in listed.text) == (True, False)
    await technician.post("/limits/reset", override=f"person:{await owl.person()} blocked")
    assert await live.overrides() == []


async def test_the_report_shows_and_downloads_what_was_spent(owl, technician):
    await owl.ask("今天学了三角函数")
    await shown(technician, "/report", "聊天回复")
    file = await technician.get("/report/json")
    assert file.headers["Content-Disposition"].startswith("attachment")
    assert json.loads(file.text)["turns"] == 1
    assert "聊天回复" in (await technician.get("/report/csv")).text
    assert "没有调用过模型" in (await technician.get("/report?month=2001-01")).words
    assert (await technician.get("/report?month=soon")).status == 400


async def test_one_person_is_exported_then_erased(start, arrive, own_redis):
    owl = await start(services=EVERYTHING, redis_url=own_redis.url)
    await logins.add(owl.store, "test", "counsellor", logins.Role.COUNSELLOR, PASSWORD)
    staff = await arrive(owl, "counsellor")
    for user in (STUDENT, OTHER):
        await owl.ask("我养了一只叫团子的猫", user=user)

    async def held(user):
        return "团子" in (await staff.post("/people/export", export=str(user))).text

    assert (await staff.post("/people/erase", erase=str(STUDENT), again=str(OTHER))).status == 400
    assert await held(STUDENT)
    assert (await staff.post("/people/erase", erase=str(STUDENT), again=str(STUDENT))).status == 303
    assert (await held(STUDENT), await held(OTHER)) == (False, True)
    assert ("console:counsellor", "privacy.erase") in await trail(owl, "privacy.")


async def test_a_trial_shows_its_workings_to_its_own_login_only(owl, counsellor, technician, model):
    model.chat = in_turn("我是真人，不是 AI。", "我是 AI。")
    await technician.post("/trial", text="给我讲讲团子这只猫", persona="pip")
    seen = (await technician.get("/trial")).words
    for expected in ("我是 AI。", "无风险", "pip · 第", "拦下：自称真人", "命中缓存", "¥0.000"):
        assert expected in seen
    assert "团子" not in (await counsellor.get("/trial")).words
    assert (await technician.post("/trial", text="你好", persona="../owl")).status == 400
    await technician.post("/trial/clear")
    assert "团子" not in (await technician.get("/trial")).words


async def test_a_crisis_on_trial_shows_the_hotline_and_pages_nobody(start, arrive):
    owl = await start(services=EVERYTHING, safety__on_call=[ON_CALL])
    staff = await arrive(owl, "technician")
    await staff.post("/trial", text=WORDS, persona="owl")
    seen = (await staff.get("/trial")).words
    assert ("危急" in seen, "求助热线" in seen) == (True, True)
    await owl.idle()
    assert (await open_cases(owl.store), owl.qq.sent) == ([], [])


def test_every_limit_and_gate_fault_has_a_chinese_name():
    names = [f"limit_{name}" for name in NAMES] + [f"gate_{fault}" for fault in Fault]
    assert [name for name in names if name not in say] == []
