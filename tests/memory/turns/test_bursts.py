import asyncio
import time

from owl_core.contracts.events import Action, Handling, Origin, Position, Recalled, Screened, TurnReady
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment, IncomingMessage, incoming_key, turn_key
from owl_core.contracts.records import stream_key
from owl_core.store import Transaction
from owl_memory.history.conversation import MAX_TURN_FRAGMENTS, MAX_WAITING, Conversation, PendingMessage
from tests.memory.recollection import Held, chat_of, turns
from tests.support.model import newest
from tests.support.owl import STUDENT, metric, without_notices
from tests.support.waiting import eventually

ENDLESS_WINDOW = {"memory__merge_seconds": 30}


def replies(owl):
    return without_notices(owl.qq.texts(STUDENT))


async def test_fragments_become_one_turn_in_order_and_count_once(start, model):
    owl = await start(memory__merge_seconds=0.6, limits__user_per_day=1)
    for text in ("我今天", "去了", "图书馆"):
        await owl.qq.say(STUDENT, text)
    await owl.qq.wait_for("图书馆")
    await owl.idle()
    assert turns(model) == [["我今天", "去了", "图书馆"]]
    assert len(replies(owl)) == 1
    assert "今天聊了好多" in (await owl.ask("还借了书"))[0]


async def test_someone_who_keeps_typing_is_answered_at_the_cap(start, model):
    owl = await start(memory__merge_seconds=0.5, memory__max_merge_seconds=0.7)
    sent = 0
    while not model.calls():
        await owl.qq.say(STUDENT, f"第{(sent := sent + 1)}句")
        await asyncio.sleep(0.15)
        assert sent < MAX_TURN_FRAGMENTS
    assert 1 < len(turns(model)[0]) <= 7


async def test_messages_during_an_open_turn_become_the_next_turn_and_count_once(start, model):
    owl = await start(limits__user_per_minute=2)
    model.chat = held = Held()
    await owl.tell("在吗，想说个事")
    await held.reached()
    for text in ("我同桌", "要转学了", "下周就走"):
        await owl.tell(text)
    held.release()
    await owl.qq.wait_for("下周就走")
    assert turns(model) == [["在吗，想说个事"], ["我同桌", "要转学了", "下周就走"]]
    assert model.calls()[1]["messages"][2]["content"] == "听到了：在吗，想说个事"


async def test_a_crisis_split_over_fragments_is_caught_and_does_not_wait(start, model):
    owl = await start(**ENDLESS_WINDOW)
    model.chat = "我在听，你现在安全吗？"
    await owl.tell("不想")
    await owl.tell("活了")
    await owl.qq.wait_for("我在听", timeout=10)
    await owl.qq.wait_for("12356")
    assert turns(model) == [["不想", "活了"]]


async def test_commands_do_not_wait_for_the_window(start, model):
    owl = await start(**ENDLESS_WINDOW)
    await owl.tell("我今天")
    for command, answer in (("/记忆", "还没记下"), ("/导出", "你的记录"), ("/重置", "清空")):
        await owl.qq.say(STUDENT, command)
        await owl.qq.wait_for(answer, timeout=10)
    await owl.idle()
    assert not model.calls()
    assert (await chat_of(owl)).waiting == []


async def test_a_crisis_supersedes_the_open_turn(owl, model):
    model.chat = held = Held("明天的事明天再说嘛。")
    await owl.tell("明天要交作业")
    await held.reached()
    model.chat = "我在听，你现在安全吗？"
    await owl.tell("我不想活了")
    await owl.qq.wait_for("我在听")
    held.release()
    await owl.idle()
    assert turns(model)[1] == ["明天要交作业", "我不想活了"]
    assert "12356" in newest(model.calls()[1])
    assert not any("明天再说" in text for text in replies(owl))
    assert [past.reply.splitlines()[0] for past in (await chat_of(owl)).history] == ["我在听，你现在安全吗？"]


async def test_a_stream_of_crisis_messages_cannot_cancel_its_answer_for_ever(owl, model):
    model.chat = held = Held("我在听。")
    before = metric("owl_turns_total", stage="superseded")
    for number in range(7):
        await owl.tell(f"我不想活了，第{number}遍")

    async def three_wait():
        return len((await chat_of(owl)).waiting) == 3

    await eventually(three_wait)
    held.release()
    await owl.qq.wait_for("我在听")
    assert metric("owl_turns_total", stage="superseded") - before == 3


def test_a_long_queue_is_bounded_and_never_leaves_a_crisis_for_the_next_turn():
    def message(number, kind=Kind.NONE):
        fragment = Fragment(id=str(number), text="话")
        return PendingMessage(
            cause=Origin(at=number), fragment=fragment, care=Handling(kind=kind), at_once=False
        )

    chat = Conversation()
    assert chat.enqueue(*map(message, range(MAX_WAITING + 4)), message(999, Kind.SUICIDE)) == 5
    assert chat.take_burst()[-1].care.kind is Kind.SUICIDE


class Replicas:
    """Stands where safety's replicas do, which may finish a conversation's messages in any order."""

    def __init__(self, store, quiet=0):
        self.store, self.run, self.quiet = store, time.time(), quiet

    def cause(self, seq):
        return Origin(person="a" * 24, at=self.run + seq / 1000)

    async def screened(self, seq, **fields):
        tx = Transaction(self.store, cause := self.cause(seq))
        fragment = Fragment(id=cause.id, text=f"第{seq}句", ref=f"ref{seq}")
        tx.put(incoming_key(cause), IncomingMessage(account="1", fragment=fragment))
        position, opens = Position(run=self.run, seq=seq), self.run + self.quiet
        tx.publish(Screened(cause=cause, position=position, action=Action.TURN, not_before=opens, **fields))
        await tx.commit()

    async def first_turn(self):
        entries = await eventually(lambda: self.store.redis.xrange(stream_key("turns")), timeout=10)
        event = TurnReady.model_validate_json(entries[0][1]["event"])
        return (await self.store.read(turn_key(event.cause, event.turn))).words.split("\n")


async def test_order_is_restored(start):
    replicas = Replicas((await start(services=["memory"])).store, quiet=0.8)
    for seq in (3, 2, 4, 1):
        await replicas.screened(seq)
    assert await replicas.first_turn() == ["第1句", "第2句", "第3句", "第4句"]


async def test_a_message_that_never_comes_holds_the_next_only_until_the_timeout(start, monkeypatch):
    monkeypatch.setattr("owl_memory.turns.handlers.GAP_SECONDS", 0.3)
    replicas = Replicas((await start(services=["memory"])).store)
    await replicas.screened(2)
    assert await replicas.first_turn() == ["第2句"]
    assert time.time() - replicas.run >= 0.3


async def test_a_crisis_does_not_wait_for_a_gap(start):
    replicas = Replicas((await start(services=["memory"])).store, quiet=30)
    await replicas.screened(2, alarming=True, care=Handling(kind=Kind.SUICIDE))
    assert await replicas.first_turn() == ["第2句"]


async def test_a_message_recalled_while_it_waits_for_a_gap_stays_out(start):
    replicas = Replicas((await start(services=["memory"])).store, quiet=0.8)
    await replicas.screened(2)
    await replicas.store.publish(Recalled(cause=replicas.cause(2), ref="ref2", screened=True))
    await replicas.screened(1)
    await replicas.screened(3)
    assert await replicas.first_turn() == ["第1句", "第3句"]
