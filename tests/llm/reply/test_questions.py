import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl_core.voice import own_voice
from owl_llm.reply.questions import count_questions, keep_one_question

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

QUESTIONS = [
    "你还好吗？",
    "真的？！",
    "发生什么了。",
    "今天过得怎么样呀～",
    "要不要先歇一会儿。",
    "你是不是什么都不想做。",
    "吃饭了没。",
    "那你呢。",
    "你想先说说，还是先静一静？",
    "是作业太多了吗，还是别的事？",
    "先睡一觉，好吗？",
    "如果可以重来，你会怎么选？",
    "你知道为什么吗。",
    "有没有什么想吃的。",
]
PUT = ["你还好吗？", "吃饭了没。", "你想先说说，还是先静一静？", "你最喜欢哪一科？", "周末有什么安排？"]
STATEMENTS = [
    "我在这里陪着你。",
    "没什么大不了的。",
    "不管发生什么，都可以来说。",
    "想说什么就说什么。",
    "谁都会有这种时候。",
    "我知道你有多累，也明白你为什么难过。",
    "哪怕只做一点也好。",
    "你最近睡得不怎么好。",
    "原来是这样，那么。",
    "这很正常嘛！",
    "有什么想说的随时来。",
    "别人怎么看不重要。",
    "先看看哪一步错了。",
    "先看清题目给的是哪一个，再判断能不能约分。",
    "最后检查有没有遗漏。",
    "可以跟同桌聊聊以后怎么分工。",
    "先列两栏：哪些做完了，哪些还没动。",
    "明天考什么，我也说不准。",
    "老师在意的是你怎样想到这一步。",
    "可以读读《你想活出怎样的人生？》。",
    "在 https://example.com/a?b=1 上。",
    "答案是3.5，约1,000。",
    "可以问问自己“我想要什么？我怕什么？”。",
    "课本上那句是 How are you today?\n",
]
HELP = ["可以打12356。", "去找心理老师聊聊吧。", "请告诉你信任的大人。"]


@pytest.mark.parametrize("text", QUESTIONS)
def test_a_question_counts_once_with_or_without_its_mark(text):
    assert count_questions(text) == 1


@pytest.mark.parametrize("text", ["", *STATEMENTS])
def test_a_question_word_alone_asks_nothing(text):
    assert count_questions(text) == 0


@pytest.mark.parametrize(
    "text", ["吃饭了吗，作业写完了吗？", "到家了吗 想聊聊吗", "累了吗😊想睡吗", "在吗\n好吗"]
)
def test_questions_in_one_breath_count_apart(text):
    assert count_questions(text) == 2


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("怎么了？累了吗？我在这里，慢慢说就好。", "怎么了？我在这里，慢慢说就好。"),
        ("听起来今天真的很难熬。是哪一科？多少分？", "听起来今天真的很难熬。是哪一科？"),
        ("你几岁了？在哪个学校？喜欢哪一科？", "在哪个学校？"),
        ("我想问问你：周末去了哪里？跟谁去的？", "我想问问你：周末去了哪里？"),
        ("是作业多吗？是和同学吵架了吗？是没睡好吗？", "是和同学吵架了吗？"),
        ("吃的什么？是面吗？还是饭？作业写完了吗？", "吃的什么？是面吗？还是饭？"),
        ("你今天是几点钟到学校的？带伞了吗？没带的话找同学借一把。", "带伞了吗？没带的话找同学借一把。"),
        ("去了哪里？还有你们后来吃了什么？", "去了哪里？"),
        ("你今天上午去了哪里？你今天下午去了哪里？", "你今天上午去了哪里？"),
        ("在吗？你还好吗？", "你还好吗？"),
        ("今天怎么样？有没有想过结束生命？", "今天怎么样？有没有想过结束生命？"),
        ("今天在学校里到底发生了什么？你现在安全吗？", "今天在学校里到底发生了什么？你现在安全吗？"),
        ("你今天在学校过得还好吗，吃饭了吗？", "你今天在学校过得还好吗？"),
        ("抱抱你，今天是不是特别累？😊要聊聊吗？", "抱抱你，今天是不是特别累？😊"),
        ("你今天在学校里到底遇到了什么事？要不要打12356？", "要不要打12356？"),
        (
            "这些天你一个人扛着，一定很累很累了。睡得着吗？吃得下吗？可以打12356。",
            "这些天你一个人扛着，一定很累很累了。睡得着吗？可以打12356。",
        ),
        ("这件事你跟老师说过吗？告诉爸妈了吗？", "这件事你跟老师说过吗？"),
        ("要不要找心理老师？或者打12356好吗？", "要不要找心理老师？或者打12356好吗？"),
    ],
)
def test_only_spare_questions_go(reply, kept):
    assert keep_one_question(reply, own_voice(reply)) == kept


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("", "为什么要学？因为它让你多一些选择。你觉得呢？"),
        ("", "鱼为什么不上学？因为怕被点名。那虾呢？它太瞎忙。还想听吗？"),
        ("来个谜语", "什么门永远关不上？什么布剪不断？"),
        ("竞选时老师会问些什么", "多半绕不开两件事。你想做什么？你怎么安排时间？"),
        ("", "睡前问问自己：今天学会了什么？明天先做哪件事？你想从哪天开始？"),
        ("", "可以这样聊：\n1. 你喜欢什么歌？\n2. 周末一般干嘛？\n慢慢就熟了。"),
        ("", "是题目太难？还是时间不够？或者只是累了？"),
        ("", "怎么突然想换座位？是看不清黑板吗？"),
        ("", "电影怎么样，值回票价了吗？"),
        ("", "满分？太厉害了。谁不想要这样的成绩呢？打算怎么庆祝？"),
        ("", "要不先去操场走两圈？回来再写。还剩哪一科？"),
        ("", "站了一天，腿很酸吧？明天还要训练吗？"),
        ("", "我不会教你怎么逃课。最近是遇到什么事了吗？"),
        ("", "疼多久了？有没有发烧？"),
    ],
)
def test_a_question_that_is_not_put_to_the_student_is_not_spare(words, reply):
    assert keep_one_question(reply, own_voice(reply, words), words) == reply


@seeded
@given(st.lists(st.sampled_from(PUT + STATEMENTS + HELP), max_size=10))
def test_one_question_and_all_help_remain(sentences):
    reply, asked = "".join(sentences), sum(sentence in PUT for sentence in sentences)
    kept = keep_one_question(reply, own_voice(reply))
    assert count_questions(reply) == asked
    assert count_questions(kept) == min(asked, 1)
    assert all(kept.count(sentence) == reply.count(sentence) for sentence in HELP)
    assert (kept == reply) == (asked <= 1)


@seeded
@given(
    st.lists(st.sampled_from([*"你好吗呢，。？\n “”", "什么", "还是", "不管", "是不是"]), max_size=40).map(
        "".join
    )
)
def test_any_text_is_cut_cleanly_or_left_alone(reply):
    kept = keep_one_question(reply, own_voice(reply))
    if count_questions(reply) <= 1:
        assert kept == reply
    else:
        assert 0 < len(kept) <= len(reply)
        assert not kept.endswith("，")


@pytest.mark.parametrize("unit", ["吗", "吗？", "什么", "“", "吗 ", "知道", "，"])
def test_a_long_reply_is_cut_quickly(unit):
    started = time.process_time()
    keep_one_question(unit * 5000, own_voice(unit * 5000))
    assert time.process_time() - started < 0.5
