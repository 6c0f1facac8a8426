"""web_search: one of two fixed back ends, once a turn, on the ledger."""

import contextlib
from http import HTTPStatus
from urllib.parse import urlsplit

import aiohttp
from pydantic import BaseModel, Field, SecretStr, ValidationError

from owl_core.contracts.admissions import is_kept_off_the_web
from owl_core.contracts.events import Purpose, Tokens
from owl_core.errors import StartupError
from owl_core.proxies import proxy_for
from owl_llm.knowledge.passage import Passage
from owl_llm.prompt import fences
from owl_llm.provider.bodies import TooLarge, read_at_most
from owl_llm.provider.metering import MeteredCall
from owl_llm.settings import LlmSettings, ToolSettings
from owl_llm.tools.privacy import impersonal
from owl_llm.tools.tool import ToolContext, ToolFailure, tell, typed_tool

NAME = "web_search"
DEEPSEEK_URL = "https://api.deepseek.com"
LEDGER_MODELS = {"deepseek": "deepseek-search", "searxng": "searxng"}
MAX_DEEPSEEK_QUERY_CHARS = 128
MAX_HITS = 3
MAX_HIT_CHARS = 360
MAX_ANSWER_BYTES = 2**20


class Search(BaseModel):
    query: str = Field(min_length=1, max_length=300)


class _Hit(BaseModel):
    """A page's address is left out, so that she has no unchecked link to pass on."""

    title: str | None = None
    summary: str | None = None
    snippet: str | None = None
    content: str | None = None

    @property
    def text(self) -> str:
        about = self.summary or self.snippet or self.content or ""
        return " ".join(f"{self.title or ''} {about}".split())[:MAX_HIT_CHARS]


class _Answer(BaseModel):
    results: list[_Hit]


class WebSearch:
    def __init__(self, settings: ToolSettings, llm: LlmSettings) -> None:
        self._backend = settings.search
        self._url = (settings.search_url or DEEPSEEK_URL).removesuffix("/search").removesuffix("/v1/tools")
        key = settings.search_api_key or self._chat_key(llm)
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        self.tool = typed_tool(NAME, Search, self._search)

    def _chat_key(self, llm: LlmSettings) -> SecretStr | None:
        """One provider's key is never sent to another."""
        if self._backend != "deepseek":
            return None
        if urlsplit(llm.base_url)[:2] != urlsplit(self._url)[:2]:
            raise StartupError("DeepSeek's search needs a DeepSeek key. Set OWL_TOOLS__SEARCH_API_KEY.")
        return llm.api_key

    async def _search(self, asked: Search, context: ToolContext) -> str:
        if context.searched_web:
            raise ToolFailure("once_a_turn")
        if is_kept_off_the_web(asked.query) or is_kept_off_the_web(context.turn.words):
            raise ToolFailure("admission")
        if not (query := impersonal(asked.query, context.turn)):
            raise ToolFailure("nothing_to_search")
        context.searched_web = True
        await context.announce()
        hits = None
        async with context.meter.call(Purpose.SEARCH, LEDGER_MODELS[self._backend]) as call:
            with contextlib.suppress(aiohttp.ClientError, TooLarge, ValidationError):
                hits = _Answer.model_validate_json(await self._ask(query, call)).results
                call.used(Tokens())
        if hits is None:
            raise ToolFailure("broken")
        texts = [hit.text for hit in hits if hit.text][:MAX_HITS]
        found = [Passage(tell("web_source"), text, None, "", 0, 0) for text in texts]
        return context.cite("web", found) if found else fences.instruction(tell("no_results"))

    async def _ask(self, query: str, call: MeteredCall) -> bytes:
        async with aiohttp.ClientSession(headers=self._headers, proxy=proxy_for(self._url)) as session:
            if self._backend == "deepseek":
                body = {"query": query[:MAX_DEEPSEEK_QUERY_CHARS], "count": MAX_HITS, "need_content": False}
                address = f"{self._url.removesuffix('/v1')}/v1/tools/search"
                request = session.post(address, json=body, allow_redirects=False)
            else:
                fields = {"q": query, "format": "json", "language": "zh-CN", "safesearch": "2"}
                request = session.get(f"{self._url}/search", params=fields, allow_redirects=False)
            try:
                response = await request
            except aiohttp.ClientConnectorError:
                call.free()
                raise
            if response.status != HTTPStatus.OK:
                call.free()
                raise ToolFailure("broken", f"HTTP {response.status}")
            return await read_at_most(response, MAX_ANSWER_BYTES)
