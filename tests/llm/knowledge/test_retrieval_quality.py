"""Retrieval over the example shelf and school/. Run with `-m models -s` to see the figures."""

import shutil
from pathlib import Path

import pytest

from owl_core.contracts.events import Origin
from owl_llm.knowledge.evaluation import evaluate, read_cases
from owl_llm.knowledge.folder import read_folder
from owl_llm.knowledge.library import Library
from owl_llm.provider.metering import Meter
from owl_llm.settings import EXAMPLE_DIR, KnowledgeSettings
from tests.llm.knowledge.provider import Provider

HERE = Path(__file__).parent


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(HERE / "school", tmp_path / "kb")
    shutil.copy(EXAMPLE_DIR / "books.md", tmp_path / "kb")
    return tmp_path / "kb"


async def measure(folder, queries, meter=None, **settings):
    chunks, _ = read_folder(folder)
    library = Library(KnowledgeSettings(dir=folder, **settings), folder.parent / "cache")
    try:
        report = await evaluate(library, chunks, read_cases(HERE / queries, chunks), meter)
    finally:
        await library.close()
    print(f"\n{queries}, {'hybrid' if meter else 'keywords'}: found {report.found}, silent {report.silent}")
    for outcome in report.outcomes:
        if not outcome.is_right:
            print(" ", outcome.case.query, [passage.text.split("\n")[0] for passage in outcome.passages])
    return report


async def test_keywords_alone_keep_their_level(folder):
    report = await measure(folder, "held_out.yaml")

    assert report.found.right >= 37
    assert report.silent.meets_target


@pytest.mark.models
@pytest.mark.timeout(900)
@pytest.mark.parametrize(("queries", "floor"), [("tuning.yaml", 131), ("held_out.yaml", 44)])
async def test_the_real_model_finds_more_than_keywords_and_stays_silent(folder, store, queries, floor):
    from tests.llm.knowledge.minilm import MODEL, MiniLM

    async with Provider(MiniLM()).serving() as provider:
        # The model runs on this machine's CPU, and the test measures what is found, not how fast.
        endpoint = {"embeddings_base_url": provider.url, "embeddings_model": MODEL, "timeout_seconds": 10}
        hybrid = await measure(folder, queries, Meter(store, Origin()), **endpoint)
    keywords = await measure(folder, queries)

    assert hybrid.silent.meets_target
    assert hybrid.found.right > keywords.found.right
    assert hybrid.found.right >= floor
