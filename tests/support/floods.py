"""Crowds of raw requests, for a server that the test has started on this machine."""

import asyncio
import contextlib
import json
import resource

BODY_BYTES = 61_000


def long_message(number, *, finished=True):
    body = json.dumps({"text": "今天的作文写的是春天。" * (BODY_BYTES // 33)}, ensure_ascii=False).encode()
    head = f"POST /api/chat HTTP/1.1\r\nHost: owl\r\nX-Client-ID: flood-{number:06}\r\nConnection: close"
    return f"{head}\r\nContent-Length: {len(body) + (not finished)}\r\n\r\n".encode() + body


def unfinished_message(number):
    return long_message(number, finished=False)


def unfinished_login(_):
    head = "POST /console/login HTTP/1.1\r\nHost: owl\r\nContent-Type: application/x-www-form-urlencoded"
    return f"{head}\r\nContent-Length: {BODY_BYTES + 1}\r\n\r\n".encode() + b"x" * BODY_BYTES


def endless_head(_):
    return b"GET / HTTP/1.1\r\n" + b"".join(b"X-%d: %s\r\n" % (n, b"x" * 4000) for n in range(15))


def silence(_):
    return b""


@contextlib.asynccontextmanager
async def flood(port, request, count):
    """Yields a reader for each connection, which stays open."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 16_384) if most > 0 else 16_384, most))
    opened = []
    try:
        for number in range(count):
            opened.append(await asyncio.open_connection("127.0.0.1", port))
            opened[-1][1].write(request(number))
        yield [reader for reader, _ in opened]
    finally:
        for _, writer in opened:
            writer.transport.abort()
