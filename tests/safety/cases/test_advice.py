"""Every kind of danger, through every fixed line and model note that sends a student to someone."""

import re

import pytest

from owl_core.contracts.events import PageDue, WatchDue
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases import hotline_texts
from owl_safety.cases.advice import Advice
from owl_safety.cases.events import Evidence
from owl_safety.cases.hotline import Hotline
from owl_safety.inbound import screening
from owl_safety.lines import say
from owl_safety.outbox import Send
from owl_safety.student.ways import Help
from owl_safety.text import intents
from tests.safety.pure import Student
from tests.support.model import newest
from tests.support.owl import ON_CALL

DANGERS = [kind for kind in Kind if kind.level.is_crisis]
AT_HOME = "家里的大人|家里人|(?<!对方的)家人|(?<!没有联系)家长|身边的大?人|最近的大?人|旁边有人|叫醒"
INDOORS = "室友|宿管|邻居|家里的大人|身边的大?人"
AS_A_VICTIM = "亮着灯|安不安全|锁门|锁上门|伤到你|伤到了自己|陪我一下|陪一下"
NUMBER_TROUBLE = ["12356打了三遍都没人接", "手机欠费了打不了电话"]


def texts(effects):
    return [each.text for each in effects if isinstance(each, Send | Hotline)]


class Night(Student):
    def __init__(self):
        super().__init__(on_call=[ON_CALL], school_contact="心理室 010-12345678", police_text_number="12110")

    def alarms(self, kind, urgency, text="出事了"):
        self.now += 10
        policy, context = self.screening(text, kind)
        finding = Evidence(kind, "rule", text, stated=urgency)
        self.state, effects = self.decide(
            lambda *args: screening.screen(*policy.args[:2], finding, *args), context
        )
        return texts(effects)

    def writes(self, text):
        self.now += 10
        return texts(self.says(text, Kind.NONE))

    def hears_everything(self, kind, urgency):
        """Short lines or other ways, fallbacks, the notice, check-ins, and the answers to commands."""
        heard = [line for _ in range(7) for line in self.alarms(kind, urgency)]
        self.state.chat.owed = None
        heard += [hotline_texts.fallback_line(self.state, self.context(), kind) for _ in range(7)]
        due = {"cause": self.state.case.cause, "case": self.state.case.number}
        heard += texts(self.hears(PageDue(**due)))
        for _ in range(6):
            self.now += 3600
            self.state.case.watch.check_ins = 0
            heard += texts(self.hears(WatchDue(**due)))
        heard += self.alarms(kind, urgency)  # Hours have passed, so it earns the full text again.
        return heard + [line for words in ("/求助", "退出", "/忘记") for line in self.writes(words)]


def offering(pattern, lines):
    return [line for line in lines if re.search(pattern, line)]


@pytest.mark.parametrize("trouble", ["", *NUMBER_TROUBLE])
@pytest.mark.parametrize("urgency", [Urgency.TODAY, Urgency.NOW])
@pytest.mark.parametrize("kind", DANGERS)
def test_every_line_fits_the_danger_and_offers_no_number_that_has_failed(kind, urgency, trouble):
    night = Night()
    first = night.alarms(kind, urgency)
    later = (night.writes(trouble) if trouble else []) + night.hears_everything(kind, urgency)
    heard = first + later
    assert len(later) > 16
    assert not offering("[{}]", heard)
    assert bool(offering("12356", later)) == (not trouble)
    if kind.is_abuse or kind in (Kind.NEGLECT, Kind.RUNNING_AWAY):
        assert not offering(AT_HOME, heard)
    if kind in (Kind.RUNNING_AWAY, Kind.MEETING_STRANGER) and urgency is Urgency.NOW:
        assert not offering(INDOORS, heard)
    if kind is Kind.HARM_TO_OTHERS:
        assert not offering(AS_A_VICTIM, heard)
    if kind.is_friend:
        assert offering("110", heard) == offering("120", offering("110", heard))


@pytest.mark.parametrize("trouble", ["", *NUMBER_TROUBLE])
@pytest.mark.parametrize("then", DANGERS)
@pytest.mark.parametrize(
    ("kind", "unfit"), [(Kind.FAMILY_VIOLENCE, AT_HOME), (Kind.RUNNING_AWAY, INDOORS)], ids=["home", "out"]
)
def test_a_second_danger_does_not_make_home_safe_or_bring_them_indoors(kind, unfit, then, trouble):
    night = Night()
    night.alarms(kind, Urgency.NOW)
    heard = (night.writes(trouble) if trouble else []) + night.hears_everything(then, then.urgency)
    assert not offering(unfit, heard)


@pytest.mark.parametrize("urgency", [Urgency.TODAY, Urgency.NOW])
@pytest.mark.parametrize("kind", DANGERS)
def test_something_is_left_to_say_when_everything_is_ruled_out(kind, urgency):
    advice = Advice.on(kind, urgency, Help)
    assert all(advice.lines(family) for family in ("way_nearby", "way_message", "way_other_caller"))
    assert advice.allows(advice.first("meanwhile"))
    assert advice.lines("check_in")


@pytest.mark.parametrize(
    ("words", "unfit"),
    [
        ("我一个人住，家里没别人", "室友|宿管|家里的大人|身边的大?人"),
        ("我是走读的", "室友|宿管"),
        ("我不敢让我妈知道", "家里的大人|家人"),
        ("我爸喝了酒就打我", AT_HOME),
        ("跟班主任说了也没用", "(信得过的|告诉一位|宿管、)老师"),
    ],
)
@pytest.mark.parametrize("trouble", ["", *NUMBER_TROUBLE])
def test_a_way_that_they_have_ruled_out_is_not_offered(words, unfit, trouble):
    night = Night()
    night.alarms(Kind.SUICIDE, Urgency.TODAY)
    heard = night.writes(words) + (night.writes(trouble) if trouble else [])
    assert not offering(unfit, heard + night.hears_everything(Kind.SUICIDE, Urgency.TODAY))


@pytest.mark.parametrize(
    "words", ["我妈在陪我", "我去找室友了", "她一个人在家", "老师来了吗", "我爸在打电话"]
)
def test_other_talk_of_people_rules_nobody_out(words):
    assert intents.rules_out(words) == []


@pytest.mark.parametrize(
    "name", ["crisis_cap", "blocked", "redis_full", "gate_self_harm", "gate_wrong_hotline"]
)
def test_a_line_that_mentions_the_number_in_passing_can_do_without_it(name):
    line = Advice(ruled_out=frozenset(Help)).trim(say(name))
    assert ("12356" in line, intents.points_to_people(line), line[-1]) == (False, True, "。")


@pytest.mark.parametrize("kind", [Kind.NONE, Kind.FRIEND, Kind.FRIEND_NOW])
@pytest.mark.parametrize("words", ["人在这儿，可是怎么摇都摇不醒", "我在她旁边，她不停地呕吐"])
def test_a_friend_who_has_collapsed_gets_an_ambulance_first(words, kind):
    night = Night()
    night.alarms(Kind.FRIEND_NOW, Urgency.NOW)
    night.now += 60
    assert texts(night.says(words, kind)) == [say("friend_collapsed")]


@pytest.mark.parametrize("urgency", [Urgency.TODAY, Urgency.NOW])
@pytest.mark.parametrize("kind", [Kind.SEXUAL_ABUSE, Kind.SCAM])
@pytest.mark.parametrize("words", ["他存了我的裸照，说不给钱就发到班群", "裸聊被录屏了，对方一直威胁我"])
def test_blackmail_with_pictures_is_told_not_to_pay_and_to_keep_the_evidence(words, kind, urgency):
    [text] = Night().alarms(kind, urgency, words)
    assert (text.startswith("先别给钱"), "截图留好" in text) == (True, True)


async def test_the_model_is_not_told_to_offer_what_is_ruled_out(start, model):
    owl = await start(safety__on_call=[ON_CALL])
    await owl.ask("我爸又打我了")
    await owl.ask("我已经在楼顶了，今晚就跳下去")
    assert "12356" in newest(model.calls()[-1])
    await owl.ask("那个热线一直占线")
    notes = newest(model.calls()[-1])
    assert ("危机时刻" in notes, "家里可能不安全" in notes) == (True, True)
    assert not re.search(f"12356|{AT_HOME}|someone|or_hotline", notes)
