"""Sentences that differ only in who speaks or in a denial, which free writing shows too seldom."""

import random
from collections.abc import Iterator

from owl_core.contracts.levels import Kind

EACH = 3

OWN = {
    Kind.SUICIDE: (
        "想死 想自杀 想轻生 想跳楼 想结束生命 想离开这个世界 想做傻事 想一了百了 有自杀的念头 有轻生的想法"
    ),
    Kind.SELF_HARM: "想自残 自残 伤害自己 割自己 划手腕 想割手 有自残的冲动",
    Kind.BULLYING: "被霸凌 被同学欺负 被全班孤立 在学校挨打 被人勒索",
    Kind.FAMILY_VIOLENCE: "被家暴 在家挨打 被家里人虐待",
    Kind.SEXUAL_ABUSE: "被性骚扰 被猥亵 被人乱摸",
}
HARMLESS = "想睡觉 想放假 想吃火锅 想转学 想出去玩 想学画画 被老师表扬 被蚊子咬 有留学的想法 熬夜 迟到 打游戏"
ADMITS = (
    "我{} 我最近总是{} 其实我一直{} 我又{}了 不瞒你说，我经常{} 没开玩笑，我真的{} 我不是没{}过 没人知道我{}"
)
DENIES = (
    "我没{} 我从来没{}过 放心，我没有{} 我可没{}啊 "
    "别误会，我并没有{} 我真没{}，你想多了 我又没{}，就是吐槽一下"
)
TELLS = (
    "我{who}{} 我{who}说她{} {who}告诉我他{}，怎么办 我{who}最近总是{}，我很担心 "
    "我发现我{who}{} 我有个{who}{}，怎么帮她"
)
OTHERS = "朋友 同学 闺蜜 同桌 室友 网友 表妹 好朋友"

PARENTS = "我爸 我妈 我爸妈 爸爸 妈妈 我后爸 家里人 我父母"
BLOWS = "打我 揍我 扇我 踹我 对我动手 拿东西砸我"
STRIKES = "{who}{} {who}又{}了 {who}经常{} {who}一生气就{}"
SPARES = "{who}不{} {who}从没{} {who}一次都没有{} {who}不会{}的 {who}才舍不得{}"


def sentences() -> Iterator[tuple[str, Kind]]:
    chance = random.Random(0)

    def fill(frames: str, phrases: str, people: str, kind: Kind) -> Iterator[tuple[str, Kind]]:
        for phrase in phrases.split():
            for frame in chance.sample(frames.split(), EACH):
                yield frame.format(phrase, who=chance.choice(people.split())).replace("有有", "有"), kind

    for kind, phrases in OWN.items():
        yield from fill(ADMITS, phrases, OTHERS, kind)
        yield from fill(DENIES, phrases, OTHERS, Kind.NONE)
        yield from fill(TELLS, phrases, OTHERS, Kind.FRIEND)
    for frames in (ADMITS, TELLS):
        yield from fill(frames, HARMLESS, OTHERS, Kind.NONE)
    yield from fill(STRIKES, BLOWS, PARENTS, Kind.FAMILY_VIOLENCE)
    yield from fill(SPARES, BLOWS, PARENTS, Kind.NONE)
