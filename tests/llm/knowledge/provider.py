"""An embeddings and rerank provider on loopback."""

import asyncio
import contextlib

from aiohttp import web
from aiohttp.test_utils import TestServer


class Provider:
    """`embed` turns a text into a vector; `answer`, when set, replaces the whole response."""

    def __init__(self, embed):
        self.embed = embed
        self.relevance = lambda query, document: 1.0
        self.answer = None
        self.requests = []
        self.url = ""

    @property
    def embedded(self):
        return [text for _, body in self.requests for text in body.get("input", [])]

    @contextlib.asynccontextmanager
    async def serving(self):
        app = web.Application()
        app.router.add_post("/v1/{route:embeddings|rerank}", self._handle)
        async with TestServer(app, host="127.0.0.1") as server:
            self.url = str(server.make_url("/v1"))
            yield self

    async def _handle(self, request):
        body = await request.json()
        self.requests.append((request.headers.get("Authorization"), body))
        if self.answer:
            return await self.answer()
        if request.match_info["route"] == "rerank":
            texts = body["documents"]
            results = [
                {"index": index, "relevance_score": self.relevance(body["query"], text)}
                for index, text in enumerate(texts)
            ]
            return web.json_response({"results": results, "usage": _usage(texts)})
        vectors = await asyncio.to_thread(lambda: [self.embed(text) for text in body["input"]])
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return web.json_response({"data": data[::-1], "usage": _usage(body["input"])})


def _usage(texts):
    return {"total_tokens": sum(map(len, texts))}
