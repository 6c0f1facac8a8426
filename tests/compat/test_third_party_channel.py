import pytest

from owl_core.contracts.events import Priority
from owl_core.runtime import Runtime
from tests.compat import cast
from tests.compat.pager import Pager
from tests.support.waiting import eventually

UNINHERITED = type("Pager", (), {k: v for k, v in vars(Pager).items() if k == "__init__" or k[0] != "_"})
"""A protocol need not be inherited, and then a default added to it does not help."""


@pytest.mark.parametrize("channel", [Pager, UNINHERITED], ids=["inheriting", "structural"])
async def test_it_gets_a_reply_and_a_hotline(channel, owl, redis_url, tmp_path):
    runtime = Runtime(redis_url, tmp_path / "data")
    pager = channel(runtime)

    def shown(account, kind):
        return eventually(lambda: [each[2:] for each in pager.shown if each[:2] == (account, kind)])

    await runtime.start()
    try:
        assert await pager.write("ada", cast.EARLIER)
        [(priority, text)] = await shown("ada", "reply")
        assert priority is Priority.ORDINARY
        assert f"听到了：{cast.EARLIER}" in text

        assert await pager.write("bo", cast.CRISIS)
        [(priority, text)] = await shown("bo", "hotline")
        assert priority is Priority.EPISODE
        assert "12356" in text
        await eventually(lambda: len(set(pager.settled)) == 2)
        assert {Priority.ORDINARY, Priority.EPISODE} <= set(pager.turns)
    finally:
        await runtime.stop(drain_seconds=0)
