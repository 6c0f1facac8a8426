"""The optional embeddings and rerank endpoints. Every call goes through a meter."""

import asyncio
import time
from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated, TypeVar

import aiohttp
import structlog
from prometheus_client import Counter
from pydantic import AliasChoices, AliasPath, BaseModel, Field, FiniteFloat, SecretStr, ValidationError

from owl_core.contracts.events import Purpose, Tokens
from owl_core.proxies import proxy_for
from owl_llm.provider.bodies import TooLarge, read_at_most
from owl_llm.provider.metering import Meter, MeteredCall

FIRST_REST_SECONDS = 30
MAX_REST_SECONDS = 600
MAX_ANSWER_BYTES = 8 * 2**20
PURPOSES = {"embeddings": Purpose.EMBEDDING, "rerank": Purpose.RERANK}

FAILURES = Counter("owl_knowledge_endpoint_failures", "Embedding and rerank calls that failed", ["route"])

log = structlog.get_logger()


class EndpointDown(Exception):
    """The message names the cause and holds neither text nor key."""


class _Billed(BaseModel):
    tokens: int | None = Field(
        default=None,
        ge=0,
        validation_alias=AliasChoices(
            AliasPath("usage", "total_tokens"),
            AliasPath("usage", "prompt_tokens"),
            AliasPath("meta", "tokens", "input_tokens"),
            AliasPath("tokens", "input_tokens"),
        ),
    )


class _Embedding(BaseModel):
    index: int = 0
    embedding: Annotated[list[FiniteFloat], Field(min_length=1)]


class _Embeddings(BaseModel):
    data: list[_Embedding]


class _Relevance(BaseModel):
    index: int
    relevance_score: FiniteFloat


class _Reranking(BaseModel):
    results: list[_Relevance]


Answer = TypeVar("Answer", bound=BaseModel)


class Endpoint:
    """After a failure it rests, twice as long each time, so that turns stop waiting for it."""

    def __init__(self, base_url: str, model: str, key: SecretStr | None) -> None:
        self.model = model
        self._base_url = base_url
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        self._session: aiohttp.ClientSession | None = None
        self._rest, self._rests_until = 0.0, 0.0

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rests_until

    async def embed(self, texts: Sequence[str], meter: Meter, timeout: float) -> list[list[float]]:
        answer = await self._post("embeddings", {"input": texts}, _Embeddings, meter, timeout)
        vectors = [item.embedding for item in sorted(answer.data, key=lambda item: item.index)]
        if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1:
            raise self._failed("embeddings", "did not answer with one vector for each text")
        self._rest = 0
        return vectors

    async def rerank(
        self, query: str, texts: Sequence[str], meter: Meter, timeout: float
    ) -> dict[int, float]:
        """Each text's position, with its relevance."""
        answer = await self._post("rerank", {"query": query, "documents": texts}, _Reranking, meter, timeout)
        if not all(0 <= result.index < len(texts) for result in answer.results):
            raise self._failed("rerank", "scored a document that was not sent")
        self._rest = 0
        return {result.index: result.relevance_score for result in answer.results}

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def _post(
        self, route: str, body: dict[str, object], shape: type[Answer], meter: Meter, timeout: float
    ) -> Answer:
        try:
            async with meter.call(PURPOSES[route], self.model) as call:
                async with asyncio.timeout(timeout):
                    raw = await self._send(route, {"model": self.model, **body}, call)
                if (tokens := _Billed.model_validate_json(raw).tokens) is not None:
                    call.used(Tokens(miss=tokens))
            return shape.model_validate_json(raw)
        except TimeoutError:
            raise self._failed(route, f"gave no answer within {timeout:g} s") from None
        except TooLarge:
            raise self._failed(route, f"answered with more than {MAX_ANSWER_BYTES:,} bytes") from None
        except aiohttp.ClientError as error:
            raise self._failed(route, f"cannot be reached ({type(error).__name__})") from None
        except ValidationError:
            raise self._failed(route, "answered in a form that is not understood") from None

    async def _send(self, route: str, body: dict[str, object], call: MeteredCall) -> bytes:
        self._session = self._session or aiohttp.ClientSession(
            headers=self._headers, proxy=proxy_for(self._base_url)
        )
        try:
            response = await self._session.post(f"{self._base_url}/{route}", json=body, allow_redirects=False)
        except aiohttp.ClientConnectorError:
            call.free()
            raise
        async with response:
            if response.status != HTTPStatus.OK:
                call.free()
                raise self._failed(route, f"answered HTTP {response.status}")
            return await read_at_most(response, MAX_ANSWER_BYTES)

    def _failed(self, route: str, problem: str) -> EndpointDown:
        if not self.is_resting:  # Calls that fail together count as one failure.
            self._rest = min(2 * self._rest or FIRST_REST_SECONDS, MAX_REST_SECONDS)
            self._rests_until = time.monotonic() + self._rest
        FAILURES.labels(route).inc()
        log.warning("knowledge_endpoint_down", route=route, problem=problem, rest_seconds=self._rest)
        return EndpointDown(f"the {route} endpoint {problem}")
