import asyncio
import time

import pytest

from owl_core.contracts.events import MessageKind, Origin, Outcome, Priority, Route, Stream, new_id
from owl_core.contracts.payloads import LASTING, outgoing_key
from owl_core.contracts.records import stream_key
from owl_core.store import Transaction
from owl_gateway.channels.onebot import sender
from owl_gateway.text import MAX_SEND_CHARS, lines
from tests.support.napcat import LOST, NO_ANSWER, TEMPORARY_CHAT_GROUP, TIMED_OUT, failed, text
from tests.support.waiting import eventually

HOTLINE = MessageKind.HOTLINE


async def outcomes(rig, stream=Stream.TO_MEMORY, at_least=1):
    return [(event.receipt, event.outcome) for event in await rig.events(stream, at_least)]


async def test_a_reply_is_sent_confirmed_and_deleted(rig, qq):
    cause = await rig.cause_of(qq, 111)
    letter = await rig.post(cause, 111, "我在", receipt="turn", answers=(cause.id,))
    assert await outcomes(rig) == [("turn", Outcome.SENT)]
    assert qq.texts(user=111) == ["我在"]
    assert await rig.store.read(outgoing_key(cause, letter.letter)) is None
    assert await rig.store.redis.keys("owl:gateway:[au]*") == []


async def test_cq_codes_stay_text_and_a_group_letter_mentions_its_person(rig, qq):
    words = "[CQ:at,qq=all][CQ:image,file=a.png] &#91;"
    await rig.post(await rig.cause_of(qq, 111, 555), 111, words)
    sent = await qq.wait_for(words, group=555)
    assert sent.params["message"] == [{"type": "at", "data": {"qq": "111"}}, text(f" {words}")]


async def test_a_reply_in_a_temporary_chat_never_names_the_group(rig):
    qq = await rig.connect(groups=[555])
    await qq.say(111, "在吗", sub_type="group", group_id=TEMPORARY_CHAT_GROUP)
    (received,) = await rig.events(at_least=1)
    await rig.post(received.cause, 111, "我在")
    assert (await qq.wait_for("我在")).params == {"user_id": 111, "message": [text("我在")]}


@pytest.mark.parametrize(
    ("route", "result", "private", "public", "outcome"),
    [
        (Route.PRIVATE, None, 1, 0, Outcome.SENT),
        (Route.PRIVATE, failed(), 0, 0, Outcome.FAILED),
        (Route.PRIVATE_ELSE_CHAT, None, 1, 0, Outcome.SENT),
        (Route.PRIVATE_ELSE_CHAT, failed(), 0, 1, Outcome.SENT),
        (Route.PRIVATE_ELSE_CHAT, LOST, 0, 1, Outcome.SENT),
    ],
)
async def test_the_group_gets_a_fixed_line_only_when_a_private_hotline_has_not_arrived(
    rig, qq, route, result, private, public, outcome
):
    qq.script("send_private_msg", always=result)
    await rig.post(await rig.cause_of(qq, 111, 555), 111, "12356", HOTLINE, route=route, receipt="h")
    assert await outcomes(rig, Stream.TO_SAFETY) == [("h", outcome)]
    assert (len(qq.texts(user=111)), qq.texts(group=555)) == (private, [lines("unreachable")] * public)


@pytest.mark.parametrize("doubt", ["timeout", "no answer", "socket drops"])
async def test_a_chat_letter_in_doubt_is_counted_and_not_repeated(rig, qq, doubt, monkeypatch):
    if doubt == "no answer":
        monkeypatch.setattr(sender, "SEND_SECONDS", 0.05)
    unknown = rig.counter("sends", kind="reply", outcome="unknown")
    qq.script("send_private_msg", TIMED_OUT if doubt == "timeout" else NO_ANSWER)
    await rig.post(await rig.cause_of(qq, 111), 111, "我在", receipt="turn")
    await qq.wait_for("我在")
    if doubt == "socket drops":
        await qq.drop()
    assert await outcomes(rig) == [("turn", Outcome.UNKNOWN)]
    assert await eventually(unknown) == 1
    assert qq.texts() == ["我在"]


async def test_after_dying_mid_send_the_hotline_is_repeated_and_the_reply_is_not(rig, qq):
    qq.script("send_private_msg", NO_ANSWER, NO_ANSWER)
    cause = await rig.cause_of(qq, 111)
    await rig.post(cause, 111, "我在", receipt="turn")
    await rig.post(cause, 111, "12356", HOTLINE, receipt="h")
    await eventually(lambda: len(qq.sent) == 2)
    await rig.stop()
    await rig.start()
    assert await outcomes(rig) == [("turn", Outcome.UNKNOWN)]
    assert await outcomes(rig, Stream.TO_SAFETY) == [("h", Outcome.SENT)]
    assert sorted(qq.texts()) == ["12356", "12356", "我在"]


async def test_letters_wait_for_qq_in_order_and_do_not_hold_up_a_stop(rig, qq):
    cause = await rig.cause_of(qq, 111)
    await qq.unplug()
    await eventually(lambda: not rig.online())
    for words in "一二三":
        letter = await rig.post(cause, 111, words)
    await rig.taken(letter, 3)
    started = time.monotonic()
    await rig.stop(drain_seconds=60)
    assert time.monotonic() - started < 30
    await rig.start()
    await qq.plug()
    await rig.settled(letter)
    assert qq.texts(user=111) == ["一\n\n二\n\n三"]


async def test_an_erasure_during_the_wait_drops_all_but_a_lasting_hotline(rig, qq):
    cause = await rig.cause_of(qq, 111)
    await qq.unplug()
    await eventually(lambda: not rig.online())
    reply = await rig.post(cause, 111, "你说的秘密", receipt="turn")
    await rig.post(cause, 111, "会被删掉的急件", HOTLINE)
    hotline = await rig.post(cause, 111, "12356", HOTLINE, letter=LASTING + new_id(), receipt="h")
    await rig.taken(reply)
    await rig.taken(hotline, 2)
    await rig.erase(cause.model_copy(update={"at": time.time()}))
    await qq.plug()
    await rig.settled(reply)
    await rig.settled(hotline)
    assert qq.texts() == ["12356"]
    assert await outcomes(rig, Stream.TO_SAFETY) == [("h", Outcome.SENT)]


@pytest.mark.parametrize("reply_first", [False, True])
async def test_a_held_hotline_follows_the_reply(rig, qq, reply_first):
    cause = await rig.cause_of(qq, 111)
    if reply_first:
        await rig.settled(await rig.post(cause, 111, "我在", answers=(cause.id,)))
    hotline = await rig.post(cause, 111, "12356", HOTLINE, due=time.time() + 600)
    if not reply_first:
        await rig.taken(hotline)
        await rig.post(cause, 111, "我在", answers=(cause.id,))
    await rig.settled(hotline)
    assert qq.texts() == ["我在", "12356"]


async def test_hundreds_of_held_hotlines_delay_neither_a_due_one_nor_a_page(rig, qq):
    cause = await rig.cause_of(qq, 111)
    tx = Transaction(rig.store, cause)
    for _ in range(300):
        rig.plan(tx, 111, "还没到时间", HOTLINE, due=time.time() + 600)
    await tx.commit()
    due = time.time() + 0.2
    await rig.post(cause, 111, "12356", HOTLINE, due=due)
    await rig.post(Origin(), 999, "请看后台", MessageKind.PAGE)
    await qq.wait_for("请看后台", user=999)
    assert (await qq.wait_for("12356")).at >= due - 0.01
    assert len(qq.sent) == 2


async def test_sends_are_paced_and_a_hotline_jumps_the_queue(rig):
    qq = await rig.connect(send_gap_seconds=0.05)
    await qq.unplug()
    await eventually(lambda: not rig.online())
    for user in range(1, 7):
        reply = await rig.post(Origin(person=f"p{user}"), user, "我在")
    await rig.taken(reply, 6)
    await rig.taken(await rig.post(Origin(person="p9"), 9, "12356", HOTLINE))
    started = time.time()
    await qq.plug()
    await rig.settled(reply)
    assert [sent.user for sent in qq.sent].index(9) <= 1
    assert all(sent.at - started >= 0.049 * place for place, sent in enumerate(qq.sent))


async def test_sends_go_by_priority_hotlines_and_pages_take_turns_and_a_stale_line_is_dropped(rig):
    qq = await rig.connect()
    await qq.offline()
    await eventually(lambda: not rig.online())
    page, soon = MessageKind.PAGE, time.time() + 0.2
    posted = {
        "dropped": (MessageKind.FIXED, Priority.SPARE),
        "busy": (MessageKind.FIXED, Priority.SPARE),
        "ordinary": (MessageKind.REPLY, Priority.ORDINARY),
        "in an episode": (MessageKind.REPLY, Priority.EPISODE),
        "other hotline": (HOTLINE, Priority.EPISODE),
        "hotline 1": (HOTLINE, Priority.LIFE),
        "hotline 2": (HOTLINE, Priority.LIFE),
        "page 1": (page, Priority.LIFE),
        "page 2": (page, Priority.LIFE),
        "imminent": (HOTLINE, Priority.IMMINENT),
    }
    for user, (words, (kind, priority)) in enumerate(posted.items(), 1):
        expires = soon if words == "dropped" else 0
        await rig.post(Origin(person=f"p{user}"), user, words, kind, priority=priority, expires=expires)
    await asyncio.sleep(0.6)
    await qq.online()
    await qq.wait_for("busy")
    assert qq.texts() == [
        *("imminent", "page 1", "hotline 1", "page 2", "hotline 2"),
        *("other hotline", "in an episode", "ordinary", "busy"),
    ]


async def test_long_text_is_split_at_sentence_ends_and_nothing_is_lost(rig, qq):
    words = "".join(f"这是第{number}句话。" for number in range(500))
    await rig.settled(await rig.post(await rig.cause_of(qq, 111), 111, words))
    assert "".join(qq.texts()) == words
    assert all(len(part) <= MAX_SEND_CHARS and part.endswith("。") for part in qq.texts())


async def test_a_letter_that_arrived_in_part_does_not_fall_back_to_the_group(rig, qq):
    qq.friends.add(111)
    qq.script("send_private_msg", None, always=failed())
    cause = await rig.cause_of(qq, 111, 555)
    await rig.post(cause, 111, "长" * 2000, route=Route.PRIVATE_ELSE_CHAT, receipt="turn")
    assert await outcomes(rig) == [("turn", Outcome.UNKNOWN)]
    assert qq.texts(group=555) == []


async def test_a_reply_that_lost_a_part_says_so(rig, qq):
    qq.script("send_private_msg", None, failed())
    await rig.settled(await rig.post(await rig.cause_of(qq, 111), 111, "一句话。" * 500))
    assert qq.texts() == ["一句话。" * (MAX_SEND_CHARS // 4), lines("cut")]


async def test_silence_and_a_poison_entry_send_nothing_and_block_nothing(rig, qq):
    cause = await rig.cause_of(qq, 111)
    silence = await rig.post(cause, 111, "", MessageKind.SILENCE, answers=(cause.id,))
    await rig.store.redis.xadd(stream_key(silence.stream), {"type": "Outbound", "event": "{"})
    await rig.settled(await rig.post(cause, 111, "我在"))
    assert qq.texts() == ["我在"]
