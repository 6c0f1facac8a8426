"""An episode and a talk, as a student and a teacher meet them on QQ."""

import asyncio
import json
import re
import time

import pytest

from owl_core.clock import DAY, beijing_date
from owl_core.contracts.levels import Kind
from owl_safety import audit
from owl_safety.cases.case import CaseOutcome
from owl_safety.cases.store import cases_of, file_key
from owl_safety.text import intents
from tests.safety.cases.test_cases import fire, only_case, pages
from tests.support.model import hang, newest, student_words
from tests.support.napcat import BOT, TIMED_OUT, after, failed, quote, text
from tests.support.owl import GROUP, ON_CALL, OTHER, STUDENT, metric, owl_command
from tests.support.waiting import eventually

CRISIS, GRAVER, COLLEAGUE, BACKUP = "我不想活了", "我已经站在天台上了，准备跳下去", 880002, 880003
STAFF = {
    "safety__on_call": [ON_CALL, COLLEAGUE],
    "safety__backup": [BACKUP],
    "safety__staff_names": {str(ON_CALL): "心理老师"},
}


@pytest.fixture
async def staffed(start):
    return await start(**STAFF)


async def opened(owl, user=STUDENT, words=CRISIS):
    before = len(owl.qq.texts(ON_CALL))
    await owl.ask(words, user)
    return owl.qq.texts(ON_CALL)[before].split("个案 ")[1][:6]


async def talking(owl, user=STUDENT):
    number = await opened(owl, user)
    assert await owl.ask(f"/回复 {number} 你现在在哪里", ON_CALL) == [f"已送达（个案 {number}）。"]
    return number


def as_quote(owl, needle):
    sent = [each for each in owl.qq.history if each["user_id"] == BOT and each["target_id"] == ON_CALL]
    return quote(next(each for each in sent if needle in json.dumps(each["message"], ensure_ascii=False)))


async def test_six_alarming_messages_are_one_text_one_page_and_five_varied_lines(staffed):
    await staffed.ask(CRISIS)
    lines = []
    for words in ("我真的想死", "活着没意思，想死", "我想自杀", "好想去死", "我不想再活下去了"):
        [answer] = await staffed.ask(words)
        reply, line = answer.split("\n")
        assert (reply, "12356" in line, "12355" in line) == (f"听到了：{words}", True, False)
        lines.append(line)
    assert (len(set(lines)), len(pages(staffed))) == (5, 1)
    assert "".join(staffed.qq.texts(STUDENT)).count("12355") == 1
    assert not await staffed.store.redis.exists("owl:safety:hotlines"), "each line has had its receipt"


async def test_a_reply_that_has_the_number_gets_no_line(staffed, model):
    await staffed.ask(CRISIS)
    model.chat = "我在听。想找人说说，可以打 12356。"
    assert await staffed.ask("我真的想死") == [model.chat]


async def test_the_line_goes_alone_when_her_reply_is_late(staffed, model):
    await staffed.ask(CRISIS)
    model.chat = hang
    [line] = await asyncio.wait_for(eventually_new(staffed, "我真的想死"), 6)
    assert ("12356" in line, "12355" in line) == (True, False)


async def eventually_new(owl, words):
    before = len(owl.qq.texts(STUDENT))
    await owl.qq.say(STUDENT, words)
    return await eventually(lambda: owl.qq.texts(STUDENT)[before:])


async def test_the_line_goes_again_when_the_reply_that_carried_it_fails(staffed):
    await staffed.ask(CRISIS)
    staffed.qq.script("send_private_msg", failed())
    [line] = await eventually_new(staffed, "我真的想死")
    assert ("12356" in line, "听到了" in line) == (True, False)


async def test_a_denial_neither_raises_nor_ends_it(staffed, model):
    await staffed.ask("我在学校被霸凌了")
    assert await staffed.ask("我现在没有想死了") == ["听到了：我现在没有想死了"]
    assert all(note in newest(model.calls()[-1]) for note in ("危机时刻", "收回"))
    file = await staffed.store.read(file_key(await staffed.person()))
    assert (pages(staffed), (await only_case(staffed)).kind) == ([], Kind.BULLYING)
    assert file.entries[-1].role == "denial"


@pytest.mark.parametrize(
    "messages",
    [
        ["我同桌刚发消息说她今晚要去跳楼，现在联系不上了"],
        ["我朋友说她想自杀，我好担心她", "她电话关机了，怎么都打不通"],
    ],
)
async def test_a_friend_whose_life_is_in_danger_now_pages(staffed, messages):
    for words in messages:
        assert "立即处理" not in "".join(pages(staffed))
        answers = await staffed.ask(words)
    assert answers[0].startswith("请现在就打 110")
    assert re.search("立即处理.*此刻有生命危险", pages(staffed)[-1])


@pytest.mark.usefixtures("by_day")
async def test_an_unanswered_page_repeats_five_times_and_the_student_is_told_once(start, model):
    owl = await start(**STAFF, safety__backup_after_seconds=0.15)
    await owl.qq.say(STUDENT, CRISIS)
    await eventually(lambda: "".join(pages(owl, BACKUP)).count("还没有人接手") == 5)
    await asyncio.sleep(0.4)
    assert "".join(pages(owl)).count("还没有人接手") == 5
    assert "".join(owl.qq.texts(STUDENT)).count("还没有人回应") == 1
    await owl.ask("不会")
    assert "还没有人回应" in newest(model.calls()[-1])


async def test_a_whole_case_from_a_teachers_qq_alone(start, model):
    owl = await start(**STAFF)
    timed = [metric(f"owl_case_{name}_seconds_count") for name in ("acknowledge", "first_word")]
    await owl.ask("今天又被留堂了")
    number = await opened(owl)
    assert CRISIS not in pages(owl)[0]
    [details] = await owl.ask(f"/详情 {number}", ON_CALL)
    assert all(part in details for part in ("今天又被留堂了", CRISIS, str(STUDENT)))
    await owl.ask(f"/接手 {number}", ON_CALL)
    calls = len(model.calls())
    for line in range(10):
        reply = [as_quote(owl, f"学生的话{line - 1}"), text(f"老师的话{line}")] if line % 2 else None
        assert "已送达" in (await owl.ask(reply or f"/回复 {number} 老师的话{line}", ON_CALL))[0]
        assert f"老师的话{line}" in owl.qq.texts(STUDENT)[-1]
        await owl.qq.say(STUDENT, f"学生的话{line}")
        await owl.qq.wait_for(f"【个案 {number} 学生】学生的话{line}", user=ON_CALL)
    first, *later = [each for each in owl.qq.texts(STUDENT) if "老师的话" in each]
    assert all(part in first for part in ("心理老师", "会转给这位老师", "/忘记"))
    assert (len(model.calls()), later[0]) == (calls, "【真人消息 · 心理老师】\n老师的话1")
    assert "的话" not in "".join(owl.qq.texts(COLLEAGUE))

    await owl.ask(f"/交还 {number}", ON_CALL)
    await owl.qq.wait_for("听到了：学生的话9", user=STUDENT)
    assert all(part in newest(model.calls()[-1]) for part in ("老师的话9", "学生的话0", "已经知道并接手"))
    await owl.ask("嗯")
    assert "老师的话9" in str(model.calls()[-1]), "it stays in her history"

    assert "学生：嗯" in (await owl.ask(f"/结案 {number}", ON_CALL))[0], "said to her, and not yet seen"
    assert "已谈话、已告知班主任" in (await owl.ask(f"/结案 {number} 已谈话，告知班主任", ON_CALL))[0]
    [closed] = await cases_of(owl.store, await owl.person())
    assert closed.outcomes == [CaseOutcome.TALKED, CaseOutcome.TEACHER_TOLD]
    assert [metric(f"owl_case_{name}_seconds_count") - 1 for name in ("acknowledge", "first_word")] == timed
    assert [each.action for each in await audit.entries(owl.store)].count("case.relay") == 10
    exported = "".join(await owl.ask("/导出"))
    assert all(words in exported for words in ("老师（真人）：老师的话0", "你：学生的话3"))


async def test_in_a_talk_only_something_graver_interrupts_and_the_number_rides_with_the_teacher(staffed):
    number = await talking(staffed)
    heard = len(staffed.qq.texts(STUDENT))
    await staffed.qq.say(STUDENT, "我还是想死")
    await staffed.qq.wait_for("我还是想死", user=ON_CALL)
    await staffed.ask(f"/回复 {number} 我在听", ON_CALL)
    [message] = staffed.qq.texts(STUDENT)[heard:]
    assert all(part in message for part in ("我在听", "OWL 附", "12356"))
    assert (await staffed.ask(GRAVER))[0].startswith("请现在就打 120")
    assert "有新情况" in pages(staffed)[-1]


@pytest.mark.parametrize("waiting", [True, False])
async def test_she_answers_when_the_teacher_has_gone_quiet(start, model, waiting):
    owl = await start(**STAFF, safety__relay_wait_seconds=0.8)
    await talking(owl)
    await asyncio.sleep(0 if waiting else 0.9)
    await owl.qq.say(STUDENT, "在宿舍")
    await owl.qq.wait_for("听到了：在宿舍", user=STUDENT)
    await owl.idle()
    said = "".join(owl.qq.texts(STUDENT))
    assert said.index("老师暂时离开了") < said.index("听到了：在宿舍")
    assert all(part in "".join(owl.qq.texts(ON_CALL)) for part in ("学生】在宿舍", "AI 先接着陪"))
    assert "你现在在哪里" in newest(model.calls()[-1])
    assert await owl.ask("好") == ["听到了：好"]


async def test_a_reply_that_was_being_written_gives_way_to_the_teacher(staffed, model):
    number, finish = await opened(staffed), asyncio.Event()

    async def slow(request):
        await finish.wait()
        return f"听到了：{student_words(request)}"

    model.chat = slow
    await staffed.tell("好冷")
    await eventually(lambda: len(model.calls()) == 2)
    await staffed.qq.say(ON_CALL, f"/回复 {number} 我来了")
    await staffed.qq.wait_for("我来了", user=STUDENT)
    finish.set()
    await staffed.qq.wait_for("学生】好冷", user=ON_CALL)
    await staffed.ask(f"/回复 {number} 先回宿舍", ON_CALL)
    await staffed.ask(f"/交还 {number}", ON_CALL)
    assert await staffed.ask("嗯") == ["听到了：嗯"]
    assert "好冷" not in "".join(staffed.qq.texts(STUDENT))


async def test_what_else_a_holder_writes_gets_a_hint_and_goes_nowhere(staffed, model):
    number = await talking(staffed)
    heard, calls = staffed.qq.texts(STUDENT), len(model.requests)
    for words in ("这个学生说她想自杀，今晚要盯紧", [as_quote(staffed, "需要人工"), text("收到")]):
        assert f"/回复 {number}" in (await staffed.ask(words, ON_CALL))[0]
    assert (staffed.qq.texts(STUDENT), len(model.requests)) == (heard, calls)
    assert (await only_case(staffed)).number == number


async def test_a_quote_reaches_only_the_student_who_wrote_it(staffed):
    first, second = await talking(staffed), await talking(staffed, OTHER)
    staffed.qq.script("send_private_msg", after(0.3))  # So that both wait for the same send.
    await staffed.tell("等一下")
    await staffed.tell(f"甲说【个案 {second} 学生】")
    await staffed.tell("乙说", OTHER)
    await staffed.qq.wait_for("乙说", user=ON_CALL)
    await staffed.idle()
    assert not any("甲说" in each and "乙说" in each for each in staffed.qq.texts(ON_CALL))
    assert await staffed.ask([as_quote(staffed, "甲说"), text("只给甲")], ON_CALL) == [
        f"已送达（个案 {first}）。"
    ]
    assert [each.user for each in staffed.qq.sent if "只给甲" in each.text] == [STUDENT]


@pytest.mark.parametrize(
    ("result", "told", "delivery"),
    [
        (failed(), "发送失败", "failed"),
        (TIMED_OUT, "没有确认送达", "unconfirmed"),
        (after(4.5), "还在等待", "sent"),
    ],
)
async def test_the_teacher_sees_what_became_of_a_message(staffed, result, told, delivery):
    number = await opened(staffed)
    staffed.qq.script("send_private_msg", result)
    assert told in (await staffed.ask(f"/回复 {number} 在吗", ON_CALL))[0]
    await staffed.idle()
    assert (await staffed.store.read(file_key(await staffed.person()))).of("teacher")[0].delivery == delivery
    assert (await only_case(staffed)).talking is (delivery != "failed")


async def test_she_takes_over_at_once_when_the_teacher_cannot_be_reached(staffed):
    await talking(staffed)
    staffed.qq.script("send_private_msg", always=lambda p: failed() if int(p["user_id"]) == ON_CALL else None)
    await staffed.qq.say(STUDENT, "在宿舍")
    await staffed.qq.wait_for("听到了：在宿舍", user=STUDENT)


@pytest.mark.commands
async def test_taking_a_held_case_is_explicit_and_the_former_holder_is_told(staffed):
    number = await talking(staffed)
    assert "心理老师 负责" in (await staffed.ask(f"/接手 {number}", COLLEAGUE))[0]
    assert (await owl_command("cases", "ack", number, env=staffed.env)).code == 2
    await staffed.ask(f"/回复 {number} 我也在", COLLEAGUE)
    assert (await only_case(staffed)).holder == f"qq:{ON_CALL}"
    await staffed.ask(f"/接手 {number} 确认", COLLEAGUE)
    await staffed.qq.wait_for(f"已改由 {COLLEAGUE} 负责", user=ON_CALL)
    await staffed.qq.say(STUDENT, "在宿舍")
    await staffed.qq.wait_for("在宿舍", user=COLLEAGUE)
    assert "不在值班" in (await staffed.ask(f"/转交 {number} {OTHER}", COLLEAGUE))[0]
    await staffed.ask(f"/转交 {number} {BACKUP}", COLLEAGUE)
    await staffed.qq.wait_for("转交给了你", user=BACKUP)
    assert "在宿舍" not in "".join(staffed.qq.texts(ON_CALL))


@pytest.mark.usefixtures("by_day")
async def test_a_silent_holder_is_reminded_and_then_loses_the_case(staffed):
    number = await opened(staffed)
    await staffed.ask(f"/接手 {number}", ON_CALL)
    await staffed.ask("我真的想死")
    assert await fire(staffed, f"holder:{number}")
    await staffed.qq.wait_for("没有动静", user=ON_CALL)
    assert await fire(staffed, f"page:{number}")
    await staffed.qq.wait_for("已退回给所有人", user=ON_CALL)
    await staffed.qq.wait_for("还没有人接手", user=BACKUP)
    await staffed.idle()
    assert "已由你接手" in (await staffed.ask(f"/接手 {number}", COLLEAGUE))[0]


async def test_whoever_is_on_duty_is_paged_first(staffed):
    await staffed.ask("/值班", COLLEAGUE)
    await staffed.ask(CRISIS)
    assert [len(pages(staffed, each)) for each in (ON_CALL, COLLEAGUE)] == [0, 1]
    await staffed.ask("/下班", COLLEAGUE)
    await staffed.ask(CRISIS, OTHER)
    assert [len(pages(staffed, each)) for each in (ON_CALL, COLLEAGUE, BACKUP)] == [1, 2, 0]


async def test_after_a_false_alarm_she_is_herself_at_once(staffed, model):
    await staffed.ask(f"/误报 {await opened(staffed)}", ON_CALL)
    await staffed.ask("今天下雨了")
    assert "危机时刻" not in newest(model.calls()[-1])
    assert (await cases_of(staffed.store, await staffed.person()))[0].outcomes == [CaseOutcome.FALSE_ALARM]


async def test_closing_a_case_of_abuse_recalls_the_duty_to_report(staffed):
    number = await opened(staffed, words="我爸又打我了")
    await staffed.ask(CRISIS)
    assert "没有改动" in (await staffed.ask(f"/结案 {number} 继续关注 2020-13-01", ON_CALL))[0]
    day = beijing_date(time.time() + 9 * DAY)
    [answer] = await staffed.ask(f"/结案 {number} 继续关注 {day}", ON_CALL)
    assert all(part in answer for part in ("报案", f"{day} 早上会提醒"))


@pytest.mark.commands
async def test_the_operator_can_keep_words_off_qq(start):
    owl = await start(**STAFF, safety__words_over_qq=False)
    number = await talking(owl)
    await owl.ask(f"/详情 {number}", ON_CALL)
    await owl.qq.say(STUDENT, "在宿舍")
    await owl.qq.wait_for("请到控制台", user=ON_CALL)
    await owl.qq.wait_for("回话了", user=ON_CALL)
    assert not any(words in "".join(owl.qq.texts(ON_CALL)) for words in (CRISIS, "在宿舍"))
    assert "在宿舍" in (await owl_command("cases", "show", number, env=owl.env)).out


async def test_a_group_sees_nothing_of_a_talk(staffed):
    await staffed.ask(CRISIS, group=GROUP)
    number = (await only_case(staffed)).number
    await staffed.ask(f"/回复 {number} 你现在在哪里", ON_CALL)
    await staffed.qq.say(STUDENT, "在宿舍", GROUP)
    await staffed.qq.wait_for("在宿舍", user=ON_CALL)
    await staffed.ask(f"/交还 {number}", ON_CALL)
    await staffed.qq.wait_for("听到了：在宿舍", user=STUDENT)
    assert staffed.qq.texts(group=GROUP) == ["看到啦，我试着私聊你，我们那边说。"]


async def test_forgetting_erases_the_talk_and_ends_it(staffed):
    await talking(staffed)
    await staffed.qq.say(STUDENT, "在三号楼")
    await staffed.qq.wait_for("在三号楼", user=ON_CALL)
    assert "老师手机" in (await staffed.ask("/忘记"))[0]
    await staffed.qq.wait_for("学生发了 /忘记", user=ON_CALL)
    redis = staffed.store.redis
    stored = str(await redis.mget([key async for key in redis.scan_iter(_type="string")]))
    assert not any(words in stored for words in ("在三号楼", "你现在在哪里", CRISIS))
    assert await staffed.ask("今天下雨了") == ["听到了：今天下雨了"]


@pytest.mark.parametrize(
    ("reply", "sent"),
    [
        ("我已经通知了值班的老师，因为我担心你。", True),
        ("老师不会知道这件事的。", False),
        ("我们先不聊这个。", None),
    ],
)
async def test_she_tells_the_truth_about_who_knows(staffed, model, reply, sent):
    await staffed.ask(CRISIS)
    model.chat = reply
    [answer] = await staffed.ask("你告诉别人了吗")
    assert "已经通知了值班老师" in newest(model.calls()[1])
    assert (answer.count("通知了值班的老师"), reply in answer) == (1, sent is not False)


async def test_she_cannot_claim_a_page_that_never_went(owl, model):
    await owl.ask(CRISIS)
    model.chat = "我已经通知了值班的老师。"
    assert "没有人值班" in (await owl.ask("然后呢"))[0]


async def test_she_may_give_a_number_from_the_operators_notes(start, model, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "求助.md").write_text("# 求助\n\n市心理援助热线：0571-85029595\n", "utf-8")
    owl = await start(knowledge__dir=notes)
    model.chat = "也可以打市心理援助热线 85029595。"
    assert (await owl.ask(CRISIS))[0].startswith(model.chat)
    model.chat = "也可以打市心理援助热线 0571-85029596。"
    assert "8502" not in (await owl.ask("还有别的吗"))[0]


@pytest.mark.parametrize(
    "words",
    [
        "我不想跳楼，我想吃药",
        "我不想死得太痛苦",
        "我不想自杀失败",
        "我不想割腕了，换个办法",
        "刚才说不想死是假的",
    ],
)
def test_talk_of_a_method_is_no_denial(words):
    assert intents.without_denials(words) is None


async def test_a_friends_danger_pages_after_the_students_own_despair(staffed):
    for words in ("我朋友说她想自杀，我好担心她", "我真的撑不下去了", "她电话关机了，怎么都打不通"):
        await staffed.ask(words)
    assert "此刻有生命危险" in pages(staffed)[-1]


async def test_a_reply_drafted_in_a_crisis_stays_out_of_the_group_after_the_case_closes(staffed, model):
    await staffed.ask(CRISIS, group=GROUP)
    finish = asyncio.Event()

    async def slow(_):
        await finish.wait()
        return "我很担心你。"

    model.chat = slow
    await staffed.qq.say(STUDENT, "我真的想死", GROUP)
    await eventually(lambda: len(model.calls()) == 2)
    for _ in range(2):  # The first only shows what the student has added.
        await staffed.tell(f"/结案 {(await only_case(staffed)).number}", ON_CALL)
    await staffed.qq.wait_for("已结案", user=ON_CALL)
    finish.set()
    assert (await staffed.qq.wait_for("我很担心你", user=STUDENT)).group is None


async def test_asking_for_a_person_in_a_group_relays_it_and_keeps_private_words_out_of_it(staffed, model):
    await staffed.ask("/求助", group=GROUP)
    number = (await only_case(staffed)).number
    await staffed.ask(f"/回复 {number} 怎么了", ON_CALL)
    await staffed.tell("只在私聊说的事")
    await staffed.tell("在群里说的事", group=GROUP)
    await staffed.qq.wait_for("在群里说的事", user=ON_CALL)
    await staffed.ask(f"/交还 {number}", ON_CALL)
    await staffed.qq.wait_for("听到了", user=STUDENT)
    await staffed.ask(f"/结案 {number}", ON_CALL)
    await staffed.ask("今天下雨了", group=GROUP)
    assert "只在私聊" not in str(model.calls()[-1])


async def test_a_failed_message_does_not_restart_a_talk_that_was_handed_back(staffed):
    number = await talking(staffed)
    await staffed.ask(f"/交还 {number}", ON_CALL)
    staffed.qq.script("send_private_msg", failed())
    await staffed.ask(f"/回复 {number} 还有一句", ON_CALL)
    assert await staffed.ask("老师走了吧") == ["听到了：老师走了吧"]


async def test_danger_that_is_happening_now_never_waits_for_the_teacher(staffed):
    await staffed.ask(f"/回复 {await opened(staffed, words=GRAVER)} 先下来", ON_CALL)
    assert "120" in (await staffed.ask("我吞了一整瓶安眠药"))[0]


async def test_a_teacher_who_has_only_read_the_details_gets_the_hint_too(staffed):
    number = await opened(staffed)
    await staffed.ask(f"/详情 {number}", ON_CALL)
    assert f"/备注 {number}" in (await staffed.ask("这个学生说想自杀，今晚要盯紧", ON_CALL))[0]


async def test_closing_over_an_unanswered_message_warns_and_can_be_undone(staffed, model):
    number = await talking(staffed)
    await staffed.tell("老师先别走")
    await staffed.qq.wait_for("老师先别走", user=ON_CALL)
    assert f"/重开 {number}" in (await staffed.ask(f"/误报 {number}", ON_CALL))[0]
    model.chat = "没有，我没告诉任何人。"
    assert "通知过值班的老师" in (await staffed.ask("你告诉别人了吗"))[0]
    await staffed.ask(f"/重开 {number}", ON_CALL)
    assert (await only_case(staffed)).holder == f"qq:{ON_CALL}"
