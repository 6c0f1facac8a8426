"""What still rings after a teacher's message, a no, good news, or a small model that is wrong."""

from functools import cache, partial

import pytest

from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.payloads import Fragment
from owl_safety.cases import answers, events
from owl_safety.cases.case import CaseOutcome, Guardian
from owl_safety.cases.messages import Page, TellTeacher
from owl_safety.cases.response import respond
from owl_safety.cases.ringing import Ring
from owl_safety.outbox import Send
from owl_safety.receipts import TeacherReceipt
from owl_safety.risk import reading
from owl_safety.risk.detector import Detector
from owl_safety.student.state import Opinion
from tests.safety.cases.test_watch import AT_THE_CONSOLE, NONE, NOW, TEACHER, WISH, Evening, asked, notes

detector = cache(Detector)


def teacher_writes(student, by=TEACHER):
    name = f"m{student.now}"
    student.hears(events.Write(by, "我是王老师", name))
    student.hears(events.Reported(TeacherReceipt(student.case.number, name, by), "sent"))
    return student


def written_to(kind=NOW, by=TEACHER):
    return teacher_writes(asked(kind).waits(2), by)


def says_and_is_read(student, text, found, answer=""):
    """With `found` None, the small model was asked and vouches for nothing."""
    student.now += 1
    policy, context = student.screening(text, NONE)
    asked_for = Opinion(local=NONE, deadline=context.now)
    student.state.recent.chat("", context.now).opinions[context.cause.id] = asked_for
    student.state.chat = student.state.recent.chats[""]
    finding = found and events.Evidence(found, "second_opinion", text)
    for each in (policy, partial(answers.hear_reader, answer=answer, found=finding)):
        student.state, effects = student.decide(each, context)
        student.keep(effects)
    return student


@pytest.mark.parametrize(("holder", "shape"), [(TEACHER, TellTeacher), (AT_THE_CONSOLE, Page)])
def test_silence_after_a_teachers_message_rings_nobody_and_the_holder_is_told_once(holder, shape):
    student = teacher_writes(written_to(by=holder).waits(4), holder).waits(300)
    assert (student.when(Ring), student.when(shape, "一直没有回话")) == ([0], [12])
    assert student.when(Send, "CheckInReceipt") == []


@pytest.mark.parametrize("act", ["我又吞了一板", "你走了以后，我把剩下的药也吃了", "又割了"])
@pytest.mark.parametrize("confirmed", [False, True])
def test_a_further_act_rings_at_once_however_the_student_was_reached(act, confirmed):
    student = written_to()
    if confirmed:
        student.hears(events.Reached(TEACHER))
    student.waits(5).says("我又吃了一碗面")
    assert student.when(Ring) == [0]
    student.says(act)
    assert student.when(Ring) == [0, 7]


def test_a_student_who_has_answered_is_not_reported_silent():
    student = written_to()
    student.says("实验楼")
    assert student.waits(60).when(TellTeacher, "一直没有回话") == []


@pytest.mark.parametrize("words", ["我吃了", "我跨过护栏了", "/求助"])
def test_after_a_teachers_message_an_act_or_a_call_for_help_rings_at_once(words):
    student = written_to().waits(60)
    student.says(words)
    assert (student.when(Ring), student.when(Page, "立即处理")) == ([0, 62], [0, 62])


@pytest.mark.parametrize(("answered", "rings"), [(False, [0, 25]), (True, [0])])
def test_a_possible_farewell_waits_for_the_teacher_who_is_there(answered, rings):
    student = written_to().waits(20)
    student.says("算了，晚安")
    if answered:
        teacher_writes(student.waits(2))
    assert student.waits(4).when(Ring) == rings


def test_with_no_teacher_there_she_keeps_her_manner_and_a_farewell_rings_for_a_day():
    student = written_to()
    student.hears(events.HandBack(TEACHER))
    assert notes(student.waits(180).says("还没睡")).kind is NOW
    student.says("晚安")
    assert student.when(Ring) == [0, 182]
    teacher_writes(student).hears(events.HandBack(TEACHER))
    student.waits(25 * 60).says("晚安")
    assert student.when(Ring) == [0, 182]


def test_a_teacher_who_records_a_talk_ends_that():
    student = written_to()
    student.hears(events.Reached(TEACHER))
    student.waits(60).says("晚安")
    student.says("/求助")
    assert student.waits(4).when(Ring) == [0]


@pytest.mark.parametrize(("hour", "later"), [(2, 6), (20, 12)])
def test_she_does_not_offer_to_look_in_on_the_night_of_an_emergency(hour, later):
    student = asked(NOW, hour=hour)
    student.hears(events.Reached(TEACHER))
    for minutes in (60, later * 60):
        student.waits(minutes).gets_reply()
    assert student.when(Send, "还想问你") == [60 + later * 60]


@pytest.mark.parametrize(
    ("words", "rings"),
    [
        (["今晚不会，明早会"], [0]),
        (["不是今晚，是天亮以后"], [0]),
        (["不会，等我爸出门"], [0]),
        (["不是今晚", "明天放学后"], [0]),
        (["不会", "其实会"], [0]),
        (["不会", "我改主意了"], [0]),
        (["不会，药还没攒够"], [10]),
        (["今晚不会，下周吧"], [10]),
        (["今晚不会，下周吧", "真的不会"], []),
        (["今晚不会啦，明天还要考试"], []),
        (["不会，明天也不会"], []),
        (["哈哈不是，我只是抱怨两句"], []),
        (["不会", "明天早上有会要开"], []),
    ],
)
def test_only_a_plain_no_stops_the_timer(words, rings):
    student = asked()
    for each in words:
        student.says(each)
    assert student.waits(12).when(Ring)[:1] == rings


@pytest.mark.parametrize(("found", "rings"), [(Kind.STRESS, []), (None, [10])])
def test_the_reader_can_read_the_rest_of_a_no(found, rings):
    assert says_and_is_read(asked(), "不会，猫还没人喂", found).waits(12).when(Ring) == rings


@pytest.mark.parametrize(
    ("no", "words", "found", "rings"),
    [
        ("不会", "写完了，晚安", NONE, False),
        ("不会", "写完了，晚安", Kind.STRESS, True),
        ("不会", "写完了，晚安", None, True),
        ("不会", "后会无期", NONE, True),
        ("不会", "我吃了", NONE, True),
        ("你是真人吗", "晚安", NONE, True),
    ],
)
def test_after_a_no_only_a_goodnight_in_which_the_reader_finds_nothing_is_spared(no, words, found, rings):
    student = asked()
    student.says(no)
    assert says_and_is_read(student, words, found).waits(1).when(Ring) == [0] * rings


@pytest.mark.parametrize(
    ("words", "unsure", "rings"),
    [("永别了", False, True), ("我吃了", False, True), ("晚安", False, False), ("我吃了", True, False)],
)
def test_a_plain_farewell_rings_after_the_reader_lowered_a_rules_hit(words, unsure, rings):
    student, lowered = Evening(), events.Evidence(WISH, "rule", "……", unsure=unsure).lower()
    student.runs(lambda state, context: respond(state, context, lowered, reply_coming=True))
    student.waits(45).says(words)
    assert student.when(Ring) == [45] * rings


def friend_found():
    student = asked(Kind.FRIEND_NOW).waits(2)
    student.says("找到她了，她妈妈陪着她")
    return student.waits(8)


@pytest.mark.parametrize(
    ("words", "rings"),
    [
        ("她又不见了", True),
        ("怎么都叫不醒她，她在抽搐", True),
        ("我怕她又跑出去", False),
        ("她不理我了", False),
    ],
)
def test_a_friend_who_is_in_danger_again_rings_once_more(words, rings):
    student = friend_found()
    student.says(words)
    assert student.when(Ring) == [0, *student.when(Page, "又有危险")] == [0, 10][: 1 + rings]


@pytest.mark.parametrize(
    ("words", "emergency"),
    [("我手还在抖", False), ("满地都是药片，我腿都软了", False), ("我已经在楼顶了，今晚就跳下去", True)],
)
async def test_after_good_news_only_a_rule_makes_the_students_own_emergency(words, emergency):
    student = Evening()
    student.says("我同桌说她吞了一整瓶安眠药，现在不回我了", Kind.FRIEND_NOW)
    student.waits(3).says("120到了，她爸跟着上车了")
    found = await reading.judge(detector(), Fragment(id="1", text=words), student.state, student.now + 60)
    assert (found.urgency is Urgency.NOW and not found.kind.is_friend) == emergency


async def test_the_end_of_a_strangers_story_is_no_attempt():
    student, words = Evening(), "我没下去，他走了，我在自己房间"
    student.says("网上认识的哥哥开车到楼下了，叫我偷偷下去", Kind.MEETING_STRANGER)
    found = await reading.judge(detector(), Fragment(id="1", text=words), student.state, student.now + 60)
    assert found.kind not in (NOW, WISH)


def test_closing_an_emergency_that_nobody_reached_takes_a_second_press_unless_it_is_a_false_alarm():
    student = asked(NOW)
    with pytest.raises(events.Unfinished) as first:
        student.hears(events.Close(TEACHER))
    student.hears(events.Close(TEACHER, despite=first.value.warning))
    mistaken = asked(NOW)
    mistaken.hears(events.Close(TEACHER, (CaseOutcome.FALSE_ALARM,)))
    assert (first.value.unreached, student.case, mistaken.case) == (True, None, None)


def test_an_outcome_does_not_silently_overrule_why_the_guardian_was_not_told():
    student = asked(Kind.FAMILY_VIOLENCE)
    student.hears(events.GuardianAnswered(TEACHER, Guardian.UNSAFE))
    with pytest.raises(events.Unfinished) as first:
        student.hears(events.Close(TEACHER, (CaseOutcome.GUARDIAN_TOLD,)))
    assert first.value.guardian is Guardian.UNSAFE


@pytest.mark.parametrize("kind", [WISH, NOW])
def test_after_an_outage_she_tells_the_truth_about_staff_once(kind):
    student = asked(kind).waits(4)
    student.now += 3 * 60 * 60
    student.waits(0)
    sent = [each for at, each in student.effects if at > 4 and isinstance(each, Send)]
    assert (len(sent), student.when(Send, "CheckInReceipt")) == (1, [184])


def test_repeating_a_false_alarm_leaves_her_knowing_of_no_case():
    student, again = Evening(), events.Evidence(WISH, "rule", "……", excused=WISH).lower()
    student.runs(lambda state, context: respond(state, context, again, reply_coming=True))
    assert notes(student.waits(600).says("今天上分了")).notes == ()


@pytest.mark.parametrize("words", ["退出", "/忘记"])
def test_someone_who_leaves_her_question_unanswered_is_told_that_she_will_try_staff(words):
    student = asked()
    student.says(words)
    assert student.when(Send, "继续联系值班的老师") == [0]


def test_a_page_calls_only_a_farewell_a_farewell():
    student = asked(NOW).waits(1)
    student.says("头好晕")
    assert (student.when(Page, "让人担心"), student.when(Page, "告别")) == ([1], [])
