"""The two places where the adapter goes past faststream's public API. An upgrade must not undo them."""

from faststream.redis import StreamSub

from owl_core.bus.consumer import Subscription
from owl_core.contracts.events import Erased, Origin
from tests.support.waiting import eventually


async def handle_three(runtime):
    handled = []

    async def handle(event, _):
        handled.append(event)

    runtime.bus.subscribe(Subscription(Erased.home, "test", {Erased: handle}))
    await runtime.start()
    for count in range(1, 4):
        await runtime.store.publish(Erased(cause=Origin()))
        await eventually(lambda count=count: len(handled) == count)


async def test_only_owl_creates_the_group(runtime):
    await runtime.store.redis.config_resetstat()
    await handle_three(runtime)
    assert (await runtime.store.redis.info("commandstats"))["cmdstat_xgroup|create"]["calls"] == 1


async def test_a_read_does_not_copy_its_subscription(runtime, monkeypatch):
    copies = []
    assert "add_prefix" in vars(StreamSub)
    monkeypatch.setattr(StreamSub, "__deepcopy__", lambda self, _: copies.append(self) or self, raising=False)
    await handle_three(runtime)
    assert copies == []
