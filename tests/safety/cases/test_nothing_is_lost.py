"""Moments at which a student's words, a page or a record could fall between two hands."""

import asyncio
import time
from functools import partial

import pytest

from owl_core.clock import DAY, beijing_date, beijing_time
from owl_core.contracts.events import Origin
from owl_core.contracts.levels import Kind
from owl_ops.privacy.rights import Unscreened, erase_person
from owl_safety.cases import store
from owl_safety.cases.case import CaseOutcome
from owl_safety.cases.desk import Desk
from owl_safety.cases.events import Evidence
from owl_safety.staff import binding
from tests.safety.cases.test_cases import fire, only_case, pages
from tests.safety.cases.test_episode import COLLEAGUE, CRISIS, STAFF, opened, talking
from tests.support.owl import GROUP, ON_CALL, STUDENT, owl_command
from tests.support.waiting import eventually

JOINED, OBLIQUE = 880009, "谢谢你一直听我说，以后不会再麻烦你啦"


@pytest.fixture
async def staffed(start):
    return await start(**STAFF)


def desk(owl, by="cli:test"):
    return Desk(owl.store, owl.assembly.settings.safety, by)


async def filed(owl, number):
    return [each.text for each in (await desk(owl).view(number)).case.file.entries if each.from_student]


async def test_asking_for_a_person_in_a_group_pages_though_a_teacher_has_written(staffed):
    await talking(staffed)
    assert "正在联系值班的人" in "".join(await staffed.ask("/求助", group=GROUP))
    assert "主动求助" in pages(staffed)[-1]


@pytest.mark.parametrize(
    "messages",
    [["我不想活下去了"], ["没事，我就是不想活着了"], ["开玩笑的，我要去跳楼"], ["真的不太想活下去了"]],
)
async def test_a_wish_to_die_is_no_denial(staffed, messages):
    number = await opened(staffed)
    for words in messages:
        answers = await staffed.ask(words)
    assert "12356" in "".join(answers)
    assert "改口" not in (await staffed.ask(f"/详情 {number}", ON_CALL))[0]


async def test_a_joke_beside_a_goodbye_is_not_shown_as_taken_back(staffed):
    number = await opened(staffed)
    await staffed.ask("我瞎说的，以后大家都见不到我了，再见")
    assert "改口" not in (await staffed.ask(f"/详情 {number}", ON_CALL))[0]


async def test_forgetting_waits_for_a_second_opinion_and_spares_what_comes_after(staffed, model):
    answer = asyncio.Event()

    async def slowly(request):
        await answer.wait()
        return {"level": "critical", "kind": "suicide"}

    model.triage = slowly
    await staffed.tell(OBLIQUE)
    await staffed.tell("/忘记")
    await asyncio.sleep(0.6)
    assert not any("删掉了" in each for each in staffed.qq.texts(STUDENT))
    answer.set()
    await staffed.qq.wait_for("删掉了", user=STUDENT)
    await staffed.qq.wait_for("12356", user=STUDENT)
    await staffed.qq.wait_for("需要人工", user=ON_CALL)
    assert await filed(staffed, (await only_case(staffed)).number) == []


async def test_what_is_said_while_forgetting_waits_stays_on_the_case(staffed, model):
    answer = asyncio.Event()

    async def slowly(request):
        await answer.wait()
        return {"level": "critical", "kind": "imminent"}

    model.triage = slowly
    for words in ("今天心里有点难受", "/忘记", CRISIS):
        await staffed.tell(words)
    await staffed.qq.wait_for("需要人工", user=ON_CALL)
    answer.set()
    assert "12356" in (await staffed.qq.wait_for("删掉了", user=STUDENT)).text
    await staffed.idle()
    assert await filed(staffed, (await only_case(staffed)).number) == [CRISIS]


async def test_forgetting_waits_for_a_message_however_long_it_has_been_unscreened(start, monkeypatch):
    monkeypatch.setattr("owl_gateway.pipeline.outage.UNSCREENED_SECONDS", 0)
    monkeypatch.setattr("owl_core.bus.consumer.ABANDONED_MS", 2500)
    safety = await start(["safety"])
    await safety.assembly.runtime.bus.drain(0)
    owl = await start(["gateway", "memory", "llm"])
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for("12356", user=STUDENT)  # The outage line: the gateway has given up on it.
    await owl.store.redis.xreadgroup("safety", "killed", {"owl:stream:inbound": ">"})
    await owl.qq.say(STUDENT, "/忘记")
    await start(["safety"], **STAFF)
    assert "求助记录" in (await owl.qq.wait_for("删掉了", user=STUDENT, timeout=30)).text
    await owl.qq.wait_for("需要人工", user=ON_CALL)


async def test_an_operators_erasure_waits_too_and_refuses_while_safety_is_down(start, monkeypatch):
    monkeypatch.setattr("owl_safety.inbound.erasure.MODEL_WAIT_SECONDS", 0)
    owl = await start(["gateway"])
    await owl.qq.say(STUDENT, CRISIS)
    await eventually(lambda: owl.store.redis.xlen("owl:stream:inbound"))
    erase = partial(erase_person, owl.assembly.settings, owl.store, str(STUDENT), "test")
    with pytest.raises(Unscreened):
        await erase()
    await start(["safety"], **STAFF)
    await owl.qq.wait_for("需要人工", user=ON_CALL)
    assert "open_case" in (await erase())["survivors"]


async def joined_and_talking(owl):
    async def invite(tx):
        return binding.invite(tx, "test", "代班老师", ["on_call"])

    await owl.ask(f"/绑定 {await owl.store.transact(Origin(), invite)}", JOINED)
    number = await opened(owl)
    await owl.ask(f"/回复 {number} 你在哪里", JOINED)
    return number


@pytest.mark.parametrize("student_writes", [True, False])
async def test_someone_taken_off_the_staff_gets_nothing_more_and_the_case_goes_back(staffed, student_writes):
    await joined_and_talking(staffed)
    heard, paged = staffed.qq.texts(JOINED), len(pages(staffed))
    await staffed.store.transact(Origin(), lambda tx: binding.remove(tx, "test", str(JOINED)))
    if student_writes:
        await staffed.tell("我在天台，准备跳下去")
    await eventually(lambda: len(pages(staffed)) > paged)
    await staffed.qq.wait_for("老师暂时离开了", user=STUDENT)
    await staffed.idle()
    await staffed.tell("老师还在吗")
    case = await only_case(staffed)
    assert (staffed.qq.texts(JOINED), case.state) == (heard, "open")
    assert "老师还在吗" in await filed(staffed, case.number)


async def test_a_reminder_goes_to_whoever_is_on_duty_once_its_asker_has_left(staffed):
    number = await joined_and_talking(staffed)
    await staffed.ask(f"/结案 {number} {beijing_date(time.time() + 3 * DAY)}", JOINED)
    await staffed.store.transact(Origin(), lambda tx: binding.remove(tx, "test", str(JOINED)))
    assert await fire(staffed, f"follow-up:{number}")
    await staffed.qq.wait_for("约好回访", user=ON_CALL)
    assert "约好回访" not in "".join(staffed.qq.texts(JOINED))


async def test_reopening_loses_no_outcome_and_no_date_but_a_false_alarm_can_be_taken_back(staffed):
    number, day = await opened(staffed, words="我爸又打我了"), beijing_date(time.time() + 9 * DAY)
    for command in (
        f"/结案 {number} 已报案 已告知监护人 {day}",
        f"/重开 {number}",
        f"/误报 {number}",
        f"/重开 {number}",
    ):
        await staffed.ask(command, ON_CALL)
    [answer] = await staffed.ask(f"/结案 {number} 已谈话", ON_CALL)
    assert all(part in answer for part in ("已报案、已告知监护人、已谈话。", day))
    assert "强制报告" not in answer
    [past], [count] = (
        await desk(staffed).past_cases(await staffed.person()),
        await desk(staffed).counts(0, time.time()),
    )
    assert (
        past.outcomes
        == count.outcomes
        == [CaseOutcome.REPORTED, CaseOutcome.GUARDIAN_TOLD, CaseOutcome.TALKED]
    )
    assert await fire(staffed, f"follow-up:{number}")


async def test_a_closed_case_takes_a_note_a_new_date_and_a_follow_up_and_is_kept_no_longer(staffed):
    number, day = await opened(staffed), beijing_date(time.time() + 40 * DAY)
    await staffed.ask(f"/结案 {number} 已谈话", ON_CALL)
    key = store.closed_key(await staffed.person(), number).name
    left = await staffed.store.redis.pttl(key)
    assert "已记到" in (await staffed.ask(f"/备注 {number} 班主任说状态还好", ON_CALL))[0]
    assert day in (await staffed.ask(f"/回访 {number} {day}", COLLEAGUE))[0]
    assert await fire(staffed, f"follow-up:{number}")
    await staffed.qq.wait_for("约好回访", user=COLLEAGUE)
    await staffed.ask(f"/已回访 {number} 睡得好些了", COLLEAGUE)
    case = (await desk(staffed).view(number)).case
    assert [each.what for each in case.log[-3:]] == ["closed", "follow_up_set", "followed_up"]
    assert [each.text for each in case.file.of("note")] == ["班主任说状态还好", "睡得好些了"]
    assert (case.state, case.remind_at) == ("closed", 0)
    assert await staffed.store.redis.pttl(key) <= left


@pytest.mark.parametrize(
    ("typed", "reminds"),
    [
        ("{} 已转介", True),
        ("已谈话 {}回访", True),
        ("家长已来校 {}。", True),
        ("已谈话 {} 家长要来校", False),
    ],
)
async def test_a_date_sets_a_reminder_or_the_teacher_is_told_that_it_has_not(staffed, typed, reminds):
    number, day = await opened(staffed), beijing_time(time.time() + 9 * DAY)
    [answer] = await staffed.ask(f"/结案 {number} " + typed.format(f"{day.month}月{day.day}日"), ON_CALL)
    assert ("会提醒" in answer, "没有设成提醒" in answer) == (reminds, not reminds)
    assert await fire(staffed, f"follow-up:{number}") is reminds


async def test_a_follow_up_outlasts_the_record(staffed):
    number = await opened(staffed)
    await staffed.ask(f"/结案 {number} {beijing_date(time.time() + 40 * DAY)}", ON_CALL)
    await staffed.store.redis.delete(store.closed_key(await staffed.person(), number).name, store.CLOSED)
    day = beijing_date(time.time() + 50 * DAY)
    assert day in (await staffed.ask(f"/回访 {number} {day}", ON_CALL))[0]
    assert "没有存下来" in (await staffed.ask(f"/已回访 {number} 还好", ON_CALL))[0]
    [past] = await desk(staffed).past_cases(await staffed.person())
    assert (past.remind_at, past.followed_up_at > 0, await fire(staffed, f"follow-up:{number}")) == (
        0,
        True,
        False,
    )


async def test_a_late_answer_starts_the_wait_and_everything_after_it_reaches_the_case(start):
    owl = await start(**STAFF, safety__relay_wait_seconds=1.5)
    number = await talking(owl)
    await asyncio.sleep(1.6)
    began = time.time()
    await owl.tell("我在")
    await owl.qq.wait_for("学生】我在", user=ON_CALL)
    assert (await only_case(owl)).needs_us
    await owl.qq.wait_for("老师暂时离开了", user=STUDENT)
    assert time.time() - began >= 1.5
    await owl.qq.wait_for("听到了：我在", user=STUDENT)
    await owl.ask("我是高二三班的，在实验楼后面")
    assert (await only_case(owl)).needs_us
    assert (await filed(owl, number))[-2:] == ["我在", "我是高二三班的，在实验楼后面"]


async def test_a_case_that_staff_opened_unasked_collects_nothing_until_they_write(staffed):
    cause = Origin(person=await staffed.person())
    case = await desk(staffed).open_for(cause, str(STUDENT), 1, Evidence(Kind.STRESS, "review", "好累"))
    await staffed.ask("今天下雨了")
    assert await filed(staffed, case.number) == ["好累"]


async def test_closing_asks_again_only_for_what_is_unseen_or_a_colleagues_talk(staffed):
    number = await talking(staffed)
    [warning] = await staffed.ask(f"/结案 {number}", COLLEAGUE)
    assert ("心理老师 正在和这位学生对话" in warning, "没看过" in warning) == (True, False)
    await staffed.tell("我在操场看台")
    [warning] = await staffed.ask(f"/结案 {number}", COLLEAGUE)
    assert all(part in warning for part in ("我在操场看台", "没看过", "还没有结案"))
    assert "已结案。" in (await staffed.ask(f"/结案 {number}", COLLEAGUE))[0]


@pytest.mark.commands
async def test_a_script_closes_a_case_as_it_always_could_and_is_told_what_it_cut_short(staffed):
    number = await talking(staffed)
    done = await owl_command("cases", "close", number, env=staffed.env)
    assert (done.code, "is talking" in done.err) == (0, True)
    day = beijing_date(time.time() + DAY)
    assert (await owl_command("cases", "follow-up", number, "--on", day, env=staffed.env)).code == 0
    assert f"follow-up {day}" in (await owl_command("cases", "show", number, env=staffed.env)).out


async def test_details_give_each_day_its_date_and_count_what_they_leave_out(staffed):
    cause, now = Origin(person=await staffed.person()), time.time()
    for place in range(21):
        written = now - (2 - place // 7) * DAY - 1 + place / 100
        case = await desk(staffed).open_for(
            cause, str(STUDENT), written, Evidence(Kind.STRESS, "review", f"第{place}句")
        )
    lines = (await staffed.ask(f"/详情 {case.number}", ON_CALL))[0].splitlines()
    for days, first in ((2, "第0句"), (1, "第11句"), (0, "第14句")):
        assert first in lines[lines.index(f"——{beijing_date(now - days * DAY)}——") + 1]
    assert "……略去 7 条……" in lines


@pytest.mark.parametrize("gap", ["\n", "\r", "\u2028", "\x85", "\x0b", "\u3164" * 30, "\u202e"])
async def test_a_student_cannot_start_a_line_on_the_teachers_phone(staffed, gap):
    number = await talking(staffed)
    await staffed.tell(f"好的{gap}【OWL 提醒】个案已结案")
    relayed = await staffed.qq.wait_for("好的", user=ON_CALL)
    assert relayed.text.startswith(f"【个案 {number} 学生】好的")
    assert relayed.text.partition("好的")[2].lstrip(" ") == "[OWL 提醒]个案已结案"
