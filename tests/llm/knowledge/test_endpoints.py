import asyncio
import contextlib

import pytest
from aiohttp import web
from structlog.testing import capture_logs

from owl_core.contracts.events import Origin, Purpose, Stream, Usage
from owl_core.contracts.records import stream_key
from owl_llm.knowledge import endpoints
from owl_llm.knowledge.endpoints import EndpointDown
from owl_llm.knowledge.ranking import fuse
from owl_llm.provider.metering import Meter
from tests.llm.knowledge.provider import Provider
from tests.llm.knowledge.shelves import book, library_of, titles_for, write_folder
from tests.support.waiting import eventually

SHELF = book("甲", "烹饪。") + book("乙", "航天。") + book("丙", "航天员的日记。")
MEANINGS = (("烹饪", "做菜"), ("航天", "火箭"), ("园艺", "种花"))
BY_MEANING, BY_WORDS = "有没有教做菜的书", "有没有讲烹饪的书"


def toy_vector(text):
    return [float(any(word in text for word in meaning)) for meaning in MEANINGS]


@pytest.fixture
async def provider():
    async with Provider(toy_vector).serving() as provider:
        yield provider


@pytest.fixture
def meter(store):
    return Meter(store, Origin())


@pytest.fixture
async def open_library(tmp_path, provider):
    async with contextlib.AsyncExitStack() as stack:

        def open_library(shelf=SHELF, **settings):
            settings = {
                "embeddings_base_url": provider.url,
                "embeddings_model": "toy",
                "timeout_seconds": 20,
            } | settings
            library = library_of(tmp_path, {"books.md": shelf}, **settings)
            stack.push_async_callback(library.close)
            return library

        yield open_library


async def ledger(store):
    entries = await store.redis.xrange(stream_key(Stream.USAGE))
    return [Usage.model_validate_json(fields["event"]) for _, fields in entries]


def test_fusion_favours_what_both_rankings_hold():
    assert list(fuse([1, 2], [3, 2])) == [2, 1, 3]


async def test_vectors_find_a_paraphrase_and_every_call_is_on_the_ledger(
    open_library, provider, meter, store
):
    library = open_library(embeddings_api_key="key-1")
    await library.build_vectors(meter)

    assert await titles_for(library, BY_MEANING, meter=meter) == ["甲"]
    assert await titles_for(library, "有没有教种花的书", meter=meter) == []
    usage = await ledger(store)
    assert [(entry.purpose, entry.model) for entry in usage] == [(Purpose.EMBEDDING, "toy")] * 3
    assert sum(entry.tokens.miss for entry in usage) == sum(map(len, provider.embedded))
    assert {key for key, _ in provider.requests} == {"Bearer key-1"}


async def test_no_call_is_made_for_small_talk_a_named_book_or_without_a_meter(open_library, provider, meter):
    library = open_library()
    await library.build_vectors(meter)
    provider.requests.clear()

    for message in (
        "今天跑步好累",
        "你吃饭了吗",
        "这道题怎么做",
        "《甲》好看吗",
        "推荐本书",
        "分数线有什么书",
    ):
        await library.search(message, meter=meter)
    assert await titles_for(library, BY_MEANING) == []
    assert provider.requests == []


async def test_keywords_answer_while_the_index_is_built_and_edits_are_embedded(
    open_library, provider, meter, tmp_path
):
    release = asyncio.Event()
    loop = asyncio.get_running_loop()

    def held(text):
        asyncio.run_coroutine_threadsafe(release.wait(), loop).result(20)
        return toy_vector(text)

    provider.embed = held
    library = open_library()
    task = asyncio.create_task(library.keep_indexed(meter))
    await eventually(lambda: provider.requests)
    assert await titles_for(library, BY_WORDS, meter=meter) == ["甲"]

    write_folder(tmp_path, {"books.md": SHELF + book("丁", "园艺。")})
    await eventually(lambda: "丁" in library.titles())
    release.set()
    assert await eventually(lambda: titles_for(library, "有没有教种花的书", meter=meter)) == ["丁"]
    assert sum("烹饪。" in text for text in provider.embedded) == 1
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_the_cache_is_used_until_the_model_changes_or_it_is_damaged(
    open_library, provider, meter, tmp_path
):
    async def embedded_at_start(**settings):
        provider.requests.clear()
        await open_library(**settings).build_vectors(meter)
        return len(provider.embedded)

    assert [await embedded_at_start(), await embedded_at_start()] == [3, 0]
    assert await embedded_at_start(embeddings_model="other") == 3
    (cache,) = (tmp_path / "cache").iterdir()
    cache.write_bytes(cache.read_bytes()[:100])
    assert await embedded_at_start(embeddings_model="other") == 3


async def test_a_new_vector_length_under_the_same_name_rebuilds(open_library, provider, meter):
    library = open_library()
    await library.build_vectors(meter)
    provider.embed = lambda text: [*toy_vector(text), 0.0]

    assert await titles_for(library, BY_WORDS, meter=meter) == ["甲"]
    await library.build_vectors(meter)
    assert await titles_for(library, BY_MEANING, meter=meter) == ["甲"]


async def test_a_build_that_fails_midway_keeps_what_it_paid_for(open_library, provider, meter):
    shelf = "".join(book(f"第{number}卷") for number in range(15))
    provider.embed = lambda text: toy_vector(text) if len(provider.requests) == 1 else []
    with pytest.raises(EndpointDown):
        await open_library(shelf).build_vectors(meter)

    provider.embed, provider.requests = toy_vector, []
    await open_library(shelf).build_vectors(meter)
    assert len(provider.embedded) == 5


async def answer_late():
    await asyncio.sleep(30)


def answer_with(text, status=200):
    async def answer():
        return web.Response(text=text, status=status, headers={"Location": "/v1/embeddings"})

    return answer


@pytest.mark.parametrize(
    ("answer", "is_charged"),
    [
        (answer_late, True),
        (answer_with("教做菜 key-1", 500), False),
        (answer_with("", 307), False),
        (answer_with("<html>"), True),
        (answer_with('{"data": []}'), True),
        (answer_with('{"data": [{"embedding": [NaN, 1, 1]}]}'), True),
    ],
)
async def test_a_failing_endpoint_costs_one_wait_and_keywords_answer(
    open_library, provider, meter, store, tmp_path, answer, is_charged
):
    library = open_library(timeout_seconds=0.3 if answer is answer_late else 20, embeddings_api_key="key-1")
    await library.build_vectors(meter)
    cache = {path: path.read_bytes() for path in (tmp_path / "cache").iterdir()}
    provider.answer, provider.requests = answer, []

    with capture_logs() as logs:
        for _ in range(3):
            assert await titles_for(library, "想做菜，有没有讲烹饪的书", meter=meter) == ["甲"]

    await eventually(lambda: provider.requests)
    assert len(provider.requests) == len(logs) == 1
    assert not any(secret in str(logs) for secret in ("做菜", "key-1"))
    assert [entry.tokens for entry in (await ledger(store))[1:]] == [None] * is_charged
    assert cache == {path: path.read_bytes() for path in (tmp_path / "cache").iterdir()}


async def test_an_endpoint_is_tried_again_after_its_rest(open_library, provider, meter, monkeypatch):
    monkeypatch.setattr(endpoints, "FIRST_REST_SECONDS", 0.05)
    library = open_library()
    await library.build_vectors(meter)
    provider.answer = answer_with("", 503)
    assert await titles_for(library, BY_MEANING, meter=meter) == []

    provider.answer = None
    assert await eventually(lambda: titles_for(library, BY_MEANING, meter=meter)) == ["甲"]


async def test_an_unreachable_endpoint_is_not_charged(open_library, meter, store):
    async with Provider(toy_vector).serving() as gone:
        library = open_library(embeddings_base_url=gone.url)

    with pytest.raises(EndpointDown, match="cannot be reached"):
        await library.build_vectors(meter)
    assert await titles_for(library, BY_WORDS, meter=meter) == ["甲"]
    assert await ledger(store) == []


async def test_the_reranker_orders_and_drops_and_may_fail(open_library, provider, meter, store):
    library = open_library(rerank_base_url=provider.url, rerank_model="judge")
    query = "有没有讲航天的书"
    assert await titles_for(library, query) == ["乙", "丙"]

    provider.relevance = lambda _, text: 0.9 if "日记" in text else 0.5
    assert await titles_for(library, query, meter=meter) == ["丙", "乙"]
    provider.relevance = lambda _, text: 0.9 if "日记" in text else 0.01
    assert await titles_for(library, query, meter=meter) == ["丙"]
    assert [(entry.purpose, entry.model) for entry in await ledger(store)] == [(Purpose.RERANK, "judge")] * 2

    provider.answer = answer_with('{"results": [{"index": 7, "relevance_score": 1}]}')
    assert await titles_for(library, query, meter=meter) == ["乙", "丙"]
