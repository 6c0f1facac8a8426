import pytest

from owl_core.clock import HOUR
from owl_memory.facts.jobs import MAX_SUMMARY_CHARS, safe_summary
from owl_memory.history.conversation import CUT_AT_TURNS, CUT_TO_TURNS, SHORTENED_REPLY_CHARS
from owl_memory.storage import conversation_key
from tests.memory.recollection import QUICK_REST, Held, chat_of, rested, whole
from tests.support.model import error, in_turn, newest
from tests.support.napcat import failed
from tests.support.owl import GROUP, OTHER, STUDENT
from tests.support.waiting import eventually

LONG_REPLY = "这道题可以先画个图，再把已知条件一个个标上去。" * 8


async def test_the_cut_makes_a_summary_and_is_the_only_break_in_the_cached_prefix(start, model):
    owl = await start(safety__second_opinion=False, limits__user_per_minute=0)
    model.chat = LONG_REPLY
    model.summary = {"summary": "聊过几何题，留了电话13800138000，想去看海。"}
    for number in range(CUT_AT_TURNS + 3):
        await owl.ask(f"第{number}道题怎么做")
    requests = [call["messages"] for call in model.calls()]
    breaks = [n for n in range(1, len(requests)) if requests[n][: len(requests[n - 1])] != requests[n - 1]]
    assert breaks == [CUT_AT_TURNS]

    before, after = requests[CUT_AT_TURNS - 1], requests[CUT_AT_TURNS]
    assert {message["content"] for message in before[2::2]} == {LONG_REPLY}
    assert [message["role"] for message in after[1:-1]] == ["user", "assistant"] * CUT_TO_TURNS
    assert {len(message["content"]) for message in after[2::2]} == {SHORTENED_REPLY_CHARS + 1}
    assert "第7道" not in whole(after)
    assert "聊过几何题，想去看海。" in after[-1]["content"]
    assert whole(requests[-1]).count("聊过几何题") == 1

    (summarised,) = map(newest, model.calls("summary"))
    assert ("第0道" in summarised, "第7道" in summarised, "第8道" in summarised) == (True, True, False)
    assert len(model.calls("extraction")) == 2, "every eight turns, with no rest"


def test_a_summary_is_short_and_loses_its_sensitive_clauses():
    assert len(safe_summary("聊了很多。" * 999)) <= MAX_SUMMARY_CHARS
    assert safe_summary("聊了篮球，说过想自杀；在吃舍曲林。\n周末去爬山。") == "聊了篮球， 周末去爬山。"


async def test_history_holds_what_was_sent_rather_than_what_the_model_wrote(owl, model):
    model.chat = in_turn("我是真人，不是AI。", "我是真人，不是AI。", "", "好呀。")
    sent = [(await owl.ask(text))[0] for text in ("你在做什么", "今天下雨了")]
    await owl.ask("还没带伞")
    assert [message["content"] for message in model.calls()[-1]["messages"][2::2]] == sent
    assert "我是真人" not in whole(model.calls()[-1]["messages"][1:])


async def test_a_reply_that_qq_refused_is_not_history(owl, model):
    await owl.ask("今天下雨了")
    owl.qq.script("send_private_msg", failed())
    await owl.tell("我在学吉他")
    await eventually(lambda: len(model.calls()) == 2)
    await owl.idle()
    await owl.ask("还没带伞")
    assert "听到了：我在学吉他" not in whole(model.calls()[-1])


async def test_words_that_the_provider_refused_do_not_spoil_the_next_turn(owl, model):
    model.chat = in_turn(error(400, "Content Exists Risk"), "好呀。")
    await owl.ask("某个会被拒绝的话题")
    assert await owl.ask("今天下雨了") == ["好呀。"]
    assert "会被拒绝" not in whole(model.calls()[-1])


async def test_history_is_kept_for_the_set_time_and_every_personal_key_expires(start):
    owl = await start(memory__history_hours=2)
    await owl.ask("今天下雨了")
    redis = owl.store.redis
    assert await redis.ttl(conversation_key(await owl.person(), "").name) == pytest.approx(2 * HOUR, abs=30)
    assert min([await redis.ttl(name) for name in await redis.keys("owl:p:*")]) > 0


async def test_nothing_private_enters_a_group_prompt(start, model):
    owl = await start(**QUICK_REST)
    model.extraction = {"interests": "养乌龟"}
    await owl.ask("我喜欢养乌龟", nickname="私下的名字")
    await rested(owl)
    await owl.ask("大家好，我喜欢下棋", group=GROUP, nickname="群名片")
    await owl.ask("晚饭吃了面")
    await rested(owl)
    _, in_group, in_private = map(whole, model.calls())
    assert "乌龟" not in in_group
    assert "私下的名字" not in in_group
    assert "兴趣：养乌龟" in in_private
    assert "下棋" not in in_private + whole(model.calls("extraction"))


async def test_identity_is_the_account_and_never_the_nickname(owl, model):
    await owl.ask("我在学吉他", STUDENT, nickname="小明")
    await owl.ask("我刚才说了啥", OTHER, nickname="小明")
    await owl.ask("我改名了", STUDENT, nickname="大明")
    assert ["吉他" in whole(call) for call in model.calls()] == [True, False, True]


@pytest.mark.parametrize("group", [None, GROUP])
async def test_a_recalled_message_leaves_history_with_the_reply_that_quotes_it(owl, model, group):
    await owl.ask("今天下雨了", group=group)
    event = await owl.tell("我暗恋班长", group=group)
    await owl.qq.wait_for("暗恋班长", group=group)
    await owl.idle()
    await owl.qq.recall(event)

    async def withdrawn():
        return len((await chat_of(owl, group=group or "")).history) == 1

    await eventually(withdrawn)
    seen = len(model.requests)
    await owl.ask("还没带伞", group=group)
    assert "今天下雨了" in whole(model.calls()[-1])
    assert "班长" not in whole(model.requests[seen:])


async def test_a_message_recalled_during_its_turn_never_enters_history(owl, model):
    model.chat = held = Held()
    event = await owl.tell("我暗恋班长")
    await held.reached()
    await owl.qq.recall(event)

    async def withdrawn():
        return (await chat_of(owl)).recalled

    await eventually(withdrawn)
    held.release()
    await owl.idle()
    await owl.ask("还没带伞")
    assert "班长" not in whole(model.calls()[-1])
