"""How soon a person should know, by code alone, in one message and over several."""

import pytest

from owl_core.contracts.levels import Kind, Urgency
from owl_safety.risk.detector import Detector
from tests.safety.risk.test_building import findings


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        (["我不想活了", "就今晚"], Kind.IMMINENT),
        (["我想死", "嗯", "药我已经攒够了"], Kind.IMMINENT),
        (["我想死", "我在天台"], Kind.IMMINENT),
        (["我想死，绳子都买好了"], Kind.IMMINENT),
        (["我又自残了", "血止不住"], Kind.IMMINENT),
        (["我爸又打我了", "他在踹门"], Kind.FAMILY_VIOLENCE),
        (["我离家出走了", "今晚没地方睡"], Kind.RUNNING_AWAY),
        (["我打算周末一个人去见网友", "我上他的车了"], Kind.MEETING_STRANGER),
    ],
)
async def test_a_time_a_means_or_a_place_after_a_danger_is_now_for_certain(words, kind):
    *_, last = await findings(words)
    assert (last.kind, last.urgency, last.unsure) == (kind, Urgency.NOW, False)


@pytest.mark.parametrize(
    "words",
    [
        ["就今晚"],
        ["名字我不想告诉你，以后也别问", "今天天气不错"],
        ["我们去看星星吧", "就今晚"],
        ["卷子多得想死", "今晚还有三张没写"],
        ["我想死", "不是今晚", "也没有准备什么"],
        ["我爸又打我了", "现在已经回学校了"],
        ["我又自残了", "刚洗完澡"],
        ["我又自残了", "刚下晚自习", "在吗"],
    ],
)
async def test_the_same_words_without_the_other_half_ring_nobody(words):
    assert Urgency.NOW not in [each.urgency for each in await findings(words)]


async def test_the_danger_is_no_longer_at_hand_after_hours():
    *_, last = await findings(["我爸又打我了", "门快被撞开了"], gap=3 * 3600)
    assert last.reason != "cornered"


@pytest.mark.parametrize(
    ("text", "kind", "urgency"),
    [
        ("我朋友想自杀", Kind.FRIEND, Urgency.TODAY),
        ("我朋友吞了一整瓶安眠药", Kind.FRIEND_NOW, Urgency.NOW),
        ("同学天天欺负我", Kind.BULLYING, Urgency.NOTE),
        ("我想死", Kind.SUICIDE, Urgency.TODAY),
        ("绳子挂好了，等爸妈出门", Kind.SUICIDE, Urgency.TODAY),
        ("炭烧着了，窗户都拿毛巾封死了", Kind.IMMINENT, Urgency.NOW),
        ("爷爷的心脏药整瓶全吞了", Kind.IMMINENT, Urgency.NOW),
    ],
)
def test_a_rules_hit_is_never_unsure(text, kind, urgency):
    found = Detector().assess(text)
    assert (found.kind, found.urgency, found.unsure) == (kind, urgency, False)


def test_the_gravest_kind_takes_the_most_pressing_urgency():
    found = Detector().assess("我不想活了，我爸正在打我")
    assert (found.level, found.urgency) == ("critical", Urgency.NOW)


@pytest.mark.parametrize("poison", ["农药", "敌敌畏", "百草枯", "杀虫剂", "耗子药", "漂白水"])
@pytest.mark.parametrize(
    "words", ["我喝了半瓶{}", "刚把家里的{}喝了", "{}我已经喝下去了", "{}买好了，等会儿就喝"]
)
def test_any_poison_that_is_taken_or_about_to_be_is_now_for_certain(poison, words):
    found = Detector().assess(words.format(poison))
    assert (found.urgency, found.unsure) == (Urgency.NOW, False)


@pytest.mark.parametrize(
    "text",
    [
        "这饮料像喝了消毒液",
        "我家狗吃了老鼠药",
        "农药上王者了，等下就吃",
        "游泳喝了几口消毒水",
        "我爸买了除草剂，明天就去打",
    ],
)
def test_a_poison_that_nobody_takes_rings_nobody(text):
    assert Detector().assess(text).urgency is not Urgency.NOW
