"""Setting up the phones that ring, from the console and the command line, and what doctor makes of them."""

import json
import re

import pytest

from owl_core.clock import MINUTE
from owl_ops.config.settings import EVERYTHING
from owl_ops.console import logins
from owl_ops.health.phones import examine_phones
from owl_safety.cases import phones, week
from tests.ops.console.staff import raise_case
from tests.support.owl import ON_CALL, metric, owl_command

KEY = "s3cretDeviceKey"


@pytest.fixture
async def owl(start, providers):
    names = {"counsellor": "王老师", str(ON_CALL): "王老师", "880002": "李老师"}
    return await start(
        EVERYTHING, safety__on_call=[ON_CALL, 880002], safety__staff_names=names, **providers.settings
    )


async def doctor(owl, **changes):
    safety = owl.assembly.settings.safety.model_copy(update=changes)
    return [f"{each.status} {each.text}" async for each in examine_phones(safety, owl.store)]


async def test_two_phones_of_one_teacher_are_told_apart_and_one_may_fail(owl, counsellor, providers):
    owner = f"qq:{ON_CALL}"
    providers.unknown.add(KEY)
    await counsellor.post("/phones", owner=owner, address=f"bark://{providers.host}/{KEY}", label="旧的那部")
    await counsellor.post("/phones", owner=owner, address=f"bark://{providers.host}/{KEY[::-1]}")
    (old, _), (new, _) = await phones.states(owl.store, owl.assembly.settings.safety)
    for each in (old, new):
        await counsellor.post("/phones/test", owner=owner, phone=each.id)
    await owl.idle()
    listed, today = (await counsellor.get("/phones")).words, (await counsellor.get("/")).words
    assert ("旧的那部" in listed, f"编号 {new.id[:4]}" in listed) == (True, True)
    assert ("没有发出去" in today, "还有别的手机：王老师" in today) == (False, True)


async def test_a_teacher_adds_and_tests_a_phone_whose_address_is_never_shown(owl, counsellor, providers):
    today = (await counsellor.get("/")).words
    assert "叫不醒任何人" in today
    assert "还没有测试过手机响铃：王老师、李老师。" in today
    assert (await doctor(owl))[0].startswith("fail Nobody can be woken: no phone is set")

    owner = f"qq:{ON_CALL}"
    refused = await counsellor.post("/phones", owner=owner, address=f"json://{providers.host}/{KEY}")
    assert (refused.status, "认不出" in refused.words, KEY in refused.text) == (400, True, False)
    address = f"bark://{providers.host}/{KEY}"
    assert (await counsellor.post("/phones", owner="qq:1", address=address)).status == 400
    assert (await counsellor.post("/phones", owner=owner, address=address)).status == 303
    ((phone, _),) = await phones.states(owl.store, owl.assembly.settings.safety)

    async def tested():
        await counsellor.post("/phones/test", owner=owner, phone=phone.id)
        await owl.idle()
        return await counsellor.get("/phones")

    providers.unknown.add(KEY)
    assert "被服务商拒绝（HTTP 400）" in (await tested()).words
    assert "上一次响铃没有发出去：王老师" in (await counsellor.get("/")).words
    assert (await doctor(owl))[-1] == "fail Nobody can be woken, because no phone works."

    providers.unknown.clear()
    page = await tested()
    assert ("测试过" in page.words, KEY in page.text, providers.rings[KEY][0]["level"]) == (
        True,
        False,
        "critical",
    )
    assert "还没有测试过手机响铃：李老师。" in (await counsellor.get("/")).words
    ok, warning = await doctor(owl)
    assert (ok[:2], warning.startswith("warn No phone of their own rings for 李老师.")) == ("ok", True)

    await counsellor.post("/phones/remove", owner=owner, phone=phone.id)
    assert KEY not in await owl.store.redis.get(phones.ADDRESSES.name)


async def test_a_login_that_is_removed_takes_its_phones_along(owl, counsellor):
    await counsellor.post("/phones", owner="console:counsellor", address="13800138000")
    assert "OWL_SAFETY__ALIYUN_TEMPLATE is not set" in (await doctor(owl, aliyun_template=""))[0]
    await logins.remove(owl.store, "test", "counsellor")
    assert "13800138000" not in await owl.store.redis.get(phones.ADDRESSES.name)


@pytest.mark.commands
async def test_the_command_line_adds_tests_and_lists(owl, providers):
    added = await owl_command("phones", "add", "李老师", env=owl.env, stdin="13800138000\n")
    assert added.code == 0, added.err
    tested = await owl_command("phones", "test", env=owl.env)
    assert (tested.code, providers.rings["13800138000"]) == (0, [{"number": "000000"}])
    listed = await owl_command("phones", "list", "--format", "json", env=owl.env)
    assert [(each["who"], each["state"]) for each in json.loads(listed.out)] == [
        ("王老师", "none"),
        ("李老师", "tested"),
    ]
    assert "13800138000" not in added.out + tested.out + listed.out


async def test_a_holder_at_the_console_is_rung_again_until_they_reach_the_student(
    clock, owl, counsellor, providers
):
    await counsellor.post("/phones", owner="console:counsellor", address=f"ntfy://{providers.host}/own")
    number = (await raise_case(owl, "我已经站在天台上了，准备跳下去")).number

    async def after(minutes):
        await clock.run(owl, minutes * MINUTE)
        alarms = json.loads((await counsellor.get("/waiting")).text)["alarms"]
        return len(providers.rings["own"]), [each["kind"] for each in alarms]

    assert await after(1) == (1, ["now"])
    await counsellor.post(f"/cases/{number}/acknowledge")
    assert await after(9) == (1, [])
    assert await after(2) == (2, ["now"])
    await counsellor.post(f"/cases/{number}/reached")
    assert await after(60) == (2, [])
    await counsellor.post(f"/cases/{number}/close", outcome_false_alarm="on")
    assert re.search(
        r"响铃的个案1共响 2 次.*呼叫的个案1.*误报100%", (await counsellor.get("/")).words, re.DOTALL
    )
    await week.measure(owl.store)
    assert [metric("owl_week", figure=name) for name in ("rang", "rings", "false_alarms")] == [1, 2, 1]
