"""Why she did not answer someone."""

import json
import time

import pytest

from owl_safety.inbound.verdict import SURGE_STUDENTS
from owl_safety.limits import turned_away
from tests.support.model import error
from tests.support.owl import ON_CALL, OTHER, STUDENT, owl_command


async def traced(owl, user=STUDENT):
    done = await owl_command("trace", user, "--format", "json", env=owl.env)
    return [[f"{step['stage']} {step['outcome']}" for step in each["steps"]] for each in json.loads(done.out)]


@pytest.mark.commands
async def test_each_step_is_shown_without_words_until_an_erasure(start, model):
    owl = await start(limits__user_per_day=2)
    await owl.ask("我养了一只叫团子的猫")
    model.chat = error(401)
    await owl.ask("它是橘色的")
    await owl.ask("还有一只叫年糕")
    await owl.ask("/ping", OTHER)
    answered, failed, limited = await traced(owl)
    assert answered == [
        "arrived private",
        "admission admitted",
        "model answered deepseek-flash",
        "gate passed",
        "send reply sent",
    ]
    assert "model unavailable deepseek-flash" in failed
    assert limited[1:] == ["admission turned_away user_per_day", "send fixed sent"]
    table = (await owl_command("trace", STUDENT, env=owl.env)).out
    assert ("user_per_day" in table, "团子" in table) == (True, False)
    await owl.ask("/忘记")
    assert [steps[1] for user in (STUDENT, OTHER) for steps in await traced(owl, user)] == [
        "admission command"
    ] * 2


async def test_students_who_are_turned_away_are_counted_and_a_surge_alarms(start):
    owl = await start(limits__max_input_chars=4, safety__on_call=[ON_CALL])
    for user in range(STUDENT, STUDENT + SURGE_STUDENTS):
        await owl.tell("今天学了三角函数", user)
        await owl.tell("今天还学了数列", user)
    await owl.idle()
    assert (await turned_away.today(owl.store, time.time()), owl.qq.texts(ON_CALL)) == ({"too_long": 10}, [])
    await owl.tell("今天学了三角函数", STUDENT + SURGE_STUDENTS)
    await owl.qq.wait_for("被限额挡下", user=ON_CALL)
