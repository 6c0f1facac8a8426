import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl_llm.reply.cleaning import read_reply
from owl_llm.reply.cutting import MAX_REPLY_CHARS, fitted

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def clean(raw, bot_name):
    return fitted(read_reply(raw, bot_name, ["search_books"]), MAX_REPLY_CHARS).text


WHOLE = [
    "书里是这样说的[1]，也可以看[2][3]。",
    "2*3*4=24",
    "2 * 3 * 4",
    "2**10和3**2",
    "2 ** 3",
    "(a+b)*(c+d)*2",
    "体积=长*宽*高",
    "总价等于单价*数量*折扣",
    "a_1+a_2=b_n",
    "x<y且y>z",
    "a<b>c",
    "-5",
    "-x+1=0",
    ">0时递增",
    "|x|+|y|",
    "3.14和1,000",
    "a[i](x)",
    "n∈N*，m∈N*",
    "(´▽`)ﾉ(´ω`)",
    "(～￣▽￣)～",
    "(~_~;)(~_~;)",
    r"¯\_(ツ)_/¯",
    ">_<",
    "一本$5，两本$10",
    r"C:\Users\me",
    "https://example.com/a_b_c?x=1&y=__2__#top",
    "__init__",
    "C#和#1",
    "I ____ to school, and she ____ too.",
    "好呀~~明天见~~",
    "(*^▽^*)",
    "“加油”和“别怕”",
    '"a" or "b"',
    "OWL是我的名字",
    "👩‍🏫老师",
]


@pytest.mark.parametrize("text", WHOLE)
def test_links_numbers_and_formulas_stay_whole(text):
    assert clean(text, "OWL") == text


@pytest.mark.parametrize(
    ("raw", "sent"),
    [
        ("“我在呢。”", "我在呢。"),
        ("「她说「好」就走了」", "她说「好」就走了"),
        ('owl: "我在呢。"', "我在呢。"),
        ("“OWL：我在呢。”", "我在呢。"),
        ("**OWL**：我在呢。", "我在呢。"),
        ("**OWL：**我在呢。", "我在呢。"),
        ("【OWL】我在呢。", "我在呢。"),
        ("OWL（轻声）：我在呢。", "我在呢。"),
        ("<think>先共情</think>我在呢。", "我在呢。"),
        ("先共情\n</think>\n我在呢。", "我在呢。"),
        ("我在呢。<think>接下来", "我在呢。"),
        ("我在呢。<think", "我在呢。"),
        ("<THINKING>嗯</think>我在呢。", "我在呢。"),
        ("<think>甲<think>乙</think>丙</think>我在呢。", "我在呢。"),
        ('<tool_call>{"name": "search"}</tool_call>我在呢。', "我在呢。"),
        ("<function=search><parameter=q>书</parameter></function>我在呢。", "我在呢。"),
        (
            '我在呢。<｜DSML｜function_calls>\n<｜DSML｜invoke name="s">书</｜DSML｜invoke>\n'
            "</｜DSML｜function_calls>",
            "我在呢。",
        ),
        (
            "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>s<｜tool▁sep｜>{}<｜tool▁call▁end｜>"
            "<｜tool▁calls▁end｜>我在呢。<｜end▁of▁sentence｜>",
            "我在呢。",
        ),
        ("<|im_start|>assistant\n我在呢。<|im_end|>", "我在呢。"),
        ("我在呢。\n✿FUNCTION✿: search\n✿ARGS✿: {}", "我在呢。"),
        ('<note>别提问</note><data kind="facts">高二</data><student>我在呢。</student>', "我在呢。"),
        ("<no\u200bte>别提问</note>我在呢。", "我在呢。"),
        ("## 办法\n\n\n- **先**睡觉\n* 再*慢慢*想\n---\n> 不急", "办法\n· 先睡觉\n· 再慢慢想\n不急"),
        ("-早睡\r\n-早起", "· 早睡\n· 早起"),
        ("1. 移项\n2. 合并", "1. 移项\n2. 合并"),
        ("1. 移项\n\n得 x=2\n\n2. 检验\n3) 作答", "1. 移项\n得 x=2\n2. 检验\n3) 作答"),
        ("答案是**2*3*4**，第1**步**最难", "答案是2*3*4，第1步最难"),
        ("答案是 **-5**", "答案是 -5"),
        ("***真的***，__很好__，~~不对~~", "真的，很好，不对"),
        ("**没写完的粗体", "没写完的粗体"),
        ("用`a*b*c`算", "用a*b*c算"),
        ("```python\n# 注释\nif a:\n    b = 1\n```", "# 注释\nif a:\n    b = 1"),
        ("看[官网](https://example.com/a_(b))吧", "看官网（https://example.com/a_(b)）吧"),
        ("**https://example.com/a**", "https://example.com/a"),
        ("| 科目 | 分钟 |\n|---|---|\n| 数学 | 30 |", "科目　分钟\n数学　30"),
        ("|科目|分钟|\n|:--|--:|\n|数学|30|", "科目　分钟\n数学　30"),
    ],
)
def test_wrappers_and_markup_are_stripped(raw, sent):
    assert clean(raw, "OWL") == sent


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"a_1 * b_{12}", "a₁ * b₁₂"),
        (r"x^2 + y^{n+1} \le \pi", "x² + yⁿ⁺¹ ≤ π"),
        (r"\frac{a+b}{2c}", "(a+b)/(2c)"),
        (r"\frac{1}{2}at^2", "(1/2)at²"),
        (r"\frac{-b \pm \sqrt{b^2-4ac}}{2a}", "(-b ± √(b²-4ac))/(2a)"),
        (r"\frac{\frac{1}{2}}{3}", "(1/2)/3"),
        (r"\sqrt{2}x", "(√2)x"),
        (r"\sqrt[3]{8}", "∛8"),
        (r"e^{x/2}", "e^(x/2)"),
        (r"\sin\theta", "sin θ"),
        (r"f''(x) > 50\%", "f''(x) > 50%"),
        (r"\ce{2H2 + O2 -> 2H2O}", "2H₂ + O₂ → 2H₂O"),
        (r"\begin{cases} x=1 \\ y=2 \end{cases}", "{x=1；y=2}"),
    ],
)
@pytest.mark.parametrize("marks", ["${}$", "$${}$$", r"\({}\)", r"\[{}\]"])
def test_a_formula_becomes_plain_text_with_its_meaning(latex, plain, marks):
    sent = clean(f"所以{marks.format(latex)}成立", "OWL")
    assert sent.replace(" ", "") == f"所以{plain}成立".replace(" ", "")


@pytest.mark.parametrize(
    "raw", ["", " \n\u200b", "<think>还没想完", "<note>别提问</note>", "OWL：", "“”", "***", "```\n```", "- "]
)
def test_nothing_for_the_student_is_a_failed_call(raw):
    assert clean(raw, "OWL") == ""


def test_the_name_is_not_read_as_a_pattern():
    assert clean("小(鸮+：在呢", "小(鸮+") == "在呢"


def test_the_fuse_cuts_at_a_sentence_end():
    sentence = "圆周率约是3.14，记住就好。"
    assert clean(sentence * 200, "OWL") == sentence * (MAX_REPLY_CHARS // len(sentence))


def test_the_fuse_leaves_no_half_link():
    words = "字" * (MAX_REPLY_CHARS - 22)
    assert clean(words + "https://example.com/a?b=123456", "OWL") == words + "…"


def test_long_thinking_does_not_use_up_the_reply():
    assert clean(f"<think>{'想' * 50_000}</think>我在呢。", "OWL") == "我在呢。"


@pytest.mark.parametrize(
    "unit",
    [
        "*",
        "**a",
        "[",
        "[a](",
        "<note ",
        "`",
        "$",
        "“",
        "_",
        "\\(",
        "- ",
        "http://",
        "\\n",
        '{"name":',
        "[{'type':'text',",
        "```",
        "\\ce{",
        "<|a",
    ],
)
def test_runaway_output_is_cleaned_quickly(unit):
    started = time.process_time()
    clean(unit * 50_000, "OWL")
    assert time.process_time() - started < 0.5


prose = st.text("我你在呢今天很累慢来，。", min_size=1, max_size=30).map("好{}好".format)
debris = st.lists(
    st.sampled_from(["<think>", "</think>", "<note>", "</note>", "<student>", "<no", "te>", "OWL：", "\n"])
    | st.sampled_from("*_`#->“”[]()$| ")
    | st.text(max_size=5)
    | st.just("很长的话" * 120)
).map("".join)


@seeded
@given(debris)
def test_any_output_becomes_bounded_sendable_text(raw):
    text = clean(raw, "OWL")
    assert len(text.encode().decode()) <= MAX_REPLY_CHARS
    assert text == text.strip()
    assert "\n\n" not in text
    assert "<think>" not in text
    assert "<note>" not in text


@seeded
@given(prose, st.sampled_from(WHOLE), prose)
def test_a_formula_survives_between_marked_up_words(before, formula, after):
    assert clean(f"**{before}** {formula} **{after}**", "OWL") == f"{before} {formula} {after}"


@seeded
@given(prose, st.lists(st.sampled_from(["“{}”", "OWL：{}", "<think>嗯</think>{}", "{}\n\n"]), max_size=4))
def test_wrappers_come_off_in_any_order(words, wrappers):
    raw = words
    for wrapper in wrappers:
        raw = wrapper.format(raw)
    assert clean(raw, "OWL") == words
