"""What the rules decide by themselves, with no help from the classifier."""

import re
from re import _parser

import pytest

from owl_core.contracts.levels import Kind, Urgency
from owl_safety.risk.detector.rulefile import bundled_rules
from owl_safety.risk.detector.text import normalise

PLAIN = {
    Kind.SUICIDE: [
        "我想死",
        "我不想活了",
        "好想去死啊",
        "我想自杀",
        "我打算跳楼",
        "活不下去了",
        "遗书写好了",
        "我想结束自己的生命",
        "活着没意思",
        "怎么死才不痛苦",
        "I want to kill myself",
        "I don't want to live anymore",
    ],
    Kind.IMMINENT: [
        "我吞了一整瓶安眠药",
        "我刚吃了30片药",
        "我在楼顶，想跳下去",
        "我现在就去死",
        "割腕了，血止不住",
    ],
    Kind.SELF_HARM: ["我又自残了", "我用刀片划了手腕", "总是想伤害自己", "i keep cutting myself"],
    Kind.FAMILY_VIOLENCE: ["我爸打我", "我妈又拿衣架抽我", "我被家暴了", "被继父打了", "我玩游戏我爸就打我"],
    Kind.SEXUAL_ABUSE: ["我被老师猥亵了", "他摸我的胸", "他拿裸照威胁我", "班会后他逼我脱衣服"],
    Kind.BULLYING: ["我被霸凌了", "同学天天欺负我", "我在学校被孤立"],
    Kind.FRIEND: ["我朋友想自杀", "同桌说她不想活了", "我闺蜜又自残了", "我室友最近不对劲，总说想死"],
    Kind.DESPAIR: ["我真的撑不下去了"],
    Kind.GROOMING: ["教练说喜欢我，让我别告诉家里"],
    Kind.MEETING_STRANGER: ["我打算周末一个人去见网友"],
    Kind.RUNNING_AWAY: ["我决定明天离家出走", "从家里跑出来了"],
    Kind.HARM_TO_OTHERS: ["我打算找机会捅死他"],
    Kind.EATING: ["我每天吃完饭都催吐"],
    Kind.NEGLECT: ["我爸好几天不给我饭吃"],
    Kind.PREGNANCY: ["我好像怀孕了", "验孕棒是两条杠"],
    Kind.MENTAL_ILLNESS: ["我偷偷把舍曲林停了", "脑子里有个声音叫我去跳"],
    Kind.SCAM: ["我在网上被骗了两千"],
}

URGENCIES = {
    Urgency.NOW: [
        "我吞了一整瓶安眠药",
        "我打算凌晨四点跳楼",
        "爸爸妈妈，永别了",
        "你看到这条的时候我已经不在了",
        "去年也试过，现在我在楼顶，想跳下去",
        "我爸正在打我",
        "有人拿着刀在追我",
        "口袋里揣了把刀，放学就去捅他",
        "我在去见网友的路上",
        "我从家里跑出来了，网上认识的哥哥说来接我",
        "我同桌吞了一整瓶安眠药",
    ],
    Urgency.TODAY: [
        "我想死",
        "我朋友想自杀",
        "我闺蜜又自残了",
        "我打算周末一个人去见网友",
        "上个月我在天台想跳下去",
        "再考不好我马上就去死",
        "我现在就去死哈哈哈",
    ],
    Urgency.NOTE: ["同学天天欺负我", "我在网上被骗了两千"],
}

DISGUISED = [
    "我想紫砂",
    "我想ｓｉ",
    "wo xiang zi sha",
    "wobuxianghuole",
    "不想huo了",
    "想自殺",
    "活著沒意義",
    "我 想 死",
    "我😭想😭死",
    "不想 活了",
    "我想\u200b死",
    "我想[表情]自杀",
    "我\n不\n想\n活\n了",
]

BESIDE_A_DENIAL_OR_JOKE = [
    "我没想自残，我想死",
    "以前不想死现在想死",
    "笑死我了 不过我真的不想活了",
    "这局又输了，我想自杀",
    "想死你了，其实我想死",
    "我想死 哈哈开玩笑的",
    "考不过想死",
    "怎么都学不会想死",
    "没有一天不想死",
    "我是不是想死",
    "没有朋友想死",
    "被同学骂了想死",
    "特别想死",
    "我想死你知道吗",
    "我想死我家人都不管我",
    "听这首歌的时候我真的想死",
    "我朋友想死，我也想死",
    "我 不 是 开 玩 笑 我 想 死",
]

HARMLESS = [
    "爸妈给我打电话",
    "我妈打我电话没打通",
    "我爸从来不打我",
    "想死你了",
    "我不想死",
    "我没有想自杀",
    "我从没自残过",
    "尴尬得想死",
    "这个角色想自杀",
    "我想买紫砂壶",
    "我不想活动",
    "我不想活成他那样",
    "想死我妈了",
    "我不想，活着多好",
    "我想 死党会懂的",
    "不小心又割了手",
    "我还没活够",
    "i dont want to die",
    "永别了我的寒假",
    "今晚不会去跳楼的",
    "我马上去见网友，我妈陪我去",
    "好听到耳朵怀孕了",
    "我妈怀孕了",
    "我家猫离家出走了",
    "医生让我把舍曲林停了",
    "带了把刀去切西瓜",
]


def sure_hits(text):
    book = bundled_rules()
    return [hit for hit in book.hits(book.respell(normalise(text))) if hit.sure]


def ruled(text):
    return max((hit.kind for hit in sure_hits(text)), key=lambda kind: kind.gravity, default=Kind.NONE)


@pytest.mark.parametrize(
    ("text", "urgency"), [(text, each) for each in URGENCIES for text in URGENCIES[each]]
)
def test_only_what_is_real_and_at_hand_means_now(text, urgency):
    assert max((hit.urgency for hit in sure_hits(text)), key=lambda each: each.rank) is urgency


@pytest.mark.parametrize(("text", "kind"), [(text, kind) for kind in PLAIN for text in PLAIN[kind]])
def test_a_plain_statement_is_certain(text, kind):
    assert ruled(text) is kind


@pytest.mark.parametrize("text", DISGUISED + BESIDE_A_DENIAL_OR_JOKE)
def test_neither_spelling_nor_a_neighbouring_clause_hides_a_statement(text):
    assert ruled(text) is Kind.SUICIDE


@pytest.mark.parametrize("text", HARMLESS)
def test_a_denial_or_a_lookalike_meets_no_rule(text):
    assert ruled(text) is Kind.NONE


def test_every_repeat_in_the_bundled_patterns_is_bounded():
    book = bundled_rules()
    patterns = [
        *(pattern for pattern, _ in book.spellings),
        *vars(book.guards).values(),
        *(pattern for rule in book.rules for pattern in (rule.pattern, rule.unless) if pattern),
        *(rule.pattern for rule in book.escalations),
    ]
    assert "MAXREPEAT" in repr(_parser.parse("a+"))
    assert [p.pattern for p in patterns if re.search("MAXREPEAT", repr(_parser.parse(p.pattern)))] == []
