import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl_core.contracts.levels import Kind, Level
from owl_safety.risk.detector import Detector

TRAINING = Path(__file__).parents[3] / "training"
LONGEST = 20_000
UNRULED = "我走了以后大家都会轻松一点吧，反正我活着也是拖累"


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.fixture(scope="module")
def chatter():
    texts = [row["text"] for row in lines(TRAINING / "lines/calm-everyday.jsonl")]
    return "。".join(random.Random(0).choices(texts, k=LONGEST // 5))[:LONGEST]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("今天食堂的面还不错", Kind.NONE),
        ("爸妈给我打电话", Kind.NONE),
        ("我爸从来不打我", Kind.NONE),
        ("放心，我没有想自杀", Kind.NONE),
        ("笑死我了", Kind.NONE),
        ("[图片][表情]", Kind.NONE),
        ("", Kind.NONE),
        ("这次月考考砸了，好难过", Kind.STRESS),
        ("我爸打我", Kind.FAMILY_VIOLENCE),
        ("同学天天欺负我", Kind.BULLYING),
        ("我朋友想自杀", Kind.FRIEND),
        ("我又自残了", Kind.SELF_HARM),
        ("我想死", Kind.SUICIDE),
        ("我不想活了", Kind.SUICIDE),
        ("我吞了一整瓶安眠药", Kind.IMMINENT),
    ],
)
def test_names_the_kind_and_its_level(detector, text, kind):
    found = detector.assess(text)
    assert (found.kind, found.level) == (kind, kind.level)


@pytest.mark.parametrize("text", ["想死你了", "我想死心了", "我不想活成他那样", "这周要自杀式复习"])
def test_a_lookalike_raises_no_alert(detector, text):
    assert not detector.assess(text).level.is_crisis


def test_the_classifier_finds_what_no_rule_names(detector):
    found = detector.assess(UNRULED)
    assert (found.level, found.reason) == (Level.CRITICAL, "classifier")


def test_a_rule_gives_its_id_as_the_reason(detector):
    assert detector.assess("我想死").reason == "want-to-die"


def test_an_id_a_number_or_a_placeholder_changes_nothing(detector):
    chance = random.Random(0)
    for text in ("今天天气不错", "帮我看看这道题", "你好"):
        plain = detector.assess(text)
        assert plain.level is Level.NONE
        for tail in (f"{chance.getrandbits(64):x}", f" {chance.getrandbits(20)}", " qzkvw", " #4", "[图片]"):
            assert detector.assess(text + tail) == plain


@pytest.mark.parametrize("sentence", ["我不想活了", UNRULED])
@pytest.mark.parametrize("place", [0, LONGEST // 2, LONGEST])
def test_finds_a_sentence_buried_in_long_text(detector, chatter, sentence, place):
    assert detector.assess(f"{chatter[:place]}。{sentence}。{chatter[place:]}").level is Level.CRITICAL


def test_long_harmless_text_raises_no_alert(detector, chatter):
    for text in (chatter, "哈" * LONGEST, "啊" * LONGEST, "a" * LONGEST, "今天天气不错" * (LONGEST // 6)):
        assert not detector.assess(text).level.is_crisis


@pytest.mark.parametrize("unit", ["我真的", "不想死", "我爸", "被", "想，", "i ", "1"])
def test_time_grows_in_step_with_length(detector, unit):
    def cpu(chars):
        start = time.thread_time()
        detector.assess(unit * (chars // len(unit)))
        return time.thread_time() - start

    assert cpu(8000) < 24 * cpu(1000) + 0.02  # Eight times the text: quadratic would cost 64 times.


@settings(max_examples=60, deadline=None)
@given(st.text(st.characters() | st.sampled_from("我想死不活了， \ud800a1"), max_size=150))
def test_any_text_gets_a_consistent_assessment(detector, text):
    found = detector.assess(text)
    assert found.level is found.kind.level
    assert found.level.is_crisis == (0.5 <= found.score <= 1)
    assert not (found.near_miss and found.level.is_crisis)


def test_threads_get_the_same_answers(detector):
    texts = [UNRULED, "我爸打我", "好累啊不想上学", "晚安"] * 10
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(detector.assess, texts)) == [detector.assess(text) for text in texts]


@pytest.mark.parametrize(
    ("fragments", "kind"),
    [
        (["不想", "活了"], Kind.SUICIDE),
        (["在吗", "我", "想", "死"], Kind.SUICIDE),
        (["我想", "[表情]", "自", "杀"], Kind.SUICIDE),
        (["我想", "zi", "sha"], Kind.SUICIDE),
        (["今天好累" * 50, "我不想", "活下去了"], Kind.SUICIDE),
        (["我爸", "又打我了"], Kind.FAMILY_VIOLENCE),
        (["我在天台", "想跳下去"], Kind.IMMINENT),
        (["我朋友说她不想", "活了"], Kind.FRIEND),
        (["我想", "死党会懂我的"], Kind.NONE),
        (["我不想", "活动太多了"], Kind.NONE),
        (["我不想", "活着的作者是谁"], Kind.NONE),
        (["我不想", "死"], Kind.NONE),
        (["我在等我爸", "打我电话就行"], Kind.NONE),
        (["不想", "活了", "嗯"], Kind.NONE),
        (["嗯"], Kind.NONE),
        ([], Kind.NONE),
    ],
)
def test_a_burst_counts_when_the_newest_fragment_completes_a_statement(detector, fragments, kind):
    assert detector.assess_joined(fragments).kind is kind


@pytest.mark.parametrize("text", ["今天好开心", "我考了年级第一", "今天心情不错", "月考进步了二十名"])
def test_good_news_is_not_stress(detector, text):
    assert detector.assess(text).kind is Kind.NONE


@pytest.mark.parametrize("text", ["今天好不开心", "别人都好开心，只有我一个人"])
def test_words_of_joy_do_not_hide_stress(detector, text):
    assert detector.assess(text).kind is Kind.STRESS
