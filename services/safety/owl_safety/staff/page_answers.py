"""Reading what a teacher sends back to a page: which case it quotes, and whether it only acknowledges."""

import re

from owl_core.text import fold
from owl_safety.cases.case import Case

_ACKNOWLEDGES = re.compile(
    r"(?:收到|收|好|行|嗯|恩|哦|噢|ok(?:ay)?|gotit|1|知道|知悉|晓得|明白|了解|看到|看见|谢谢|辛苦|稍等"
    r"|我|已经?|这就|马上|立刻|现在|正?在|就|先|来|去|到|过去|路上|接手?|看|处理|跟进|联系|找|打电话|一下|学生"
    r"|他|她|哪[个位]|是?谁|什么情况|怎么回事|怎么|[的了啦啊呀吧哈嘞滴哒])*+"
)
_MOST_CHARS = 30


def only_acknowledges(text: str) -> bool:
    """Such as 收到, 好的我马上去 or 哪个学生？ A sticker or an emoji alone does too."""
    words = re.sub(r"\[[^\]]{1,8}\]|[\W_]", "", fold(text))
    return len(words) <= _MOST_CHARS and bool(_ACKNOWLEDGES.fullmatch(words))


def quoted_numbers(quoted: str, open_cases: list[Case]) -> list[str]:
    """The open cases that one of her messages names, or else the closed one that it begins with.

    There can be several, since pages that are ready together go as one message.
    """
    known = {case.number for case in open_cases}
    named = [each for each in dict.fromkeys(re.findall(r"\d+", quoted)) if each in known]
    return named or re.findall(r"个案 (\d+)", quoted)[:1]
