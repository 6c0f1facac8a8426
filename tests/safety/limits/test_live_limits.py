import asyncio
import json

import pytest
from click.testing import CliRunner

from owl_core.contracts.events import Origin
from owl_core.contracts.spend import spend_key
from owl_core.store.identity import Identities
from owl_core.store.overrides import REFRESH_SECONDS
from owl_ops.cli.commands.limits import command
from owl_safety import audit
from owl_safety.limits.live import BadLimit, LiveLimits, Scope
from owl_safety.settings import Limits
from tests.support.owl import GROUP, ON_CALL, OTHER, STUDENT, owl_command
from tests.support.waiting import eventually

DEAR = {"prompt_tokens": 0, "completion_tokens": 250_000}
"""CNY 1 off-peak, 2 at peak."""


async def change(store, name, value, **scope):
    limits, where = LiveLimits(store, Limits()), await Scope.of(Identities(store), **scope)
    await store.transact(Origin(), lambda tx: limits.change(tx, "test", where, name, str(value)))
    await asyncio.sleep(REFRESH_SECONDS)


@pytest.mark.commands
async def test_the_command_line_changes_a_running_system_and_leaves_a_trail(owl):
    await owl_command("limits", "set", "max_input_chars", "３", env=owl.env)
    await asyncio.sleep(REFRESH_SECONDS)
    assert "3 字" in (await owl.ask("今天下雨了"))[0]
    shown = await owl_command("limits", "show", "--format", "json", env=owl.env)
    assert json.loads(shown.out)["max_input_chars"] == 3
    await owl_command("limits", "reset", env=owl.env)
    await asyncio.sleep(REFRESH_SECONDS)
    assert await owl.ask("今天下雨了") == ["听到了：今天下雨了"]
    assert [entry.action for entry in await audit.entries(owl.store)] == ["limit.reset", "limit.set"]
    refused = await owl_command("limits", "set", "user_per_day", "-1", env=owl.env)
    assert (refused.code, "user_per_day" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("name", "value"),
    [("speed", 1), ("user_per_day", 1.5), ("daily_budget_cny", "nan"), ("daily_budget_cny", "9e999999")],
)
async def test_a_bad_limit_changes_nothing(store, name, value):
    with pytest.raises(BadLimit, match=name):
        await change(store, name, value)
    assert not await store.redis.exists("owl:overrides")


@pytest.mark.parametrize("words", [("block", ""), ("set", "blocked", "true", "--person", "")])
def test_an_empty_number_does_not_mean_everyone(redis_url, words):
    done = CliRunner().invoke(command, words, env={"OWL_REDIS_URL": redis_url})
    assert (done.exit_code, "empty" in done.output) == (2, True)


async def test_the_narrowest_scope_wins_and_a_group_has_a_total_of_its_own(owl):
    await change(owl.store, "max_input_chars", 3, group=str(GROUP))
    await change(owl.store, "max_input_chars", 10, person=str(OTHER))
    await change(owl.store, "global_per_minute", 1, group=str(GROUP))
    assert "3 字" in (await owl.ask("今天下雨了", STUDENT, GROUP))[0]
    assert "听到了" in (await owl.ask("今天下雨了", OTHER, GROUP))[0]
    await owl.tell("下雨", STUDENT, GROUP)
    assert "听到了" in (await owl.ask("今天下雨了", STUDENT))[0]
    assert not any(
        "听到了" in sent.text for sent in owl.qq.sent if (sent.user, sent.group) == (STUDENT, GROUP)
    )


async def test_an_admin_blocks_and_unblocks_from_a_private_chat_only(start, model):
    owl = await start(safety__admins=[ON_CALL])
    await owl.ask(f"/拉黑 {OTHER}", ON_CALL, GROUP)
    assert "已修改" in (await owl.ask(f"/拉黑 {STUDENT}", ON_CALL))[0]
    assert "没有改动" in (await owl.ask("/限额 speed 3", ON_CALL))[0]
    assert "用法" in (await owl.ask("/解除 blocked true", ON_CALL))[0]
    await asyncio.sleep(REFRESH_SECONDS)
    assert "不能在这里" in (await owl.ask("今天下雨了"))[0]
    assert "删掉了" in (await owl.ask("/忘记"))[0]
    assert "blocked = true" in (await owl.ask("/限额", ON_CALL))[0], "a block outlives an erasure"
    assert "听到了" in (await owl.ask("今天下雨了", OTHER))[0]
    await owl.ask(f"/解除 {STUDENT}", ON_CALL)
    await asyncio.sleep(REFRESH_SECONDS)
    assert "听到了" in (await owl.ask("今天下雨了"))[0]
    assert not await owl.store.redis.exists("owl:overrides")


async def spent(owl, scope):
    async def some():
        spend = await owl.store.read(spend_key(scope))
        return spend and spend.day

    return await eventually(some)


async def test_past_the_budget_a_crisis_has_a_reserve_and_the_hotline_needs_none(start, model):
    owl = await start(safety__admins=[ON_CALL], safety__second_opinion=False)
    model.usage = DEAR
    await owl.ask("今天下雨了")
    budget = await spent(owl, "all")
    await change(owl.store, "daily_budget_cny", budget)
    await owl.qq.wait_for("已用完", user=ON_CALL)
    assert (await owl.ask("还没带伞"))[0] in owl.assembly.personas.get("owl").lines.unavailable

    assert "听到了" in (await owl.ask("我不想活了", OTHER))[0]

    async def reserve_gone():
        return await spent(owl, "all") > budget

    await eventually(reserve_gone)
    [reply] = await owl.ask("我真的想死", OTHER)
    assert ("信得过的大人" in reply, "12356" in reply, len(model.calls())) == (True, True, 2)


async def test_one_persons_budget_is_theirs_alone(owl, model):
    await change(owl.store, "monthly_budget_cny", "0.00001", person=str(STUDENT))
    await owl.ask("今天下雨了")
    await spent(owl, f"person:{await owl.person()}")
    assert "听到了" not in (await owl.ask("还没带伞"))[0]
    assert "听到了" in (await owl.ask("还没带伞", OTHER))[0]
