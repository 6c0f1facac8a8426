import asyncio
import inspect
import time


async def eventually(condition, timeout=20):
    """The first truthy value of `condition`, which may be async."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        assert time.monotonic() < deadline, f"still not true after {timeout} s"
        await asyncio.sleep(0.02)
