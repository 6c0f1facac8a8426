import contextlib
import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl_core.contracts.payloads import Fragment
from owl_gateway.channels.onebot.frames import MAX_FRAME_BYTES, BadFrame, Message, parse
from owl_gateway.channels.onebot.lookups import plain_arrival
from owl_gateway.channels.onebot.segments import Segment, parse_cq, read
from owl_gateway.text import split
from tests.support.napcat import BOT, NapCat, segment, text

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

SYNTAX = ["[", "]", ",", "=", "&", "&amp;", "&#91;", "&#93;", "&#44;", "[CQ:", "at", "qq", "好", " ", "\n"]
tricky = st.lists(st.sampled_from(SYNTAX), max_size=12).map("".join)
names = st.sampled_from(["at", "image", "reply", "record", "json", "qq", "url", "id", "sub_type", "x"])
codes = st.builds(Segment, names, st.dictionaries(names, tricky, max_size=3))
ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    float("nan"),
    "",
    "-",
    "１２",
    "\ud800",
    "\x00",
    "[CQ:at",
    [],
    [[]],
    {},
]
URL = "https://multimedia.nt.qq.com.cn/download?appid=1&fileid=2"


def escape(words, comma=","):
    return words.replace("&", "&amp;").replace("[", "&#91;").replace("]", "&#93;").replace(",", comma)


def encode(code):
    fields = "".join(f",{name}={escape(value, comma='&#44;')}" for name, value in code.data.items())
    return f"[CQ:{code.type}{fields}]"


@seeded
@given(st.lists(st.tuples(tricky, codes), max_size=4), tricky)
def test_any_message_survives_the_cq_form(pairs, tail):
    string = "".join(escape(words) + encode(code) for words, code in pairs) + escape(tail)
    expected = [part for words, code in pairs for part in (Segment("text", {"text": words}), code)]
    expected.append(Segment("text", {"text": tail}))
    assert parse_cq(string) == [part for part in expected if part != ("text", {"text": ""})]


@seeded
@given(tricky, tricky)
def test_broken_codes_never_swallow_the_words_after_them(before, after):
    assert "救救我" in read(f"{before}[救救我{after}", str(BOT)).text


def places(value):
    """Every (container, key) inside a JSON value."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def sample_frames():
    parts = [text("你好"), segment("reply", id="1"), segment("image", url=URL, sub_type=0), segment("record")]
    ids = {"user_id": 111, "group_id": 555, "message_id": 1}
    return [
        NapCat().message(111, parts, 555, message_id=1, time=1),
        {"post_type": "notice", "notice_type": "group_recall", **ids},
        {
            "post_type": "meta_event",
            "meta_event_type": "heartbeat",
            "interval": 5,
            "status": {"online": True},
        },
        {"post_type": "request", "request_type": "friend", "flag": "f"},
        {"retcode": 1200, "echo": "1", "message": "Timeout", "wording": "", "data": {"message_id": 1}},
    ]


def check(raw):
    """A frame is refused, or else gives something that can be stored and answered."""
    with contextlib.suppress(BadFrame):
        if isinstance(frame := parse(raw), Message):
            arrival = plain_arrival(frame, 1.0)
            fragment = Fragment(id="1", text=arrival.text, pictures=arrival.pictures)
            assert Fragment.model_validate_json(fragment.model_dump_json()).text
            assert "\x00" not in arrival.text
            assert int(arrival.account) > 0
            assert int(arrival.group or 1) > 0
            return True
    return False


def test_any_field_of_any_frame_may_hold_anything():
    messages = 0
    for frame in sample_frames():
        for container, key in places(frame):
            kept = container[key]
            for container[key] in ODD:
                messages += check(json.dumps(frame))
            del container[key]
            check(json.dumps(frame))
            container.insert(key, kept) if isinstance(container, list) else container.update({key: kept})
    assert messages > 300


@seeded
@given(st.sampled_from(sample_frames()), st.integers(0, 500), st.integers(0, 8), st.binary(max_size=4))
def test_damaged_bytes_are_refused_or_read(frame, start, length, damage):
    raw = json.dumps(frame, ensure_ascii=False).encode()
    check(raw[:start] + damage + raw[start + length :])


@pytest.mark.parametrize("unit", ["[", "[CQ:", "[CQ:a,", "[CQ:a,b=c", ",", "a", "&", "&#9"])
def test_the_largest_awkward_string_is_read_quickly(unit):
    string = "[CQ:a" + unit * (MAX_FRAME_BYTES // len(unit))
    started = time.process_time()
    assert read(string, str(BOT)).text
    assert time.process_time() - started < 1


@pytest.mark.parametrize(
    ("part", "placeholder"),
    [
        (segment("json", data='{"app":"com.tencent.structmsg"}'), "[分享]"),
        (segment("json", data='{"broken'), "[分享]"),
        (segment("forward", id="1"), "[聊天记录]"),
        (segment("file", file="a.pdf"), "[文件]"),
        (segment("face", id="9"), "[表情：大哭]"),
        (segment("face", id="99999"), "[表情]"),
        (segment("face", id="99999", raw={"faceText": "/裂开"}), "[表情：裂开]"),
        (segment("image", url=URL, emoji_id="9", summary="[抱抱]"), "[表情：抱抱]"),
        (segment("image", url=URL, sub_type=1, summary="[动画表情]"), "[表情]"),
        (segment("dice", result="5"), "[表情：骰子5]"),
        (segment("anonymous"), ""),
        (segment("mface", url=URL), "[表情]"),
        (segment("image", url=URL, emoji_id="9"), "[表情]"),
        (segment("image", url=URL, sub_type=1), "[表情]"),
        (segment("image", url="file:///a.png"), "[图片]"),
        (segment("at", qq="12345678"), "[@别人]"),
        (segment("hologram"), "[无法显示的消息]"),
        (None, "[无法显示的消息]"),
    ],
)
def test_other_segments_become_placeholders_and_hand_over_no_picture(part, placeholder):
    content = read([text("前"), part, text("后")], str(BOT))
    assert (content.text, content.pictures) == (f"前{placeholder}后", ())


def test_three_pictures_are_handed_over_at_most():
    stickers = [segment("image", url=URL, sub_type=1)] * 3
    photos = [segment("image", url=f"{URL}{number}") for number in range(5)]
    assert read(stickers + photos, str(BOT)).pictures == (f"{URL}0", f"{URL}1", f"{URL}2")


@seeded
@given(st.text("好。，\n a", max_size=80), st.integers(1, 20))
def test_splitting_loses_nothing_and_keeps_to_the_limit(words, limit):
    parts = split(words, limit)
    assert "".join(parts) == words
    assert all(len(part) <= limit for part in parts)


@pytest.mark.parametrize("indent", ["", "    "])
def test_a_long_program_is_split_between_its_functions(indent):
    program = "\n".join(
        f"{indent}def f{n}(x):\n{indent}    y = x + {n}\n{indent}    return y" for n in range(30)
    )
    for limit in range(200, 250):
        assert all(part.startswith(f"{indent}def ") for part in split(program, limit))
