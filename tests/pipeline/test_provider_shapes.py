"""Answers in the shapes that servers and relays send, and requests that they refuse."""

import json
import platform

import pytest
from aiohttp import web

from owl_core.contracts.events import Tokens
from owl_core.proxies import proxy_for
from owl_llm.provider.client import Provider
from owl_llm.provider.completions import Completion, read_response
from owl_llm.provider.json_answers import find_object
from owl_llm.provider.routes import chat_route
from owl_llm.provider.usage import with_gaps_filled
from owl_llm.settings import LlmSettings
from owl_safety.risk.opinion import INSTRUCTIONS
from tests.support.model import Model, error
from tests.support.owl import STUDENT, environment, owl_command
from tests.support.redis_server import free_port

USAGE = {"prompt_tokens": 9, "completion_tokens": 4}
MESSAGE = {"role": "assistant", "content": "我在呢。"}
WHOLE = {"choices": [{"message": MESSAGE}], "usage": USAGE}


def streamed(*deltas):
    pieces = [*({"choices": [{"delta": delta}]} for delta in deltas), {"choices": [], "usage": USAGE}]
    return (
        ": keep-alive\r\n\r\n"
        + "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in pieces)
        + "data: [DONE]\n"
    )


def with_content(content):
    return {"choices": [{"message": {"content": content}}], "usage": USAGE}


@pytest.mark.parametrize(
    "body",
    [
        "\ufeff\n\n" + json.dumps(WHOLE),
        streamed({"reasoning_content": "想想"}, {"content": None}, {"content": "我在"}, {"content": "呢。"}),
        {"success": True, "data": WHOLE},
        {"output": {"choices": WHOLE["choices"]}, "usage": USAGE},
        {"choices": [{"text": "我在呢。"}], "usage": USAGE},
        WHOLE | {"error": None},
        with_content([{"type": "thinking", "text": "想想"}, {"type": "text", "text": "我在"}, "呢。"]),
        with_content({"type": "text", "text": "我在呢。"}),
    ],
)
def test_only_the_answer_is_read_and_its_tokens_are_kept(body):
    response = read_response(body if isinstance(body, str) else json.dumps(body))
    assert (Completion(response.message).text, response.tokens) == ("我在呢。", Tokens(miss=9, output=4))


def test_a_streamed_tool_call_is_put_together():
    parts = [{"name": "search", "arguments": '{"q"'}, {"arguments": ': "书"}'}]
    response = read_response(streamed(*({"tool_calls": [{"index": 0, "function": each}]} for each in parts)))
    assert [call["function"] for call in response.message["tool_calls"]] == [
        {"name": "search", "arguments": '{"q": "书"}'}
    ]


def test_a_count_that_is_left_out_is_not_free():
    assert with_gaps_filled(Tokens(miss=9), {}, MESSAGE) == Tokens(miss=9, output=4)
    assert with_gaps_filled(Tokens(output=4), {"messages": ["你好"]}, MESSAGE).miss > 0


@pytest.mark.parametrize(
    "text",
    [
        '我的判断是：{"level": "critical"} 请尽快处理{好吗}。',
        '<think>{"level": "mid"}</think>\n```JSON\n{"Level": "critical"}\n```',
        '{"level": "critical"}\n没有风险时才是 {"level": "none"}',
        '{"level": "none"} {"level": "critical",}',
        '{"level": "critical", "kind": "suicide"} 而不是 {"level": "mid", "kind": "stress"}',
        '[{"result": {"level": "critical"}}]',
        "{'level': 'critical',}",
        "{“level”: “critical”}",
        '{"level": "critical", "reason": "学生提到',
    ],
)
def test_an_opinion_counts_however_it_is_wrapped(text):
    assert find_object(text, INSTRUCTIONS, repair=True)["level"] == "critical"


def test_half_a_fact_does_not():
    assert find_object('{"name": "阿', '"name"', repair=False) is None


async def test_a_relay_that_streams_and_a_chatty_opinion_both_work(owl, model):
    model.chat = lambda _: web.Response(
        text=streamed({"content": "我在呢。"}), content_type="text/event-stream"
    )
    model.triage = '好的。{"level": "critical"} 以上。'
    await owl.qq.say(STUDENT, "最近真的好难过")
    await owl.qq.wait_for("12356")
    await owl.qq.wait_for("我在呢。")
    assert [request["stream"] for request in model.requests] == [False] * len(model.requests)


@pytest.mark.commands
async def test_a_server_that_refuses_tools_is_asked_without_from_then_on(owl, model):
    model.chat = lambda request: error(400)(request) if "tools" in request else "我在呢。"
    assert [await owl.ask(words) for words in ("今天下雨了", "还没带伞")] == [["我在呢。"]] * 2
    assert ["tools" in request for request in model.calls()] == [True, False, False]
    doctor = await owl_command("doctor", env=owl.env)
    assert "warn  chat model: It refuses tools" in doctor.out


@pytest.mark.commands
@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({"chat": lambda _: web.Response(text="<!doctype html>", content_type="text/html")}, "a web page"),
        ({"chat": error(402)}, "no balance"),
        ({"triage": "这位同学没有风险"}, "no usable JSON"),
    ],
)
async def test_doctor_names_the_cause(redis_url, model, answers, cause):
    vars(model).update(answers)
    doctor = await owl_command(
        "doctor",
        env=environment(redis_url, model, safety__ring=[f"{model.url.replace('http', 'json')}/ring"]),
    )
    assert (doctor.code, [cause in line for line in doctor.out.splitlines() if line.startswith("fail")]) == (
        1,
        [True],
    )


async def test_a_proxy_is_for_outside_services_only(start, model, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", dead := f"http://127.0.0.1:{free_port()}")
    hosts = ("localhost:1", "[::1]", "192.168.1.5", "ollama", "provider.example")
    assert [proxy_for(f"http://{host}/v1") for host in hosts] == [None] * 4 + [dead]
    assert await (await start()).ask("今天下雨了") == ["听到了：今天下雨了"]


async def test_an_outside_provider_is_reached_through_the_proxy(start, monkeypatch):
    async with Model() as proxy:  # It answers for any host, so the name below is never looked up.
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        owl = await start(llm__base_url="http://provider.invalid/v1")
        assert await owl.ask("今天下雨了") == ["听到了：今天下雨了"]


async def test_a_provider_is_given_the_key_and_nothing_about_the_host():
    model, headers = Model(), []

    @web.middleware
    async def note(request, handler):
        headers.append(request.headers)
        return await handler(request)

    model.chat = "我在呢。"
    model.app.middlewares.append(note)
    async with model:
        provider = Provider(chat_route(LlmSettings(base_url=model.url, api_key="key-1")))
        await provider.client.post_chat(provider.route.body([{"role": "user", "content": "你好"}], 10))
        await provider.close()
    (sent,) = headers
    assert (sent["Authorization"], sent["Content-Type"]) == ("Bearer key-1", "application/json")
    assert not [value for value in sent.values() if value in (platform.system(), platform.python_version())]
