import asyncio
import contextlib
import json
import time

import pytest
from aiohttp import web

from owl_core.bus.consumer import Subscription
from owl_core.contracts.events import Origin, Purpose, Stream, Tokens, Usage
from owl_llm.provider import client, metering
from owl_llm.provider.routes import chat_route, small_route
from owl_llm.provider.usage import read_usage
from owl_llm.settings import LlmSettings
from tests.support.model import error, hang, in_turn
from tests.support.owl import STUDENT, OwlProcess, environment
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

KNOWN = Tokens(hit=100, miss=30, output=20)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0.01)


@pytest.fixture
async def usages(runtime):
    """Stands where billing would, so tests that use it start the other four services."""
    seen = []

    async def note(event, _):
        seen.append(event.tokens)

    runtime.bus.subscribe(Subscription(Stream.USAGE, "billing", {Usage: note}))
    await runtime.start()
    return seen


@pytest.fixture
def start_unbilled(start):
    return lambda **changes: start(
        ["gateway", "safety", "memory", "llm"], safety__second_opinion=False, safety__review=False, **changes
    )


def local_lines(owl):
    return owl.assembly.personas.get("owl").lines.unavailable


@pytest.mark.parametrize(
    ("status", "calls"), [(429, 3), (500, 3), (503, 3), (400, 2), (401, 1), (402, 1), (422, 2)]
)
async def test_only_errors_that_can_pass_are_retried_and_none_is_shown(owl, model, status, calls):
    model.chat = error(status, "secret provider text")
    [answer] = await owl.ask("今天下雨了")
    assert answer in local_lines(owl)
    assert len(model.calls()) == calls


async def test_a_retry_that_works_is_charged_once(start_unbilled, model, usages):
    owl = await start_unbilled()
    model.chat = in_turn(error(503), "好了。")
    assert await owl.ask("今天下雨了") == ["好了。"]
    assert await eventually(lambda: usages) == [KNOWN]


async def test_an_answer_whose_turn_was_erased_meanwhile_is_still_billed(start_unbilled, model, usages):
    owl, erased = await start_unbilled(), asyncio.Event()

    async def late(_):
        await erased.wait()
        return "来晚了。"

    model.chat = late
    await owl.tell("今天下雨了")
    await eventually(model.calls)
    await owl.tell("/忘记")
    erased.set()
    await owl.idle()
    assert await eventually(lambda: usages) == [KNOWN]


@pytest.mark.parametrize("fault", [None, ValueError, asyncio.CancelledError])
async def test_a_handlers_last_call_is_billed_once_however_the_handler_ends(store, usages, fault):
    async def work(tx):
        with metering.Meter.in_handler(tx) as meter:
            async with meter.call(Purpose.CHAT, "model") as call:
                call.used(KNOWN)
                call.last = True
        if fault:
            raise fault

    with pytest.raises(fault) if fault else contextlib.nullcontext():
        await store.transact(Origin(), work)
    assert await store.redis.zcard("owl:timers") == 0
    assert (await store.redis.xinfo_stream("owl:stream:usage"))["entries-added"] == 1
    assert await eventually(lambda: usages) == [KNOWN]


async def test_blank_lines_before_valid_json_parse(owl, model):
    async def late(_):
        yield b"\n\n\n"
        yield json.dumps(model.completion("久等啦。")).encode()

    model.chat = late
    assert await owl.ask("今天下雨了") == ["久等啦。"]


async def test_one_deadline_covers_the_call_and_its_cost_is_unknown(start_unbilled, model, usages):
    owl = await start_unbilled(llm__timeout_seconds=2)
    model.chat, began = hang, time.monotonic()
    assert (await owl.ask("今天下雨了"))[0] in local_lines(owl)
    assert time.monotonic() - began < 6
    assert await eventually(lambda: usages) == [None]


async def test_an_empty_reply_is_billed_and_breaks_no_later_turn(start_unbilled, model, usages):
    owl = await start_unbilled()
    model.chat = in_turn({"role": "assistant", "content": None}, "好的。")
    assert (await owl.ask("今天下雨了"))[0] in local_lines(owl)
    assert await owl.ask("还没带伞") == ["好的。"]
    assert all(message["content"] for message in model.calls()[1]["messages"])
    await eventually(lambda: usages == [KNOWN, KNOWN])


async def test_refused_text_is_not_retried_and_not_sent_again(owl, model):
    model.chat = lambda request: (
        error(400, "Content Exists Risk")(request) if "不想活" in str(request) else "我在听。"
    )
    await owl.ask("我不想活了")
    assert await owl.ask("嗯") == ["我在听。"]
    assert len(model.calls()) == 2


async def test_a_failure_that_reports_usage_is_billed(start_unbilled, model, usages):
    owl = await start_unbilled()
    body = model.completion("")
    body["choices"][0]["finish_reason"] = "content_filter"
    model.chat = lambda _: web.json_response(body)
    await owl.ask("今天下雨了")
    assert await eventually(lambda: usages) == [KNOWN]


async def test_an_unreachable_provider_costs_nothing_and_lines_vary(start_unbilled, usages):
    owl = await start_unbilled(llm__base_url=f"http://127.0.0.1:{free_port()}/v1")
    answers = [(await owl.ask(text))[0] for text in ("今天下雨了", "还没带伞", "只好跑回去")]
    assert len(set(answers) & set(local_lines(owl))) == 3
    assert usages == []


@pytest.mark.commands
async def test_a_call_cut_off_by_a_kill_is_recorded_and_the_turn_still_answered(
    start, model, usages, redis_url, tmp_path
):
    owl = await start(["gateway", "safety", "memory"], safety__second_opinion=False)
    model.chat = in_turn(hang, "回来了。")
    async with OwlProcess(["serve", "llm"], environment(redis_url, model), tmp_path):
        await owl.qq.say(STUDENT, "今天下雨了")
        await eventually(model.calls)
    [(timer, due)] = [
        each
        for each in await owl.store.redis.zrange("owl:timers", 0, -1, withscores=True)
        if "usage" in each[0]
    ]
    assert due < time.time() + metering.CUT_OFF_AFTER_SECONDS
    await owl.store.redis.zadd("owl:timers", {timer: 0})
    await start(["llm"])
    await owl.qq.wait_for("回来了", timeout=30)
    await eventually(lambda: usages == [None, KNOWN, KNOWN])  # The reply and its review.


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"prompt_tokens": 9, "completion_tokens": 4}, Tokens(miss=9, output=4)),
        ({"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 6}}, Tokens(hit=6, miss=3)),
        ({"prompt_tokens": 9, "prompt_tokens_details": None, "cached_tokens": 6}, Tokens(hit=6, miss=3)),
        ({"prompt_cache_hit_tokens": 6, "prompt_cache_miss_tokens": 3}, Tokens(hit=6, miss=3)),
        (
            {"input_tokens": 9, "output_tokens": 4, "output_tokens_details": {"reasoning_tokens": 3}},
            Tokens(miss=9, output=4, reasoning=3),
        ),
        ({"prompt_tokens": -1, "completion_tokens": "many"}, None),
        ({"prompt_tokens": 9, "completion_tokens": None, "total_tokens": 13}, Tokens(miss=9, output=4)),
        ({"prompt_tokens": None, "completion_tokens": 4, "total_tokens": 13}, Tokens(miss=9, output=4)),
        ({"completion_tokens": None, "total_tokens": 13}, Tokens(miss=13)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        (None, None),
    ],
)
def test_usage_is_read_in_every_spelling(usage, tokens):
    assert read_usage({"usage": usage}) == tokens


def test_a_key_stays_with_its_provider_and_thinking_is_spelt_its_way():
    settings = LlmSettings(
        api_key="first", small_base_url="https://dashscope.aliyuncs.com/compatible-mode/v1"
    )
    assert small_route(settings).api_key is None
    assert small_route(settings).body([], 10)["enable_thinking"] is False
    assert small_route(LlmSettings(api_key="first")).api_key.get_secret_value() == "first"
    assert chat_route(LlmSettings(chat_thinking=True)).body([], 10)["thinking"] == {"type": "enabled"}
