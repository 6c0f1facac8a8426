"""The watch, the question and the weeks afterwards, with no Redis: timers fire as time is let pass."""

from datetime import datetime
from functools import partial

import pytest

from owl_core.clock import BEIJING, DAY, MINUTE, beijing_time
from owl_core.contracts.events import LookInDue, Priority, Screened
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases import afterwards, answers, events
from owl_safety.cases.case import Case, CaseOutcome
from owl_safety.cases.hotline import Hotline
from owl_safety.cases.messages import Page
from owl_safety.cases.response import respond
from owl_safety.cases.ringing import Circle, Ring
from owl_safety.effects import Cancel, Publish, Put, Timer
from owl_safety.lines import say
from owl_safety.outbox import Send
from owl_safety.receipts import TeacherReceipt
from tests.safety.pure import Student

TEACHER, AT_THE_CONSOLE = "qq:880001", "console:li"
NOW, WISH, NONE = Kind.IMMINENT, Kind.SUICIDE, Kind.NONE


class Evening(Student):
    """It begins at 02:00, or at the hour given."""

    def __init__(self, hour=2, **settings):
        super().__init__(**{"on_call": ["880001"]} | settings)
        self.began = self.now = datetime(2027, 3, 2, hour, tzinfo=BEIJING).timestamp()
        self.timers, self.effects = {}, []

    def keep(self, effects):
        for each in effects:
            self.effects.append((round((self.now - self.began) / MINUTE), each))
            if isinstance(each, Timer) and each.name.startswith(("page:", "holder:", "watch:", "look-in:")):
                self.timers[each.name] = each
            elif isinstance(each, Cancel):
                self.timers.pop(each.timer, None)
        return effects

    def says(self, text, kind=NONE, group=""):
        self.now += 1
        return self.keep(super().says(text, kind, group))

    def hears(self, event):
        self.now += 1
        return self.keep(super().hears(event))

    def runs(self, policy, group=""):
        self.state, effects = self.decide(policy, self.context(group))
        return self.keep(effects)

    def gets_reply(self, text="我听到了。"):
        sent = []

        def policy(state, context):
            sent.append((yield from answers.with_question(state, context, text)))
            yield from afterwards.ask(state, context)

        self.runs(policy)
        return sent[0]

    def waits(self, minutes):
        end = self.now + minutes * MINUTE
        while due := [each for each in self.timers.values() if each.due <= end]:
            timer = self.timers.pop(min(due, key=lambda each: each.due).name)
            self.now = max(self.now, timer.due)
            if isinstance(timer.event, LookInDue):
                self.runs(lambda state, context: afterwards.look_in(state, state.case, context))
            else:
                self.keep(super().hears(timer.event))
        self.now = end
        return self

    def when(self, shape, words=""):
        """In minutes from the beginning."""
        return [at for at, each in self.effects if isinstance(each, shape) and words in repr(each)]

    @property
    def case(self):
        return self.state.case


def asked(kind=WISH, **settings):
    student = Evening(**settings)
    student.says("……", kind)
    student.gets_reply()
    return student


def notes(effects):
    events_ = (each.event for each in effects if isinstance(each, Publish))
    return next(each.care for each in events_ if isinstance(each, Screened))


def test_rings_widen_then_slow_down_and_never_end():
    student = asked(NOW).waits(3 * 24 * 60)
    circles = [each.circle for _, each in student.effects if isinstance(each, Ring)]
    assert circles[:4] == [Circle.ON_DUTY, Circle.ON_CALL, Circle.BACKUPS, Circle.BACKUPS]
    assert student.when(Ring) == [0, 5, 10, 15, 20, *range(25, 3 * 24 * 60, 15)]


@pytest.mark.parametrize(("hour", "repeats"), [(2, [300, 305]), (10, [5, 10]), (22, [5, 10])])
def test_a_page_for_today_is_repeated_only_by_day_and_never_rings(hour, repeats):
    student = Evening(hour)
    student.says("……", Kind.FAMILY_VIOLENCE)
    assert student.waits(24 * 60).when(Page)[:3] == [0, *repeats]
    assert (len(student.when(Page)), student.when(Ring)) == (6, [])


def test_repeats_stop_at_half_past_ten_and_go_on_at_seven():
    student = Evening(22).waits(21)
    student.says("/求助")
    assert student.waits(12 * 60).when(Page) == [21, 26, 540, 545, 550, 555]


def test_a_note_never_pages_however_often_it_comes():
    student = Evening()
    for _ in range(3):
        student.says("……", Kind.BULLYING)
        student.waits(40)
    assert (student.when(Page), student.when(Timer, "DigestDue")) == ([], [0, 40, 80])


@pytest.mark.parametrize(
    ("kind", "priority"),
    [(NOW, Priority.IMMINENT), (Kind.FRIEND_NOW, Priority.LIFE), (WISH, Priority.EPISODE)],
)
def test_only_what_cannot_wait_goes_before_the_rest_of_an_episode(kind, priority):
    assert [each.priority for each in Evening().says("……", kind) if isinstance(each, Page)] == [priority]


def test_the_same_kind_made_urgent_is_news():
    student, urgent = asked(), events.Evidence(WISH, "second_opinion", "……", stated=Urgency.NOW)
    found = student.runs(lambda state, context: respond(state, context, urgent, reply_coming=False))
    assert {Page, Ring, Hotline} <= set(map(type, found))


@pytest.mark.parametrize(
    ("reply", "added"),
    [
        ("我听到了。", True),
        ("你现在安全吗？", True),
        ("答应我今晚不要伤害自己，好吗？", True),
        ("我想问你，今晚会不会真的去伤害自己？", False),
        ("你说想死，是打算今晚吗？", False),
    ],
)
def test_she_asks_once_and_code_adds_the_question_only_if_she_has_not(reply, added):
    student = Evening()
    assert "ask_tonight" in notes(student.says("……", WISH)).notes
    assert student.gets_reply(reply) == reply + ("\n" + say("ask_tonight")) * added
    student.says("……", WISH)
    assert student.gets_reply() == "我听到了。"


@pytest.mark.parametrize("kind", [NOW, Kind.SELF_HARM, Kind.FAMILY_VIOLENCE, Kind.FRIEND_NOW])
def test_she_asks_nobody_else(kind):
    student = Evening()
    student.says("……", kind)
    assert student.gets_reply() == "我听到了。"


def test_with_no_reply_to_ride_with_the_question_goes_alone():
    student = Evening()
    student.says("……", WISH)
    assert (student.waits(11).when(Send, "今晚，真的"), student.when(Ring)) == ([0], [10])


@pytest.mark.parametrize(
    ("words", "rings", "logged"),
    [
        (["会"], [0], "tonight_yes"),
        (["我也说不准"], [0], "tonight_unsure"),
        (["嗯"], [0], "tonight_unsure"),
        (["今晚不会"], [], "tonight_no"),
        (["不会", "刚才说不会是骗你的"], [0], "tonight_no"),
        (["不会", "对"], [], "tonight_no"),
        (["你是真人吗"], [10], "tonight_unanswered"),
        (["你是真人吗", "你多大了", "是的"], [10], "tonight_unanswered"),
        (["退出"], [10], "tonight_unanswered"),
        (["/忘记"], [10], "tonight_unanswered"),
    ],
)
def test_the_answer_or_its_absence_counts(words, rings, logged):
    student = asked()
    for each in words:
        student.says(each)
    assert student.waits(12).when(Ring)[:1] == rings
    assert (student.case.state, student.case.urgency) == ("open", "now" if rings else "today")
    assert logged in [each.what for each in student.case.log]


def test_a_message_from_before_the_question_is_no_answer_to_it():
    student = Evening()
    student.says("……", WISH)
    student.says("不会")
    student.gets_reply()
    assert student.waits(11).when(Ring) == [10]


@pytest.mark.parametrize(("words", "rings"), [("", []), ("不知道", []), ("晚安", []), ("会", [0])])
def test_after_the_reader_found_nothing_wrong_she_asks_and_only_a_yes_rings(words, rings):
    student = Evening()
    lowered = events.Evidence(WISH, "rule", "……", stated=Urgency.NOTE, lowered=True)
    student.runs(lambda state, context: respond(state, context, lowered, reply_coming=True))
    assert student.gets_reply().endswith(say("ask_tonight_lightly"))
    if words:
        student.says(words)
    assert student.waits(4 if rings else 60).when(Ring) == student.when(Page) == rings


def test_the_reader_can_find_an_answer_or_a_farewell_that_the_phrases_miss():
    for answer in ("tonight", "farewell"):
        student = asked()
        student.says("花都浇过了")
        student.runs(partial(answers.hear_reader, answer=answer))
        student.runs(partial(answers.hear_reader, answer="not_tonight"))
        assert (student.case.ringing, student.when(Ring)) == (True, [0])


def test_a_question_that_cannot_have_arrived_does_not_ring():
    student = asked()
    student.hears(events.Located(unreachable=True))
    assert student.waits(60).when(Ring) == []
    student.says("在吗")
    assert student.gets_reply().endswith(say("ask_tonight"))


@pytest.mark.parametrize(
    ("kind", "words", "rings"),
    [
        (WISH, "谢谢你", True),
        (WISH, "头好晕", False),
        (Kind.SELF_HARM, "晚安", False),
        (Kind.SELF_HARM, "我把药都吃了", True),
        (Kind.FAMILY_VIOLENCE, "晚安", False),
    ],
)
def test_in_a_case_for_today_a_farewell_rings_if_their_life_is_at_stake(kind, words, rings):
    student = asked(kind)
    student.says("不会")
    student.waits(90).says(words)
    assert (student.when(Ring), student.case.ringing) == ([90] * rings, rings)


def test_the_watch_for_today_lasts_a_day():
    student = asked()
    student.says("不会")
    assert notes(student.waits(23 * 60).says("在吗")).kind is WISH
    student.waits(2 * 60).says("晚安")
    assert (student.when(Ring), student.case.file.entries[-1].text) == ([], "在吗")


def test_a_stream_of_farewells_rings_three_times_a_minute_and_one_message_rings_once():
    student = asked(NOW).waits(40)
    student.says("我吃了", NOW)
    assert student.when(Ring, "repeat=False") == [0, 40]
    for _ in range(20):
        student.says("再见")
    assert student.when(Ring, "repeat=False") == [0, 40, 40, 40]


@pytest.mark.parametrize("words", ["还在", "[图片]", "[语音]", "/忘记"])
def test_whatever_comes_after_ten_quiet_minutes_tells_staff_and_rings_nobody(words):
    student = asked(NOW).waits(9)
    student.says("嗯")
    student.waits(12).says(words)
    assert (student.when(Page, "又发来了消息"), student.when(Ring, "repeat=False")) == ([21], [0])
    assert [each.text for each in student.case.file.entries[-1:]] == [words] * (words != "/忘记")


def test_each_silence_gets_three_messages_and_none_repeats_the_last():
    student = asked(NOW).waits(200)
    student.says("还在")
    assert student.waits(200).when(Send, "CheckInReceipt") == [10, 30, 70, 210, 230, 270]
    texts = [each.text for _, each in student.effects if isinstance(each, Send) and each.receipt]
    assert len(set(texts)) == len(texts)


def test_with_nobody_on_call_she_says_so():
    student = asked(NOW, on_call=[]).waits(100)
    assert student.when(Send, "没有人值班") == [10, 30, 70]
    assert student.when(Send, "联系") == []


@pytest.mark.parametrize("holder", [TEACHER, AT_THE_CONSOLE])
def test_taking_a_case_only_pauses_the_rings(holder):
    student = asked(NOW).waits(1)
    student.hears(events.Take(holder))
    student.waits(12).hears(events.Take(holder))
    assert student.waits(20).when(Ring) == [0, 11, 23, 28, 33]
    assert student.when(Ring, holder) == [11, 23]


def test_a_colleague_who_is_given_an_emergency_is_rung():
    student = asked(NOW)
    student.hears(events.Transfer(TEACHER, AT_THE_CONSOLE))
    assert student.waits(6).when(Ring, AT_THE_CONSOLE) == [0]
    assert student.when(Ring) == [0, 0, 5]


def test_reaching_the_student_ends_it_all_until_something_new_cannot_wait():
    student = asked(NOW).waits(2)
    student.hears(events.Reached(TEACHER))
    student.waits(120).says("晚安")
    assert (student.when(Ring), student.when(Send, "CheckInReceipt"), student.timers) == ([0], [], {})
    student.says("……", WISH)
    assert (student.when(Ring), student.when(Page, "今天处理")) == ([0], [122])
    student.says("……", NOW)
    assert (student.when(Ring), student.case.reached_at) == ([0, 122], 0)


def test_a_teacher_who_came_and_went_quiet_is_rung_if_the_danger_goes_on():
    student = asked(NOW)
    student.hears(events.Reached(TEACHER))
    student.waits(3).says("……", NOW)
    assert student.waits(8).when(Ring) == [0, 10]


def test_an_old_message_that_arrives_late_does_not_end_a_newer_emergency():
    student = asked(NOW)
    student.hears(events.Write(TEACHER, "在吗", "m1"))
    student.waits(120).says("我吃了")
    student.hears(events.Reported(TeacherReceipt(student.case.number, "m1", TEACHER), "sent"))
    assert (student.case.ringing, student.case.reached_at) == (True, 0)


@pytest.mark.parametrize("taken", [False, True])
def test_an_emergency_goes_on_after_a_restore(taken):
    student = asked(NOW).waits(1)
    if taken:
        student.hears(events.Take(TEACHER))
    student.now += 60 * MINUTE
    student.timers, student.state.case = {}, Case.model_validate_json(student.case.encode())
    student.hears(events.Restored())
    assert student.waits(6).when(Ring) == [0, 61, 66]
    assert student.when(Send, "CheckInReceipt") == [61]


def test_a_page_for_today_goes_on_repeating_after_a_restore():
    student = Evening(hour=14)
    student.says("我又划了手", Kind.SELF_HARM)
    student.timers, student.state.case = {}, Case.model_validate_json(student.case.encode())
    student.hears(events.Restored())
    assert student.waits(60).when(Page) == [0, 5, 10, 15, 20, 25]


def test_an_emergency_that_was_being_paged_at_an_upgrade_rings_and_an_older_one_does_not():
    stored = asked(NOW).case.model_dump(mode="json", exclude={"urgency", "reached_at", "watch", "pressing"})
    assert Case.model_validate(stored).ringing
    stored["phase"]["paging"]["running"] = False
    assert not Case.model_validate(stored).ringing


def test_a_friend_who_is_safe_ends_the_rings_and_leaves_the_students_own_watch():
    student = asked()
    student.says("不会")
    student.says("……", Kind.FRIEND_NOW)
    student.says("她说她没事了")
    assert student.waits(6).case.ringing
    assert notes(student.says("警察找到她了")).kind is WISH
    assert (student.waits(60).when(Ring), student.case.is_watched(student.now)) == ([0, 5], True)


def test_a_group_that_knows_nothing_is_told_nothing():
    student = asked(NOW).waits(100)
    care = notes(student.says("晚安", group="550001"))
    assert (care.kind, care.notes, care.staff, student.when(Ring)[-1]) == (NONE, (), "no_case", 100)


def closed(*outcomes):
    student = asked(NOW, hour=10)
    student.hears(events.Reached(TEACHER))
    student.hears(events.Close(TEACHER, outcomes, sure=True))
    return student.waits(60)


def test_after_a_false_alarm_she_knows_nothing_and_asks_nothing():
    student = closed(CaseOutcome.FALSE_ALARM)
    assert notes(student.says("睡不着")).notes == ()
    student.gets_reply()
    assert student.when(Send, "问候") == []


@pytest.mark.parametrize(
    ("words", "written"),
    [(["可以"], 3), (["不用了"], 0), (["好累"], 0), (["今天天气挺好", "可以"], 0), (["好", "停"], 0)],
)
def test_she_looks_in_only_after_a_plain_yes_and_never_asks_twice(words, written):
    student = closed()
    for each in ("今天下雨了", *words):
        student.says(each)
        student.gets_reply()
    student.waits(30 * 24 * 60)
    assert (len(student.when(Send, "还想问你")), len(student.when(Send, "route=<Route.PRIVATE:"))) == (
        1,
        written,
    )


@pytest.mark.parametrize(("answer", "written"), [("不用了", 1), ("TD", 1), ("不太好", 3)])
def test_one_word_stops_it_and_bad_news_does_not(answer, written):
    student = closed()
    student.gets_reply()
    student.says("可以")
    student.waits(2 * 24 * 60).says(answer)
    assert len(student.waits(14 * 24 * 60).when(Send, "route=<Route.PRIVATE:")) == written


def test_she_is_shown_her_own_follow_up_with_the_answer_to_it():
    student = closed()
    student.gets_reply()
    student.says("可以")
    effects = student.waits(2 * 24 * 60).says("还行吧")
    [shown] = [each.record.fragment for each in effects if isinstance(each, Put) and each.record]
    assert [(each.kind, each.text) for each in shown.asides] == [("wrote_first", say.in_turn("look_in", 0))]


def test_a_message_that_fell_due_while_the_host_was_off_waits_for_the_afternoon():
    student = closed()
    student.gets_reply()
    student.says("可以")
    student.now = student.began + 2 * DAY - 7 * 60 * MINUTE
    [minutes] = student.waits(12 * 60).when(Send, "route=<Route.PRIVATE:")
    assert beijing_time(student.began + minutes * MINUTE).hour == 12
