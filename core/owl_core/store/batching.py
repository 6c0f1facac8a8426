"""Sends the commands of concurrent handlers together. A round trip costs far more CPU than a command."""

import asyncio
from typing import Any

import hiredis
from redis import exceptions
from redis.asyncio import Redis
from redis.asyncio.connection import AbstractConnection

from owl_core.store.connection import SOCKET_OPTIONS

MAX_BATCH = 64

_Request = tuple[tuple[Any, ...], asyncio.Future[Any]]


class Batcher:
    """Nothing waits for a batch to fill: one holds whatever was asked while the last was under way."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._connection: AbstractConnection | None = None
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
        commands = [command for command, _ in batch]
        try:
            return await self._exchange(commands)
        except exceptions.ConnectionError:
            return await self._exchange(commands)  # A restart may have closed it; commits are safe to repeat.

    async def _exchange(self, commands: list[tuple[Any, ...]]) -> list[Any]:
        """On a connection of its own under one deadline: the pool and per-call timeouts double the cost."""
        if self._connection is None:
            self._connection = await self._redis.connection_pool.get_connection()  # type: ignore[no-untyped-call]
            self._connection.socket_timeout = None
        connection, packed = self._connection, b"".join(map(hiredis.pack_command, commands))
        try:
            async with asyncio.timeout(SOCKET_OPTIONS["socket_timeout"]):
                if not connection.is_connected:
                    await connection.connect()  # Sending would redial too, but without asking Sentinel where.
                await connection.send_packed_command(packed, check_health=False)
                return [await _reply(connection) for _ in commands]
        except BaseException as error:
            await connection.disconnect(nowait=True)  # Replies still to come would answer the wrong requests.
            if isinstance(error, TimeoutError):
                raise exceptions.TimeoutError from None
            raise


async def _reply(connection: AbstractConnection) -> Any:
    try:
        return await connection.read_response()
    except exceptions.ResponseError as error:
        return error
