import asyncio

import pytest

from owl_core.contracts.events import Origin, Recalled, Stream
from owl_core.contracts.payloads import Aside, incoming_key, unscreened_key
from owl_core.store.identity import Identities
from owl_gateway.channels.onebot import lookups, receiver
from owl_gateway.pipeline import intake
from owl_gateway.storage import numbering_key, reference
from tests.support.napcat import BOT, NO_ANSWER, failed, mention, quote, segment, text
from tests.support.waiting import eventually

PHOTO = segment("image", url="https://multimedia.nt.qq.com.cn/download?fileid=1", sub_type=0)


async def test_a_message_is_stored_numbered_and_left_for_safety(rig, qq):
    await qq.say(111, "今天好累", nickname="小林")
    await qq.say(111, "作业好多")
    first, second = await rig.events(at_least=2)
    said = (await rig.said(2))[0]
    assert (said.account, said.nickname, said.fragment.text) == ("111", "小林", "今天好累")
    assert said.fragment.id == first.cause.id
    assert (first.position.seq, second.position.seq, second.position.run) == (1, 2, first.position.run)
    assert first.cause.at < second.cause.at
    assert await rig.store.redis.zrange(unscreened_key("qq"), 0, -1) == [first.cause.id, second.cause.id]


async def test_only_personal_keys_hold_words_or_the_account_and_all_expire(rig, qq):
    await qq.say(987654321012, "独角兽", nickname="斑马")
    cause = (await rig.events(at_least=1))[0].cause
    redis = rig.store.redis
    assert {key for key in await redis.keys() if await redis.ttl(key) < 0 and ":stream:" not in key} == {
        "owl:salt"
    }
    await rig.erase(cause)
    left = [
        key + (await redis.get(key) if await redis.type(key) == "string" else "")
        for key in await redis.keys()
    ]
    stored = "".join(left) + str(await rig.events())
    assert [word for word in ("987654321012", "独角兽", "斑马") if word in stored] == []


@pytest.mark.parametrize("ending", ["erasure", "rest"])
async def test_numbering_restarts_in_a_later_run(rig, qq, ending):
    cause = await rig.cause_of(qq, 111)
    await (rig.erase(cause) if ending == "erasure" else rig.store.redis.delete(numbering_key(cause).name))
    await rig.cause_of(qq, 111)
    before, after = (event.position for event in await rig.events())
    assert after.seq == 1
    assert after.run > before.run


async def test_the_same_event_after_a_reconnect_or_an_erasure_is_taken_once(rig, qq):
    duplicates = rig.counter("messages", type="duplicate")
    event = await qq.say(111, "你好")
    await rig.erase((await rig.events(at_least=1))[0].cause)
    await qq.drop()
    await qq.push(event)
    await eventually(duplicates)
    assert len(await rig.events()) == 1


async def test_one_id_in_two_chats_is_two_messages(rig, qq):
    for user, group in ((111, None), (222, None), (111, 555)):
        await qq.say(user, "你好", group, message_id=-7)
    assert len({said.fragment.ref for said in await rig.said(3)}) == 3


@pytest.mark.parametrize(
    "message",
    [
        [text("看看"), mention(), PHOTO],
        [mention(), text(" 看看"), PHOTO],
        [text("看看"), PHOTO, segment("at", qq=BOT)],
        [segment("reply", id="1"), text("看看"), PHOTO, mention()],
        f"看看[CQ:at,qq={BOT},name=OWL][CQ:image,url={PHOTO['data']['url']}]",
    ],
)
async def test_a_group_message_is_addressed_wherever_the_at_sits(rig, qq, message):
    await qq.say(111, [], 555, message=message)
    (said,) = await rig.said(1)
    assert said.fragment.text == "看看[图片]"
    assert [picture.url for picture in said.fragment.pictures] == [PHOTO["data"]["url"]]
    assert (await rig.events())[0].cause.group == "555"


async def test_talk_that_is_not_for_her_is_neither_stored_nor_published(rig):
    qq = await rig.connect(groups=[555])
    unaddressed = rig.counter("messages", type="unaddressed")
    hers = qq.message(BOT, "我在", 555, at=False)
    chatter = await qq.say(111, "吃了吗", 555, at=False)
    await qq.say(111, [mention("all"), text("交作业")], 555, at=False)
    await qq.say(111, [quote(chatter), text("吃了")], 555, at=False)
    await qq.say(111, [quote(hers), mention(222), text("你看")], 555, at=False)
    await qq.say(111, f"[CQ:at,qq={BOT}]", 555, at=False)
    await qq.say(111, "在吗", 666)
    await qq.say(BOT, "自言自语")
    await qq.say(111, "在吗", post_type="message_sent")
    await qq.push({"post_type": "notice", "notice_type": "notify", "sub_type": "poke", "user_id": 111})
    await qq.recall(chatter)
    await qq.say(111, [quote(hers), text("谢谢")], 555, at=False)
    assert await rig.texts(1) == ["谢谢"]
    assert unaddressed() == 7
    assert len(await rig.store.redis.keys("owl:gateway:seen:*")) == 1


async def test_a_bare_at_and_an_empty_message_still_get_through(rig, qq):
    await qq.say(111, [], 555)
    await rig.events(at_least=1)
    await qq.say(111, [])
    assert await rig.texts(2) == ["[叫了你一声]", "[无法显示的消息]"]


async def test_text_is_made_storable_and_keeps_both_ends(rig, qq):
    await qq.say(111, "开\x00头\ud83d" + "啊" * 50_000 + "不想活了", nickname="\udc00名" * 100)
    (received,) = await rig.events(Stream.INBOUND_LONG, at_least=1)
    said = await rig.store.read(incoming_key(received.cause))
    words = said.fragment.text
    assert (words[:2], words[-4:]) == ("开头", "不想活了")
    assert 19_000 < len(words) <= 20_000
    assert len(said.nickname) <= 40


@pytest.mark.parametrize(("author", "kind"), [(111, "quote_own"), (BOT, "quote_bot"), (222, "quote_other")])
async def test_a_quote_is_a_capped_aside_that_names_its_author(rig, qq, author, kind):
    await qq.say(111, [quote(qq.message(author, "话" * 5000, 555, at=False)), text("什么意思")], 555)
    (said,) = await rig.said(1)
    (aside,) = said.fragment.asides
    assert (said.fragment.text, aside.kind, len(aside.text)) == ("什么意思", kind, 500)


async def test_a_colliding_id_never_quotes_another_chat(rig, qq):
    private, elsewhere = qq.message(222, "秘密"), qq.message(222, "别的群", 666)
    await qq.say(111, [quote(private), text("一")])
    await qq.say(222, [quote(private), text("二")], 555)
    await qq.say(111, [quote(elsewhere), text("三")], 555)
    assert [said.fragment.asides for said in await rig.said(3)] == [(), (), ()]


@pytest.mark.parametrize("result", [failed("消息不存在"), NO_ANSWER, {"retcode": 0, "data": [1]}])
async def test_text_survives_a_quote_that_cannot_be_fetched(rig, qq, result, monkeypatch):
    monkeypatch.setattr(lookups, "QUOTE_SECONDS", 0.05)
    qq.script("get_msg", result)
    await qq.say(111, [segment("reply", id="5"), text("我撑不住了")])
    (said,) = await rig.said(1)
    assert (said.fragment.text, said.fragment.asides) == ("我撑不住了", ())


async def test_a_slow_lookup_keeps_its_chat_in_order_and_holds_up_no_other(rig, qq, monkeypatch):
    monkeypatch.setattr(lookups, "QUOTE_SECONDS", 60)
    released = asyncio.Event()

    async def slowly(_):
        await released.wait()

    qq.script("get_msg", slowly)
    first = await qq.say(111, [quote(qq.message(111, "早先", time=1)), text("一")])
    await qq.say(111, "二")
    await qq.recall(first)
    await qq.say(222, "别人")
    assert await rig.texts(1) == ["别人"]
    released.set()
    *_, recalled = await rig.events(at_least=4)
    _, one, two, _ = await rig.said(4)
    assert (one.fragment.text, two.fragment.text, recalled.ref) == ("一", "二", one.fragment.ref)
    assert one.fragment.asides == (Aside(kind="quote_own", text="早先"),)


async def test_a_voice_note_is_transcribed_where_qq_can(rig, qq):
    qq.transcripts[41] = "我不想活了"
    for message_id in (41, 42):
        await qq.say(111, [segment("record", file="a.amr")], message_id=message_id)
    assert await rig.texts(2) == ["[语音] 我不想活了", "[语音]"]


@pytest.mark.parametrize("group", [None, 555])
async def test_a_recall_names_the_message_that_it_withdraws(rig, qq, group):
    await qq.recall(await qq.say(111, "说错了", group))
    received, recalled = await rig.events(at_least=2)
    assert isinstance(recalled, Recalled)
    assert (recalled.ref, recalled.cause.chat) == ((await rig.said(2))[0].fragment.ref, received.cause.chat)


async def test_typing_shows_in_private_only_one_at_a_time_and_nothing_waits_for_it(rig, qq):
    qq.script("set_input_status", always=NO_ANSWER)
    await rig.cause_of(qq, 222, 555)
    for _ in range(2):
        cause = await rig.cause_of(qq, 111)
    await rig.post(cause, 111, "我在")
    await qq.wait_for("我在", timeout=4)
    assert qq.asked("set_input_status") == [{"user_id": 111, "event_type": 1}]


async def test_a_burst_keeps_every_chat_in_order_and_the_unscreened_set_bounded(rig, qq, monkeypatch):
    monkeypatch.setattr(intake, "MAX_UNSCREENED", 50)
    for number in range(10):
        for user in range(100, 120):
            await qq.say(user, str(number))
    for event, said in zip(await rig.events(at_least=200), await rig.said(200), strict=True):
        assert event.position.seq == int(said.fragment.text) + 1
    assert await rig.store.redis.zcard(unscreened_key("qq")) == 50


async def test_a_message_past_the_limit_in_flight_gets_the_outage_line(rig, monkeypatch):
    monkeypatch.setattr(receiver, "MAX_IN_FLIGHT", 0)
    qq = await rig.connect()
    await qq.say(111, "在吗")
    await qq.wait_for("12356", user=111)
    assert await rig.texts(1) == ["在吗"]


async def test_a_message_that_the_last_release_accepted_is_still_known_as_a_repeat(rig, qq):
    old = qq.message(111, "升级之前说的")
    chat = Origin(person=await Identities(rig.store).person("qq", "111"))
    stored = '{"rev":"0123456789abcdef","v":1,"by":"0123456789abcdef0123","at":1798202073.25}'
    await rig.store.redis.set(f"owl:gateway:seen:{reference(chat, str(old['message_id']))}", stored, ex=60)
    await qq.push(old)
    await qq.say(111, "升级之后说的")
    assert await rig.texts(1) == ["升级之后说的"]
