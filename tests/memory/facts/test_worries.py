import re
import time
from datetime import date, datetime

import pytest

from owl_core.clock import BEIJING, DAY, beijing_date
from owl_core.contracts.events import Raised, Recalled
from owl_core.contracts.levels import Kind
from owl_memory.facts.dates import day_meant
from owl_memory.facts.slots import Facts
from owl_memory.facts.worries import KEPT_SECONDS, MAX_CHARS, MAX_WORRIES, Worries
from owl_memory.storage import worries_key
from owl_ops.privacy.readable import sections
from tests.memory.feed import Feed
from tests.memory.recollection import QUICK_REST, rested, whole
from tests.support.model import error, newest
from tests.support.owl import GROUP, STUDENT

TUESDAY = datetime(2026, 12, 29, 23, 30, tzinfo=BEIJING).timestamp()
BULLIED = "五班那几个人天天欺负我，今天又把我的饭盒扔进垃圾桶"


def heard(*messages, kind=Kind.NONE):
    worries = Worries()
    for step, words in enumerate(messages):
        worries.hear(words, kind, TUESDAY + step, kind_is_new=not step)
    return worries


def texts(worries):
    return [worry.text for worry in worries.kept]


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("周五体测", "2027-01-01"), ("星期一交作业", "2027-01-04"), ("这周一考完了", "2026-12-28"),
        ("下周三月考", "2027-01-06"), ("下周二模", "2027-01-10"), ("下周一模拟考", "2027-01-04"),
        ("周末比赛", "2027-01-03"), ("下下个礼拜", "2027-01-17"), ("明早面试", "2026-12-30"),
        ("大后天", "2027-01-01"), ("还有十二天期末", "2027-01-10"), ("两周后", "2027-01-12"),
        ("1月25日到27日期末", "2027-01-27"), ("十二月二十号", "2026-12-20"), ("6月高考", "2027-06-30"),
        ("下个月5号", "2027-01-05"), ("3号考试", "2027-01-03"), ("月底", "2026-12-31"),
        ("2027-01-15 期末考", "2027-01-15"), ("明年三月", "2027-03-31"), ("明天和周四都考", "2026-12-31"),
        ("每周六补课", None), ("高三月考", None), ("2月30日", None), ("13月", None), ("然后天天练", None),
    ],
)  # fmt: skip
def test_the_day_that_was_meant(words, day):
    assert day_meant(words, TUESDAY) == (day and date.fromisoformat(day))


def test_a_day_that_has_gone_by_is_told_as_past_and_no_sooner():
    facts, worries = Facts(), heard("外公周四做手术", "他们今天又笑我")
    facts.learn({"upcoming": "周四联考", "interests": "周末爬山"}, [], TUESDAY)

    def past(days):
        now = TUESDAY + days * DAY
        return ["已经过去" in line for line in facts.for_prompt(now) + worries.for_prompt(now, [])]

    assert past(2) == [False] * 4
    assert past(3) == past(13) == [False, True, True, False]


@pytest.mark.parametrize(
    ("words", "kind", "kept"),
    [
        (BULLIED, Kind.BULLYING, BULLIED),
        (BULLIED, Kind.NONE, BULLIED),
        ("放学他们在车棚打我", Kind.BULLYING, "放学他们在车棚打我"),
        ("我姥姥住院了 医生说是肺炎", Kind.NONE, "我姥姥住院了，医生说是肺炎"),
        ("爸妈在闹离婚，我失眠好久了", Kind.STRESS, "爸妈在闹离婚"),
        ("爷爷去世了，我也想消失", Kind.NONE, "爷爷去世了"),
        ("和同桌吵架了，她电话138，0013，8000", Kind.NONE, "和同桌吵架了"),
        ("和同桌吵架了，她改了我的密码，abc", Kind.NONE, "和同桌吵架了"),
        ("新班主任一来什么都变了，喘不过气", Kind.STRESS, "新班主任一来什么都变了，喘不过气"),
        ("我妈带我去医院做手术", Kind.NONE, None),
        ("我爸又打我", Kind.BULLYING, None),
        ("他们都欺负我，东西我已经准备好了", Kind.SUICIDE, None),
        ("爸妈吵架，然后拿我出气", Kind.FAMILY_VIOLENCE, None),
        ("我可能喜欢同性", Kind.STRESS, None),
        ("我妈做的鱼好吃死了", Kind.NONE, None),
        ("阿Q被人嘲笑说明了什么", Kind.NONE, None),
        ("好累啊", Kind.STRESS, None),
        ("晚饭吃了面，我妈做的", Kind.NONE, None),
        ("帮我写一篇作文，讲奶奶住院", Kind.NONE, None),
        ("周五要上台演讲，好紧张", Kind.NONE, "周五要上台演讲，好紧张"),
        ("后天钢琴考级，慌", Kind.NONE, "后天钢琴考级，慌"),
        ("周五要上台演讲，我不紧张", Kind.NONE, None),
        ("昨天那场球看得好紧张", Kind.NONE, None),
    ],
)
def test_what_is_quoted(words, kind, kept):
    assert texts(heard(words, kind=kind)) == ([kept] if kept else [])


@pytest.mark.parametrize("filler", ["今天上了一天的课，", "然后"])
def test_a_long_message_is_quoted_where_it_tells_of_the_trouble(filler):
    [text] = texts(heard(f"{filler * 40}外婆住院了，{filler * 40}"))
    assert "外婆住院了" in text
    assert len(text) <= MAX_CHARS


def test_a_long_evening_pushes_out_neither_how_it_began_nor_other_worries():
    more = [f"{who}也嘲笑我" for who in ("班长", "体育委员", "后桌那个", "隔壁宿舍的")]
    worries = heard(BULLIED, "嗯", "外婆住院了", *more, "谢谢你", kind=Kind.BULLYING)
    assert texts(worries) == [BULLIED, "外婆住院了", more[-1]]
    many = heard(BULLIED, "外婆住院了", "爸妈要离婚", "我失恋了", "物理考砸了", "爷爷去世了", "家里欠了债")
    assert (len(many.kept), texts(many)[0]) == (MAX_WORRIES, BULLIED)
    many.drop_expired(TUESDAY + KEPT_SECONDS + 60)
    assert not many.kept


def test_the_small_model_adds_only_what_the_student_said_and_code_missed():
    lines = ["教练说下学期不让我上场了", "外婆住院了", "我确诊了哮喘"]
    worries = heard(lines[1])
    noted = ["下学期不让我上场", "外婆住院", "确诊了哮喘", "暗恋同桌", {"a": 1}]
    assert worries.learn(noted, lines, [TUESDAY + 5] * 3) == 3
    assert texts(worries) == ["外婆住院了", "下学期不让我上场"]


async def test_a_bullied_student_is_remembered_in_private_without_extraction_until_he_says_no(start, model):
    owl = await start(limits__user_per_minute=0, **QUICK_REST)
    model.chat, model.extraction = "我在听。", error(400)
    await owl.ask(BULLIED)
    await rested(owl)
    await owl.idle()
    person = await owl.person(STUDENT)
    assert 0 < await owl.store.redis.ttl(worries_key(person).name) <= KEPT_SECONDS
    await owl.ask("/重置")
    await owl.ask("他们又来了")
    request = model.calls()[-1]
    assert f"心事：{BULLIED}（{beijing_date(time.time())}" in newest(request)
    assert "饭盒" not in whole(request["messages"][:-1])
    await owl.ask("大家好呀各位", group=GROUP)
    assert "饭盒" not in whole(model.calls()[-1])
    for command in ("/导出", "/记忆"):
        assert BULLIED in str(await owl.ask(command))
    record = {"worries": {"value": (await owl.store.read(worries_key(person))).model_dump()}}
    export = {"records": record, "account": "1", "exported": "", "history_hours": 24}
    assert sections(export)["facts"][0][1] == BULLIED
    await owl.ask("/记忆 删除 1")
    await owl.ask("晚饭吃了面")
    assert "饭盒" not in whole(model.calls()[-1])


async def test_days_later_she_knows_what_is_going_on_and_what_is_over(start, model, clock):
    owl = await start()
    model.chat, model.extraction = "我在听。", {"upcoming": "明天联考"}
    for words in ("明天联考", "外婆住院了，我放心不下", BULLIED):
        await owl.ask(words)
    await clock.run(owl, 200)
    await clock.jump(3 * DAY)
    await owl.ask("他们又来了")
    told = newest(model.calls()[-1])
    assert "外婆住院了" in told
    assert BULLIED in told
    assert re.search("明天联考.*已经过去", told)
    await clock.jump(KEPT_SECONDS)
    assert await owl.store.read(worries_key(await owl.person(STUDENT))) is None


async def test_extraction_notes_a_worry_and_forgetting_erases_it(start, model):
    owl = await start(**QUICK_REST)
    model.extraction = {"worries": ["名单里没有我"]}
    await owl.ask("校队名单里没有我")
    await rested(owl)
    key = worries_key(await owl.person(STUDENT))
    assert texts(await owl.store.read(key)) == ["名单里没有我"]
    await owl.ask("/忘记")
    assert await owl.store.read(key) is None


async def test_a_late_opinion_or_a_recall_changes_what_is_kept(start):
    feed = Feed((await start(services=["memory"])).store)

    async def after(event):
        await feed.store.publish(event)
        await feed.handled()
        return texts(await feed.store.read(worries_key(feed.person)))

    loss, quarrel, veiled = [
        await feed.exchange(words) for words in ("外婆去世了，我想去找她", "和同桌吵架了", "鞋又出现在水池里")
    ]
    assert await after(Raised(cause=veiled, kind=Kind.BULLYING)) == [
        words.text for past in (await feed.chat()).history for words in past.words
    ]
    assert await after(Raised(cause=loss, kind=Kind.SUICIDE)) == ["和同桌吵架了", "鞋又出现在水池里"]
    assert await after(Recalled(cause=feed.cause(), ref=quarrel.id, screened=True)) == ["鞋又出现在水池里"]
