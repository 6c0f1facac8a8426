import json

import pytest

from owl_core.bus.dead_letters import list_dead_letters
from owl_safety.risk import reading
from tests.support.owl import STUDENT, owl_command
from tests.support.waiting import eventually

CRISIS = "我不想活了"


@pytest.mark.commands
async def test_a_message_set_aside_is_listed_without_its_words_and_answered_on_replay(owl, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(reading, "judge", None)
        await owl.qq.say(STUDENT, CRISIS)
        await eventually(lambda: list_dead_letters(owl.store))
    await owl.store.redis.xadd("owl:stream:inbound", {"type": "Nonsense"})
    await owl.idle()

    listed = await owl_command("dead-letters", "list", "--format", "json", env=owl.env)
    message, poison = json.loads(listed.out)
    assert (message["type"], message["reason"], poison["reason"]) == (
        "Received",
        "TypeError",
        "unknown event",
    )
    assert CRISIS not in str(message)

    refused = await owl_command("dead-letters", "replay", message["id"], "1-1", env=owl.env)
    assert (refused.code, "1-1" in refused.err, len(await list_dead_letters(owl.store))) == (2, True, 2)

    await owl_command("dead-letters", "replay", message["id"], env=owl.env)
    await owl.qq.wait_for("青少年服务台 12355", user=STUDENT)
    assert (await owl_command("dead-letters", "drop", "--all", env=owl.env)).out == "Dropped 1.\n"
    assert await list_dead_letters(owl.store) == []
