import asyncio
import threading

from owl_llm.knowledge.index import Index
from owl_ops.knowledge.keeping import Keeper, Upload
from tests.support.waiting import eventually


async def test_replies_go_on_from_the_old_index_while_an_upload_is_indexed(owl, model, monkeypatch):
    started, release, load = threading.Event(), threading.Event(), Index.load

    def slowly(*folders):
        started.set()
        release.wait(30)
        return load(*folders)

    monkeypatch.setattr(Index, "load", slowly)
    notice = Upload.read("须知.txt", "食堂须知\n早餐 6:20 开始供应。".encode())
    Keeper(owl.assembly.settings.knowledge, "teacher").add(notice, None, None)
    try:
        await eventually(started.is_set)
        async with asyncio.timeout(10):
            assert await owl.ask("早餐几点开始") == ["听到了：早餐几点开始"]
        assert "6:20" not in str(model.calls()[-1])
    finally:
        release.set()
    await eventually(lambda: owl.assembly.writer.library.search("早餐几点开始"))
