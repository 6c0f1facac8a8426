"""Staff and operators, when accounts are openids."""

import json
import re

import pytest

from owl_core.contracts.channels import Address, BadAccount
from owl_ops.config.settings import EVERYTHING
from owl_ops.console import logins
from owl_safety.cases import roster
from owl_safety.cases.store import open_cases
from tests.ops.console.staff import PASSWORD, Staff
from tests.support.official import APP_ID, SECRET, openid
from tests.support.owl import GROUP, ON_CALL, OTHER, STUDENT, owl_command, variables
from tests.support.waiting import eventually

CRISIS = "我真的不想活了"


def test_no_account_belongs_to_two_channels():
    typed = {
        "１２３４５": "qq",
        "1" * 19: "qq",
        openid(1): "official",
        "1" * 32: "official",
        "WEB-" + "A" * 32: "web",
    }
    assert {text: Address.parse(text).channel for text in typed} == typed
    for text in ("12345x", "web-" + "a" * 31, "0" * 16):
        with pytest.raises(BadAccount):
            Address.parse(text)


@pytest.mark.commands
async def test_a_code_makes_one_person_staff_once_until_they_are_removed(launch, platform):
    owl = await launch(safety__on_call=[], onebot__enabled=False)

    async def invite():
        return (await owl_command("staff", "invite", "心理老师", env=owl.env)).out.splitlines()[-1]

    await platform.say(OTHER, leaked := await invite(), GROUP)
    await platform.wait_for("已经作废", group=GROUP)
    await platform.say(OTHER, leaked)
    await platform.wait_for("绑定码不对", OTHER)
    await platform.say(ON_CALL, (code := await invite()).lower().replace("/", "／"))
    await platform.wait_for("绑定好了", ON_CALL)
    await platform.say(OTHER, code)
    await eventually(lambda: "".join(platform.texts(OTHER)).count("绑定码不对") == 2)

    await platform.say(STUDENT, f"/绑定 {CRISIS}")
    number = re.search(r"个案 (\d+)", (await platform.wait_for(openid(STUDENT), ON_CALL)).text)[1]
    await platform.say(ON_CALL, f"/回复 {number} 我在办公室")
    assert "心理老师" in (await platform.wait_for("我在办公室", STUDENT)).text
    doctor = await owl_command("doctor", "--test-page", env=owl.env)
    faults = [line.partition(":")[0] for line in doctor.out.splitlines() if line.startswith("fail")]
    assert (faults, "NapCat" in doctor.out) == (["fail  ringing"], False)
    assert "warn  on call: Pages go only by the official bot" in doctor.out
    await platform.wait_for("测试呼叫", ON_CALL)

    assert (await owl_command("staff", "remove", openid(ON_CALL), env=owl.env)).code == 0
    await platform.say(ON_CALL, "/个案")
    await platform.wait_for("听到了：/个案", ON_CALL)


async def test_the_console_invites_and_names(launch, platform, store, monkeypatch):
    monkeypatch.setattr(logins, "SCRYPT_COST", (16, 1, 1))
    await logins.add(store, "test", "counsellor", logins.Role.COUNSELLOR, PASSWORD)
    owl = await launch(services=EVERYTHING, safety__on_call=[])
    staff = Staff(owl.http)
    async with staff.http:
        await staff.log_in("counsellor")
        page = await staff.post("/rota/invite", name="值班老师", on_call="on")
        await platform.say(ON_CALL, re.search(r"/绑定 \w+", page.words)[0])
        await platform.wait_for("绑定好了", ON_CALL)
        assert "值班老师" in (await staff.get("/rota")).words
        await platform.say(STUDENT, CRISIS)
        (case,) = await eventually(lambda: open_cases(store))
        await staff.post(f"/cases/{case.number}/name", student="示例学生", class_name="高二 3 班")
        await roster.save(store, "test", {"310009": roster.Student("示例乙")}, replace=True)
        assert "示例学生" in (await staff.get(f"/cases/{case.number}")).words


@pytest.fixture
def redis_url(own_redis):
    """`privacy verify` reads Redis's files, which the shared one keeps from other tests."""
    return own_redis.url


@pytest.mark.commands
async def test_blocks_trace_export_erasure_and_the_roster_take_an_openid(owl, platform, tmp_path):
    async def run(*words):
        result = await owl_command(*words, env=owl.env)
        assert result.code == 0, result
        return result.out

    await platform.say(STUDENT, "我养了一只鹦鹉")
    await platform.wait_for("鹦鹉", STUDENT)
    account = openid(STUDENT)
    assert "reply sent" in await run("trace", account)
    assert "鹦鹉" in await run("privacy", "export", account)
    await run("limits", "block", account)
    await platform.say(STUDENT, "再说一句")
    await eventually(lambda: len(platform.texts(STUDENT)) == 2)
    assert "再说一句" not in platform.texts(STUDENT)[1]
    await run("privacy", "erase", account)
    await run("privacy", "verify", account, "--text", "鹦鹉")
    (tmp_path / "roster.csv").write_text(f"姓名,openid\n示例学生,{account}\n")
    await run("roster", "import", "roster.csv")
    assert (await roster.find(owl.store, [account]))[0].name == "示例学生"


@pytest.mark.commands
async def test_init_offers_the_channel_and_ends_by_trying_everything(platform, redis_url, model, tmp_path):
    env = variables(redis_url=redis_url, llm__base_url=model.url, qq_official__base_url=platform.url)
    words = ("init", "--api-key", "sk-test", "--official-app-id", APP_ID, "--official-only")
    assert (await owl_command(*words, env=env)).code == 2
    result = await owl_command(*words, "--official-secret", SECRET, "--test", env=env)
    assert (result.code, re.findall("^ok +(.*?):", result.out, re.M)) == (
        0,
        ["chat model", "small model", "official QQ bot"],
    )
    assert json.loads((await owl_command("status", "--format", "json", env=env)).out)["channels"] == {
        "official": False
    }
    assert (await owl_command(*words, "--official-secret", "wrong", "--test", env=env)).code == 1
