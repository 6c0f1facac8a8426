import time

import pytest

from owl_llm.knowledge.citations import resolve_citations, unknown_titles
from owl_llm.knowledge.library import Passage

PASSAGES = [Passage(source, "…", None, "a.md", 1, 1.0) for source in ("书单", "群规", "书单")]


@pytest.mark.parametrize(
    ("reply", "resolved"),
    [
        ("试试《三体》[1]。", "试试《三体》（来源：书单）。"),
        ("十一点禁言 [2]。", "十一点禁言（来源：群规）。"),
        ("22:30[2]", "22:30（来源：群规）"),
        ("群里不能发QQ[2]。", "群里不能发QQ（来源：群规）。"),
        ("编的[7]。也是[0]", "编的。也是"),
        ("甲[1]，乙[3]。", "甲（来源：书单），乙。"),
        ("都行[1][2][9]。", "都行（来源：书单、群规）。"),
        ("都行[1] [2]。", "都行（来源：书单、群规）。"),
        ("都行[1, 2]。", "都行（来源：书单、群规）。"),
        ("甲【1】乙［２］丙[^9]", "甲（来源：书单）乙（来源：群规）丙"),
    ],
)
def test_a_citation_becomes_its_source_or_goes(reply, resolved):
    assert resolve_citations(reply, PASSAGES) == resolved


def test_with_no_passages_every_citation_goes():
    assert resolve_citations("书上说的[1]，真的【2】。", []) == "书上说的，真的。"


@pytest.mark.parametrize("passages", [PASSAGES, []])
@pytest.mark.parametrize(
    "reply",
    [
        *(
            "a[1] 是第二个元素",
            "dp[i][1] 和 m[1][2]",
            "f(x)[0]",
            "x = [1]",
            "return [1]",
            "print([1])",
            "[[1], [2]]",
        ),
        *(
            "A[1]",
            "`[1]`",
            "```\n[1]\n```",
            "区间 [0,1]",
            "x∈[1,2]",
            "在[1,2]上递增",
            "值域是[1, 3]。",
            "[1,2)",
        ),
        *("[2026]", "[微笑]", "[1](https://example.org)"),
    ],
)
def test_code_and_intervals_are_untouched(reply, passages):
    assert resolve_citations(reply, passages) == reply


def test_only_titles_from_nowhere_are_unknown():
    reply = "《三体》《红楼梦》《月亮邮局》《围城》，还有《月亮邮局》和《》"

    assert unknown_titles(reply, {"三体"}, "我在看红楼梦\n搜索结果：《围城》") == ["月亮邮局"]


@pytest.mark.parametrize(
    ("said", "known"),
    [
        ("１９８４", "1984"),
        ("the  little prince", "The Little Prince"),
        ("哈利波特", "哈利·波特"),
        ("人类简史", "人类简史：从动物到上帝"),
    ],
)
def test_width_case_and_spacing_are_tolerated(said, known):
    assert unknown_titles(f"《{said}》", {known}, "") == []
    assert unknown_titles(f"《{said}》", (), known) == []


def test_an_invented_sequel_is_unknown():
    assert unknown_titles("《三体：新纪元》《三体4》", {"三体"}, "三体") == ["三体：新纪元", "三体4"]


@pytest.mark.parametrize("unit", ["[", "[1]", "[1,", "a", "a(", "a[", "`", "《", " "])
def test_a_long_reply_takes_linear_time(unit):
    start = time.thread_time()
    resolve_citations(unit * 20_000, PASSAGES)
    unknown_titles(unit * 20_000, (), "")

    assert time.thread_time() - start < 0.5
