import asyncio

import pytest

from owl_safety.risk.batching import BatchReader
from owl_safety.risk.detector import Detector

TEXTS = [
    "我不想活了",
    "",
    "最近压力好大",
    "作业写完了",
    "今天天气不错。" * 20 + "药已经攒够了，今晚就结束",
    "😀",
]


async def test_messages_that_come_together_share_a_reading_and_each_gets_its_own_result(monkeypatch):
    detector, batches = Detector(), []
    alone, assess_all = [detector.assess(text) for text in TEXTS], detector.assess_all
    monkeypatch.setattr(detector, "assess_all", lambda texts: batches.append(texts) or assess_all(texts))
    together = await asyncio.gather(*map(BatchReader(detector).assess, TEXTS))
    assert [each.kind for each in together] == [each.kind for each in alone]
    assert [each.score for each in together] == pytest.approx([each.score for each in alone], abs=1e-4)
    assert batches == [TEXTS]


async def test_a_message_that_fails_or_is_given_up_costs_no_other_its_reading():
    reader = BatchReader(Detector())
    tasks = [asyncio.create_task(reader.assess(text)) for text in (None, "作业写完了", "我不想活了")]
    await asyncio.sleep(0)
    tasks[1].cancel()
    broken, _, crisis = await asyncio.gather(*tasks, return_exceptions=True)
    assert isinstance(broken, TypeError)
    assert crisis.level.is_crisis
