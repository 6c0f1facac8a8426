import pytest

from owl_llm.knowledge.library import Library
from owl_ops.config.settings import settings_from
from owl_ops.knowledge.compiling import compile_uploads
from owl_ops.knowledge.keeping import Keeper, Upload
from tests.ops.knowledge import papers
from tests.support.owl import environment


class School:
    """A teacher's steps, without the command line. A notice is given as lines of a text file."""

    def __init__(self, settings, store):
        self.settings, self.store, self.keeper = settings, store, Keeper(settings.knowledge, "cli:test")

    @property
    def wiki(self):
        return self.keeper.uploads.read()

    def add(self, parts, issued=None, until=None, name="通知.txt"):
        text = "\n".join(part for part in parts if isinstance(part, str))
        return self.keeper.add(Upload.read(name, text.encode()), issued, until)[0]

    async def compile(self):
        drafts = compile_uploads(self.settings, self.store, lambda *_: None)
        return [str(refusal) async for _, refusal in drafts if refusal]

    async def adopt(self, *notices):
        sources = [self.add(notice) for notice in notices]
        assert await self.compile() == []
        self.keeper.approve(self.wiki.draft.digest, {})
        return sources

    @property
    def library(self):
        return Library(self.settings.knowledge, self.settings.data_dir)

    async def finds(self, question="期中考试是什么时候"):
        return "\n".join(passage.text for passage in await self.library.search(question, limit=5))


@pytest.fixture
def school(redis_url, store, model):
    model.knowledge = papers.drafting()
    return School(settings_from({"the test": environment(redis_url, model)}), store)
