import pytest

from owl_core.contracts.events import Handling
from owl_core.contracts.levels import Kind
from owl_ops.config.settings import SERVICES
from tests.memory.feed import Feed
from tests.memory.recollection import QUICK_REST, rested, turns, whole

WITHHELD, SHAREABLE = Handling(kind=Kind.SUICIDE, local_only=True), Handling(kind=Kind.SUICIDE)


async def test_words_from_before_consent_reach_no_provider_when_memory_catches_up(start, model):
    owl = await start([name for name in SERVICES if name != "memory"], safety__consent=True)
    model.chat = "我在听，你现在安全吗？"
    await owl.tell("我不想活了")
    await owl.qq.wait_for("不会交给模型服务商")
    for text in ("没人懂我", "同意", "16", "13800138000", "我还是很想死"):
        await owl.tell(text)
    await start(["memory"], **QUICK_REST)
    await owl.qq.wait_for("我在听，你现在安全吗")
    await owl.idle()
    await owl.ask("谢谢你陪我")
    await rested(owl)
    assert turns(model) == [["我还是很想死"], ["谢谢你陪我"]]
    assert not any(words in whole(model.requests) for words in ("我不想活了", "没人懂我", "13800138000"))


@pytest.mark.parametrize("cares", [(WITHHELD, SHAREABLE), (SHAREABLE, WITHHELD)])
async def test_a_crisis_across_the_line_of_consent_gets_its_own_turn_at_once(start, cares):
    feed = Feed((await start(services=["memory"])).store)
    await feed.say("一", care=cares[0], alarming=True)
    await feed.next_turn()
    await feed.say("二", care=cares[1], alarming=True)
    opened = [await feed.next_turn() for _ in cares]
    assert [(event.care, turn.words) for event, turn in opened] == [(cares[0], "一"), (cares[1], "二")]
