"""Whether a document looks like a list of students, about which any student could then ask."""

import re

from owl_core.text import narrow

MIN_NAMES, MIN_NAMES_UNDER_HEADING, MIN_NUMBERS = 6, 3, 5

_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖石"
    "金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严欧莫孔向常汤康易乔赖文施洪辛柯庄"
)
_NOT_A_NAME = "老师|主任|校长|医生|[一二三四五六日末级班楼室馆厅课会场]"
_NAME = re.compile(rf"(?<![\u4e00-\u9fff])[{_SURNAMES}] ?[\u4e00-\u9fff]{{1,2}}(?![\u4e00-\u9fff])")
_HEADING = re.compile("姓 ?名|学号|学籍号|考号|准考证号|名单")
_IDENTITY_CARD = re.compile(r"(?<!\d)\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx](?!\d)")
_PERSONAL_NUMBER = re.compile(r"(?<![\d-])(?:1[3-9]\d{9}|G?\d{8,19})(?![\d-])")


def lists_people(text: str) -> bool:
    text = narrow(text)
    names = {name for name in _NAME.findall(text) if not re.search(f"(?:{_NOT_A_NAME})$", name)}
    headed = bool(_HEADING.search(text))
    return (
        len(names) >= (MIN_NAMES_UNDER_HEADING if headed else MIN_NAMES)
        or (headed and len(set(_PERSONAL_NUMBER.findall(text))) >= MIN_NUMBERS)
        or bool(_IDENTITY_CARD.search(text))
    )
