import asyncio
import json

import pytest
import structlog
from click.testing import CliRunner

from owl_core.contracts.events import Stream
from owl_core.contracts.records import stream_key
from owl_ops.cli.root import owl
from tests.llm.knowledge.provider import Provider
from tests.llm.knowledge.shelves import book, write_folder


@pytest.fixture(autouse=True)
def restore_logging():
    before = structlog.get_config()
    yield
    structlog.configure(**before)


def kb(*arguments, **settings):
    env = {f"OWL_KNOWLEDGE__{name.upper()}": str(value) for name, value in settings.items()}
    return CliRunner().invoke(owl, ["kb", *arguments], env=env, catch_exceptions=False)


def test_search_prints_passages_or_an_empty_list():
    (passage,) = json.loads(kb("search", "黑洞", "--format", "json").stdout)

    assert (passage["title"], passage["file"]) == ("时间简史", "books.md")
    assert f"books.md:{passage['line']}\n{passage['text']}" in kb("search", "黑洞").stdout
    assert "reading.md" in kb("search", "去哪里借书").stdout
    assert "时间简史" in kb("search", "那这个呢", "--previous", "有没有讲黑洞的书").stdout
    nothing = kb("search", "食堂的饭好吃", "--format", "json")
    assert (nothing.exit_code, nothing.stdout) == (0, "[]\n")


def test_the_example_passes_check_and_eval():
    check, score = kb("check"), kb("eval")

    assert (check.exit_code, score.exit_code) == (0, 0)
    assert "Books on offer: 22" in check.stdout
    assert "《百年孤独》 is not offered" in check.stdout
    assert "in the top 3 7/7 (100%), correct silence 3/3 (100%)" in score.stdout


def test_check_names_every_fault_and_search_refuses_the_folder(tmp_path):
    folder = write_folder(tmp_path, {"books.md": book("甲") + "### 乙\n", "a.md": "\n有效期至：下周"})
    check, search = kb("check", dir=folder), kb("search", "甲", dir=folder)

    assert (check.exit_code, search.exit_code) == (1, 2)
    assert "books.md:8: " in check.stdout
    assert "a.md:2: " in check.stdout
    assert (search.stdout, "a.md:2: " in search.stderr) == ("", True)


@pytest.mark.parametrize(
    ("cases", "exit_code", "said"),
    [
        ("- query: 有没有讲黑洞的书\n  expect: [三体]", 1, "should find 三体, and found 《时间简史》"),
        ("- query: 推荐本书\n  expect: []", 1, "correct silence 0/1"),
        ("- query: 推荐本书\n  expect: [三休]", 2, "cases.yaml:2: 三休 is not"),
        ("- query: 推荐本书", 2, "cases.yaml:1: "),
        ("", 2, "holds no queries"),
    ],
)
def test_eval_fails_on_wrong_answers_and_on_a_faulty_file(tmp_path, cases, exit_code, said):
    (tmp_path / "cases.yaml").write_text(cases, encoding="utf-8")
    result = kb("eval", "cases.yaml")

    assert result.exit_code == exit_code
    assert said in result.output


def test_an_endpoint_without_a_model_is_a_settings_error():
    result = kb("check", embeddings_base_url="http://127.0.0.1/v1")

    assert result.exit_code == 2
    assert "OWL_KNOWLEDGE__EMBEDDINGS_MODEL" in result.stderr


async def test_the_commands_use_a_set_endpoint_and_meter_it(tmp_path, store, monkeypatch):
    monkeypatch.setenv("OWL_REDIS_URL", store.url)
    files = {"books.md": book("甲", "烹饪。"), "eval.yaml": "- query: 有没有教做菜的书\n  expect: [甲]"}
    async with Provider(lambda text: [1.0]).serving() as provider:
        settings = {"dir": write_folder(tmp_path, files), "embeddings_base_url": provider.url}
        score = await asyncio.to_thread(kb, "eval", embeddings_model="toy", **settings)

    assert score.exit_code == 0
    assert "keywords: in the top 3 0/1" in score.stdout
    assert "with endpoints: in the top 3 1/1" in score.stdout
    assert await store.redis.xlen(stream_key(Stream.USAGE)) == len(provider.requests) == 2

    search = await asyncio.to_thread(kb, "search", "烹饪", embeddings_model="other", **settings)
    assert "《甲》" in search.stdout
    assert "cannot be reached" in search.stderr
    assert (await asyncio.to_thread(kb, "eval", embeddings_model="other", **settings)).exit_code == 1
