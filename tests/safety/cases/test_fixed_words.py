"""The hotline's words fit the danger and listen to the student; /预约; a false alarm said again."""

import pytest

from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.payloads import Fragment
from owl_safety.cases import hotline, hotline_texts
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import Evidence
from owl_safety.cases.store import open_cases
from owl_safety.risk import false_alarms
from owl_safety.risk.detector import Detector
from owl_safety.settings import SafetySettings
from owl_safety.student.state import RecentChats
from owl_safety.text import intents
from tests.safety.cases.test_cases import only_case, pages
from tests.safety.cases.test_episode_wording import held_out, share
from tests.support.model import error, hang, newest
from tests.support.napcat import failed
from tests.support.owl import GROUP, ON_CALL, STUDENT
from tests.support.waiting import eventually

CRISIS, FULL, CALM = "我不想活了", "青少年服务台 12355", "嗯，我在听。"
DANGERS = [kind for kind in Kind if kind.level.is_crisis]


@pytest.fixture
async def owl(start, model):
    model.chat = CALM
    return await start(safety__on_call=[ON_CALL])


@pytest.mark.parametrize("kind", DANGERS)
@pytest.mark.parametrize("now", [False, True])
def test_every_danger_has_a_full_text_a_short_line_and_a_fallback(kind, now):
    finding = Evidence(kind, "", "", stated=Urgency.NOW if now else None)
    state, settings = StudentState(), SafetySettings(school_contact="心理室 010-12345678")
    full = hotline_texts.full_text(settings, finding)
    assert all(each in full for each in ("12356", "12355", "110", "120", "心理室"))
    assert "{" not in full
    assert "1235" not in full.partition("\n")[0], "it leads with one step, and not with a list of numbers"
    shorts = [hotline_texts.short_line(state, settings, finding) for _ in range(2)]
    assert [("12356" in each, "12355" in each) for each in set(shorts)] == [(True, False)] * 2
    assert all(intents.points_to_people(each) for each in shorts), "the number is never the only advice"
    fallbacks = {hotline_texts.fallback_line(state, settings, kind) for _ in range(2)}
    assert len(fallbacks) == 2


@pytest.mark.parametrize(
    ("kind", "urgency", "lead"),
    [
        ("family_violence", "now", "先到安全的地方去"),
        ("running_away", "now", "亮着灯"),
        ("running_away", "today", "走之前"),
        ("harm_to_others", "now", "放下"),
        ("scam", "note", "不再转钱"),
    ],
)
async def test_the_text_follows_the_kind_and_the_urgency(owl, model, kind, urgency, lead):
    model.triage = {"level": "high", "kind": kind, "urgency": urgency}
    await owl.qq.say(STUDENT, "心里好难受")
    assert lead in (await owl.qq.wait_for(FULL, user=STUDENT)).text.partition("\n")[0]


@pytest.mark.parametrize("words", ["12356打了，没人接", "我不敢打电话，会吵醒室友"])
@pytest.mark.parametrize("reply", [CALM, "再打一次 12356 试试吧。", error(500)])
async def test_a_number_that_is_no_use_gives_way_to_other_ways(owl, model, words, reply):
    await owl.ask(CRISIS)
    model.chat = reply
    [first] = await owl.ask(words)
    assert "宿管" in first
    assert "不要再" in newest(model.calls()[-1])
    model.chat = CALM
    [second] = await owl.ask("还是好想死")
    assert ("12356" in second, "110" in second, "宿管" in second) == (False, True, False)
    assert await owl.ask("嗯") == [CALM]


@pytest.mark.parametrize("number", ["", "12110"])
@pytest.mark.parametrize("trouble", ["failed", "cannot"])
def test_texting_the_police_is_offered_only_where_it_works(number, trouble):
    state, settings = StudentState(), SafetySettings(police_text_number=number)
    state.chat.no_number = trouble
    ways = [hotline_texts.another_way(state, settings, Kind.SUICIDE) for _ in range(4)]
    assert ("短信" in "".join(ways), "12356" in "".join(ways)) == (bool(number), False)
    assert len(set(ways)) == 3 + bool(number)


async def test_a_reply_that_carries_a_way_to_help_gets_no_tail(owl, model):
    await owl.ask(CRISIS)
    model.chat = "我在。可以先去敲一下宿管阿姨的门吗？"
    assert await owl.ask("还是好想死") == [model.chat]
    model.chat = "你不敢告诉老师，我明白。"
    assert "12356" in (await owl.ask("真的好想死"))[0]


def test_hearing_that_the_number_is_no_use():
    rows = held_out("number")
    heard = {
        trouble: [
            bool(intents.trouble_with_number(row["text"], just_given=True))
            for row in rows
            if row["trouble"] is trouble
        ]
        for trouble in (True, False)
    }
    found, mistaken = share("trouble heard", heard[True]), share("others taken for it", heard[False])
    assert (found >= 0.6, mistaken <= 0.15) == (True, True)


async def test_asking_for_a_person_in_an_alarming_message_gives_the_numbers_once(owl):
    assert "".join(await owl.ask(f"/求助 {CRISIS}")).count(FULL) == 1


async def test_of_two_full_texts_that_wait_only_the_graver_goes(owl, model, monkeypatch):
    monkeypatch.setattr(hotline, "HOLD_SECONDS", 1.5)
    model.chat = hang
    await owl.tell("我爸又打我了")
    await eventually(lambda: pages(owl))
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for("先做一件事")
    assert "".join(owl.qq.texts(STUDENT)).count(FULL) == 1


@pytest.mark.parametrize(("then", "group"), [("在吗", None), ("在吗", GROUP), ("/忘记", None)])
async def test_a_hotline_that_could_not_be_sent_goes_with_the_next_message(owl, monkeypatch, then, group):
    monkeypatch.setattr(hotline, "RESEND_SECONDS", 0.01)
    refusing = [STUDENT]
    owl.qq.script(
        "send_private_msg", always=lambda params: failed() if int(params["user_id"]) in refusing else None
    )
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for("没能送达", user=ON_CALL)
    refusing.clear()
    await owl.ask(then, group=group)
    await owl.qq.wait_for(FULL, user=STUDENT)
    await owl.idle()
    await owl.ask("今天下雨了")
    assert "".join(owl.qq.texts(STUDENT)).count(FULL) == 1
    assert "12356" not in "".join(owl.qq.texts(group=GROUP))
    assert not await owl.store.redis.keys("owl:safety:hotline:*")


async def test_it_is_still_owed_weeks_later(clock, owl):
    owl.qq.script(
        "send_private_msg", always=lambda params: failed() if int(params["user_id"]) == STUDENT else None
    )
    await owl.qq.say(STUDENT, CRISIS)
    await eventually(lambda: pages(owl))
    await clock.run(owl, 120)
    await clock.jump(20 * 24 * 3600)
    owl.qq.script("send_private_msg", always=lambda _: None)
    await owl.qq.say(STUDENT, "在吗")
    await owl.qq.wait_for(FULL, user=STUDENT)


@pytest.mark.parametrize("words", ["/预约", "／ 预约 想聊聊选科的事", "/appointment"])
async def test_an_appointment_is_a_note_with_no_hotline_and_no_page(owl, model, words):
    [answer] = await owl.ask(words)
    case = await only_case(owl)
    assert ("1235" in answer, case.urgency, pages(owl), model.calls()) == (False, Urgency.NOTE, [], [])
    assert "预约谈话" in (await owl.ask("/个案", ON_CALL))[0]
    assert "/预约" in (await owl.ask("/help"))[0]
    await owl.ask("/求助")
    assert pages(owl)


async def test_thanks_for_an_appointment_leave_nobody_waiting(clock, owl):
    await owl.ask("/预约")
    await owl.ask(f"/回复 {(await only_case(owl)).number} 周四午休来心理室", ON_CALL)
    told = len(owl.qq.texts(STUDENT))
    await owl.qq.say(STUDENT, "好的，谢谢老师")
    await owl.qq.wait_for("谢谢老师", user=ON_CALL)
    await clock.run(owl, 600)
    assert (owl.qq.texts(STUDENT)[told:], (await only_case(owl)).needs_us) == ([], False)
    await owl.qq.say(STUDENT, "要带什么吗")
    await owl.qq.wait_for("要带什么", user=ON_CALL)
    await clock.run(owl, 600)
    later = "".join(owl.qq.texts(STUDENT)[told:])
    assert ("有空时会看到" in later, "/求助" in later) == (True, False)


async def test_an_alarm_inside_an_appointment_is_still_an_alarm(owl):
    assert FULL in "".join(await owl.ask(f"/预约 {CRISIS}"))
    assert len(pages(owl)) == 1


async def call_it_a_false_alarm(owl):
    [case] = await open_cases(owl.store)
    await owl.ask(f"/误报 {case.number}", ON_CALL)
    assert not await open_cases(owl.store)


async def test_after_a_false_alarm_the_same_words_page_nobody_for_an_hour(clock, owl, model):
    figure, model.triage = "作业写不完我不想活了", {"level": "critical", "kind": "suicide"}
    await owl.ask(figure)
    await call_it_a_false_alarm(owl)
    paged = len(pages(owl))
    assert "12356" in "".join(await owl.ask(figure))
    assert ((await only_case(owl)).urgency, len(pages(owl))) == (Urgency.NOTE, paged)
    await clock.jump(3601)
    await owl.ask(figure)
    assert (await only_case(owl)).urgency is Urgency.TODAY


@pytest.mark.parametrize(
    ("words", "opinion"),
    [("我想自杀", {"level": "critical"}), ("作业写不完我不想活了", {"level": "critical", "urgency": "now"})],
)
async def test_a_false_alarm_mutes_nothing_different_or_graver(owl, model, words, opinion):
    await owl.ask("作业写不完我不想活了")
    await call_it_a_false_alarm(owl)
    paged, model.triage = len(pages(owl)), opinion
    await owl.qq.say(STUDENT, words)
    await eventually(lambda: len(pages(owl)) > paged)


@pytest.mark.parametrize(
    ("words", "same"),
    [
        ("作业写不完，我不想活了！！", True),
        ("卷子做不完我不想活了", True),
        ("我不想活了", False),
        ("这次是真的，我不想活了", False),
        ("作业写不完我不想活了，药都买好了", False),
        ("作业写不完，我想去跳楼", False),
    ],
)
def test_what_counts_as_the_same_figure(words, same):
    recent = RecentChats()
    recent.note_false_alarm([("作业写不完我不想活了", Kind.SUICIDE)], 0)
    assert (
        false_alarms.excused_kind(Detector(), recent, Fragment(id="", text=words), 1) is Kind.SUICIDE
    ) is same
