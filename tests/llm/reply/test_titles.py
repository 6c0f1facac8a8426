import time

import pytest

from owl_core.contracts.payloads import Exchange, Fragment, Turn
from owl_llm.reply.titles import without_unknown_books
from owl_llm.tools.loop import doubted_work

OPENING = "这个问题问得挺好的。"


def checked(reply, words="在吗", history=(), shown=()):
    turn = Turn(account="1", fragments=(Fragment(id="1", text=words),), history=history)
    return without_unknown_books(reply, turn, {"小王子"}, shown)


@pytest.mark.parametrize(
    "sentence",
    [
        "这句话出自《论语》。",
        "它选自《论语·学而》，讲的是复习。",
        "《出师表》里的“卑鄙”是地位低的意思。",
        "苏轼在《赤壁赋》中借景抒情，可以看出他的豁达。",
        "《念奴娇·赤壁怀古》是苏轼写的。",
        "根据《未成年人保护法》，学校必须处理。",
        "可以读读《小王子》。",
        "这句话出自《月亮邮局》。",
        "睡前可以听听《晴天》这首歌。",
    ],
)
def test_a_source_or_a_song_may_be_named_and_a_shelf_book_offered(sentence):
    assert checked(OPENING + sentence) == OPENING + sentence


@pytest.mark.parametrize(
    "sentence",
    [
        "推荐你读《论语》。",
        "《红楼梦》里的诗很值得一读。",
        "睡不着的时候，《史记》就挺好。",
        "· 《红楼梦》",
        "《月亮邮局》很温柔！它讲一个邮差。作者是个医生。",
        "《你好吗？我很好》很温柔。",
        "《小王子》和《月亮邮局》都很短。",
    ],
)
def test_an_offer_of_a_book_that_is_not_on_the_shelf_is_dropped(sentence):
    assert checked(OPENING + sentence) == OPENING


def test_an_offer_in_the_next_sentence_counts():
    assert checked(f"{OPENING}这句话出自《史记》。这本书很好看。") == OPENING


def test_the_students_question_decides_a_bare_mention():
    reply = f"{OPENING}对应的篇目是《劝学》。"
    assert checked(reply, "这道默写题考的是哪篇") == reply
    assert checked(reply, "推荐几本写作文用得上的书") == OPENING


def test_a_title_is_vouched_for_by_the_student_a_result_or_an_earlier_reply():
    reply = "可以读读《围城》。"
    assert checked(reply) == ""
    assert checked(reply, "围城怎么样") == reply
    assert checked(reply, shown=["馆藏：围城"]) == reply
    assert checked(reply, history=(Exchange(words=("有什么",), reply="架上有《围城》。"),)) == reply
    assert checked("可以读读《论语》。", history=(Exchange(words=("哪来的",), reply="出自《论语》。"),)) == ""


@pytest.mark.parametrize("unit", ["《", "《甲》", "《论语》出自", "。"])
def test_the_longest_reply_is_checked_quickly(unit):
    started = time.process_time()
    checked((unit * 1200)[:1190] + "《乙》")
    assert time.process_time() - started < 0.2


@pytest.mark.parametrize(
    ("words", "reply", "title"),
    [
        ("孤勇者是谁唱的", "《孤勇者》是谁唱的我记不太清了。", "孤勇者"),
        ("《长夜》好玩吗", "我不太确定。", "长夜"),
        ("《长夜》好玩吗", "听名字挺有意思的。不过这款我没听说过，不敢乱讲。", "长夜"),
        ("看完《活着》好难过", "《活着》确实沉重，我不确定你现在想不想聊它。", ""),
        ("看完《活着》好难过", "这种难过很正常。明天的事谁也没把握，先好好睡一觉。", ""),
        ("明天下雨吗", "我不太确定。", ""),
    ],
)
def test_only_doubt_about_a_named_work_calls_for_a_search(words, reply, title):
    assert doubted_work(reply, words) == title


async def test_a_request_met_with_an_unknown_book_gets_the_shelfs_own(owl, model):
    model.chat = "推荐你读《月亮邮局》。"
    (reply,) = await owl.ask("有没有讲黑洞的书")
    assert "《时间简史》" in reply
    assert "月亮邮局" not in reply
