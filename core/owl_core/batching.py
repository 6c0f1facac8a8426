"""Sends the commands of concurrent handlers together. A round trip costs far more CPU than a command."""

import asyncio
from typing import Any

from redis.asyncio import Redis

MAX_BATCH = 64

_Request = tuple[tuple[Any, ...], asyncio.Future[Any]]


class Batcher:
    """Nothing waits for a batch to fill: one holds whatever was asked while the last was under way."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._waiting: list[_Request] = []
        self._sender: asyncio.Task[None] | None = None

    def ask(self, *command: Any) -> asyncio.Future[Any]:
        answer: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._waiting.append((command, answer))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_all())
        return answer

    async def _send_all(self) -> None:
        while self._waiting:
            batch = [request for request in self._waiting[:MAX_BATCH] if not request[1].cancelled()]
            del self._waiting[:MAX_BATCH]
            try:
                results = await self._send(batch)
            except Exception as error:
                results = [error] * len(batch)
            for (_, answer), result in zip(batch, results, strict=True):
                if not answer.done():
                    (answer.set_exception if isinstance(result, Exception) else answer.set_result)(result)

    async def _send(self, batch: list[_Request]) -> list[Any]:
        async with self._redis.pipeline(transaction=False) as pipe:
            for command, _ in batch:
                pipe.execute_command(*command)
            return await pipe.execute(raise_on_error=False)
