import asyncio

import pytest
from pydantic import ValidationError

from owl_core.errors import FileFault
from owl_gateway.channels.web import limits, stream
from owl_gateway.channels.web.addresses import nearest_stranger
from owl_gateway.channels.web.presets import load_presets
from owl_gateway.settings import WebChatSettings
from owl_safety.cases import flood
from owl_safety.cases.store import open_cases
from tests.gateway.web.visitor import CRISIS, Visitor
from tests.support.owl import ON_CALL, STUDENT

SCHOOL = "https://school.example"


async def test_bad_requests_name_their_cause_and_reach_no_model(owl, visitor, model):
    for client in ("", "1234567", "has a space", "x" * 201):
        answer = await Visitor(owl.http, client).say("你好")
        assert (answer.status, answer.errors) == (400, ["bad_client_id"])
    for body in (b"", b"[]", b"{", b"\xff", b'{"text": 1}', b'{"text": " \\u0000"}', b"[" * 50_000):
        answer = await visitor.request(data=body)
        assert (answer.status, answer.errors) == (400, ["bad_request"]), body[:20]
    assert (await visitor.say("你好", id="长")).errors == ["bad_id"]
    assert (await visitor.say(preset="missing")).errors == ["unknown_preset"]
    large = await visitor.say("长" * 30_000)
    assert (large.status, "12356" in large.text) == (413, True)
    assert model.requests == []
    assert (await visitor.request(data=b'{"text": "half \\ud83d an emoji"}')).kinds[0] == "reply"
    assert (await Visitor(owl.http, "12345678").say("/ping")).status == 200


async def test_only_listed_origins_and_the_page_itself_may_call(start):
    owl = await start(web_chat__enabled=True, web_chat__origins=["HTTPS://School.example:443/"])
    visitor = Visitor(owl.http)
    for origin in ("https://other.example", SCHOOL + ".other.example", "http://school.example", "null"):
        refused = await visitor.say(CRISIS, {"Origin": origin})
        assert (refused.status, "12356" in refused.text) == (403, True)
        assert "Access-Control-Allow-Origin" not in refused.headers
    assert (await visitor.say("/ping", {"Origin": owl.http})).kinds == ["fixed"]
    for answer in (
        await visitor.request("OPTIONS", headers={"Origin": SCHOOL}),
        await visitor.say("/ping", {"Origin": SCHOOL}),
    ):
        assert answer.status < 300
        assert answer.headers["Access-Control-Allow-Origin"] == SCHOOL


async def test_a_client_has_the_usual_limits_and_a_crisis_passes_them(start):
    owl = await start(web_chat__enabled=True, limits__user_per_day=1)
    visitor = Visitor(owl.http)
    await visitor.say("今天学了三角函数")
    assert (await visitor.say("还学了数列")).kinds == ["fixed"]
    assert (await visitor.say("还学了向量")).errors == ["no_reply"]
    assert (await Visitor(owl.http).say("还学了数列")).kinds[0] == "reply"
    assert "hotline" in (await visitor.say(CRISIS)).kinds


async def test_an_address_limit_outlasts_new_ids_but_not_the_hotline_or_commands(start):
    owl = await start(web_chat__enabled=True, web_chat__address_per_minute=2)
    answers = [await Visitor(owl.http).say("数列", {"X-Forwarded-For": f"203.0.113.{n}"}) for n in range(3)]
    assert [answer.status for answer in answers] == [200, 200, 429]
    assert (answers[2].errors, "12356" in answers[2].text) == (["rate_limited"], True)
    assert 0 < int(answers[2].headers["Retry-After"]) <= 60
    assert (await Visitor(owl.http).say("/求助")).kinds[0] == "fixed"
    assert await owl.store.redis.keys("*127.0.0.1*") == []


async def test_a_class_behind_one_address_is_answered_at_the_defaults(owl):
    pupils = [Visitor(owl.http) for _ in range(45)]
    for words in ("今天学了三角函数", "还学了数列"):
        answers = await asyncio.gather(*(each.say(words) for each in pupils))
        assert [answer.results[0] for answer in answers] == [("reply", f"听到了：{words}")] * 45


async def test_new_visitors_are_limited_and_those_already_there_are_not(start, model):
    owl = await start(web_chat__enabled=True, web_chat__new_visitors_per_hour=1)
    await (first := Visitor(owl.http)).say("数列")
    await owl.store.redis.delete(*await owl.store.redis.keys("owl:gateway:web:*"))
    answers = [await each.say("向量") for each in (Visitor(owl.http), Visitor(owl.http), first)]
    assert ([answer.status for answer in answers], len(model.calls())) == ([200, 429, 200], 3)


async def test_a_message_past_the_limit_is_screened_within_an_allowance(start, monkeypatch):
    monkeypatch.setattr(limits, "SCREENED_PER_MINUTE", 2)
    owl = await start(web_chat__enabled=True, web_chat__address_per_minute=1, safety__on_call=[ON_CALL])
    await Visitor(owl.http).say("数列")
    assert (await (late := Visitor(owl.http)).say("向量", id="a")).status == 429
    assert "hotline" in (await (in_danger := Visitor(owl.http)).say(CRISIS)).kinds
    assert (await in_danger.history())[0]["text"] == CRISIS
    await owl.qq.wait_for("需要人工", user=ON_CALL)
    unread = await Visitor(owl.http).say(CRISIS)
    assert (unread.status, "12356" in unread.text, len(await open_cases(owl.store))) == (429, True, 1)
    assert await late.history() == []
    await owl.store.redis.delete(*await owl.store.redis.keys("owl:gateway:web:*"))
    assert (await late.say("向量", id="a")).kinds[0] == "reply"


async def test_a_flood_of_cases_buries_no_page_from_qq(start):
    owl = await start(web_chat__enabled=True, safety__on_call=[ON_CALL])
    answers = await asyncio.gather(*(Visitor(owl.http).say(CRISIS) for _ in range(30)))
    assert all("hotline" in answer.kinds for answer in answers)
    await Visitor(owl.http).say("我已经把一瓶药都吃了")
    await owl.ask(CRISIS)
    await owl.qq.wait_for(str(STUDENT), user=ON_CALL)
    told = "".join(owl.qq.texts(ON_CALL))
    assert (told.count("需要人工"), told.count("刷屏")) == (flood.PAGES_A_SPELL + 2, 1)
    assert len(await open_cases(owl.store)) == 32


async def test_behind_a_trusted_proxy_each_address_counts_alone(start):
    owl = await start(
        web_chat__enabled=True, web_chat__address_per_day=1, web_chat__trusted_proxies=["127.0.0.1"]
    )
    hops = ("203.0.113.1", "203.0.113.2", "203.0.113.9, 203.0.113.1")
    answers = [await Visitor(owl.http).say("/ping", {"X-Forwarded-For": hop}) for hop in hops]
    assert [answer.status for answer in answers] == [200, 200, 429]


@pytest.mark.parametrize(("host", "second"), [("localhost", 200), ("127.0.0.2", 429), ("no..name", 429)])
async def test_a_proxy_that_is_named_is_believed_and_nobody_else(start, host, second):
    owl = await start(web_chat__enabled=True, web_chat__address_per_day=1, web_chat__proxy_host=host)
    hops = ("203.0.113.1", "203.0.113.2", "203.0.113.9, 203.0.113.1")
    answers = [await Visitor(owl.http).say("/ping", {"X-Forwarded-For": hop}) for hop in hops]
    assert [answer.status for answer in answers] == [200, second, 429]


@pytest.mark.parametrize(
    ("peer", "hops", "address"),
    [
        ("198.51.100.1", ["203.0.113.1"], "198.51.100.1"),
        ("10.0.0.1", ["203.0.113.9", " 203.0.113.1", "10.0.0.2"], "203.0.113.1"),
        ("::ffff:10.0.0.1", ["203.0.113.1"], "203.0.113.1"),
        ("10.0.0.1", ["203.0.113.9", "nonsense"], "10.0.0.1"),
        ("2001:db8::1:2", [""], "2001:db8::/64"),
    ],
)
def test_the_address_is_the_nearest_hop_that_is_not_our_proxy(peer, hops, address):
    assert nearest_stranger(peer, hops, ["10.0.0.0/8"]) == address


def test_no_text_can_start_an_event():
    frame = stream.encode(stream.result("reply", "a\n\ndata: {}\r\u2028data: {}\x85")).decode()
    assert len(frame.strip().splitlines()) == 1


@pytest.mark.parametrize("origin", ["*", "school.example", "https://*.example", SCHOOL + "/chat"])
def test_an_origin_that_could_never_match_is_refused(origin):
    with pytest.raises(ValidationError, match="no path or wildcard"):
        WebChatSettings(origins=[origin])


@pytest.mark.parametrize("line", ["fields: [phone]", "reply: 你好，{name}", "replies: 你好"])
def test_a_faulty_preset_names_its_line(tmp_path, line):
    (tmp_path / "presets.yaml").write_text(f"hello:\n  question: 你好\n  {line}\n", encoding="utf-8")
    with pytest.raises(FileFault, match=r"presets.yaml:3"):
        load_presets(tmp_path / "presets.yaml")


def test_presets_load_as_notepad_and_a_chinese_keyboard_save_them(tmp_path):
    text = "hello：\r\n　question：你好\r\n　fields: [name]\r\n　reply：你好，｛name｝\r\n"
    (tmp_path / "presets.yaml").write_bytes(text.encode("gbk"))
    assert load_presets(tmp_path / "presets.yaml")["hello"].local_reply({"name": "阿禾"}) == "你好，阿禾"


async def test_a_page_that_was_held_back_goes_with_the_next_alarm_once_there_is_room(start, monkeypatch):
    monkeypatch.setattr(flood, "PAGES_A_SPELL", 1)
    owl = await start(web_chat__enabled=True, safety__on_call=[ON_CALL])
    await Visitor(owl.http).say(CRISIS)
    await (held_back := Visitor(owl.http)).say(CRISIS)
    monkeypatch.setattr(flood, "PAGES_A_SPELL", 2)
    await held_back.say(CRISIS)
    assert all(case.paged_at for case in await open_cases(owl.store))
