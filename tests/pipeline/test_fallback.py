"""A provider that is down: the second one, the breaker and the alarms."""

import pytest

from owl_core.contracts.events import Stream, Usage
from owl_core.contracts.records import stream_key
from owl_llm.provider import client, health
from tests.support.model import Model, error, hang
from tests.support.owl import ON_CALL, STUDENT

LOW = "最近真的好难过"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0.01)


@pytest.fixture
async def second():
    async with Model() as model:
        model.chat = "我是备用的回答。"
        yield model


@pytest.fixture
def start_with_both(start, second):
    fallback = {
        "llm__fallback_base_url": second.url,
        "llm__fallback_api_key": "k",
        "llm__fallback_model": "spare",
    }
    return lambda **changes: start(safety__on_call=[ON_CALL], **fallback | changes)


async def turns(owl, count, words="今天下雨了", first=STUDENT):
    return [(await owl.ask(words, user))[0] for user in range(first, first + count)]


async def test_an_outage_and_its_end_are_each_told_once(start, model):
    owl = await start(safety__on_call=[ON_CALL])
    model.chat = model.triage = error(402)
    await turns(owl, 7, LOW)
    await owl.qq.wait_for("余额不足", user=ON_CALL)
    model.chat, model.triage = "好。", {"level": "none"}
    await turns(owl, 3)
    await owl.qq.wait_for("已经恢复", user=ON_CALL)
    assert "".join(owl.qq.texts(ON_CALL)).count("【OWL") == 2


async def test_a_refusal_is_no_outage(start_with_both, model, second):
    owl = await start_with_both(safety__second_opinion=False)
    model.chat = error(400, "Content Exists Risk")
    await turns(owl, 6)
    assert (len(model.calls()), second.requests, owl.qq.texts(ON_CALL)) == (6, [], [])


async def test_the_second_provider_answers_and_the_dead_one_rests(
    start_with_both, model, second, monkeypatch
):
    monkeypatch.setattr(health, "REST_SECONDS", 3600)
    owl = await start_with_both(
        safety__second_opinion=False,
        safety__review=False,
        llm__extra_body={"safety_check": {"level": "high"}},
    )
    model.chat = error(503)
    assert await turns(owl, 6) == ["我是备用的回答。"] * 6
    assert len(model.calls()) == health.RUN
    assert [(each["model"], "safety_check" in each) for each in second.calls()] == [("spare", False)] * 6
    await owl.qq.wait_for("已改用备用", user=ON_CALL)


async def test_the_first_is_used_again_once_it_works(start_with_both, model, monkeypatch):
    monkeypatch.setattr(health, "REST_SECONDS", 0)
    owl = await start_with_both(safety__second_opinion=False)
    model.chat = error(503)
    await turns(owl, 4)
    model.chat = "我回来了。"
    assert await turns(owl, 2) == ["我回来了。"] * 2


async def test_a_hung_provider_leaves_time_for_a_reply_and_an_opinion(start_with_both, model, second):
    owl = await start_with_both(services=["gateway", "safety", "memory", "llm"], llm__timeout_seconds=4)
    model.chat = model.triage = model.review = hang
    second.triage = {"level": "critical"}
    await owl.qq.say(STUDENT, LOW)
    await owl.qq.wait_for("12356", user=STUDENT)
    await owl.qq.wait_for("备用的回答", user=STUDENT)
    entries = await owl.store.redis.xrange(stream_key(Stream.USAGE))
    billed = [Usage.model_validate_json(fields["event"]) for _, fields in entries]
    assert {usage.model for usage in billed if usage.tokens} == {"spare"}


async def test_lost_opinions_are_told_of_though_the_provider_answers(start, model):
    owl = await start(safety__on_call=[ON_CALL])
    model.triage = "这位同学有点低落"
    await turns(owl, 5, LOW)
    await owl.qq.wait_for("回答读不懂", user=ON_CALL)
