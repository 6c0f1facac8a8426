"""A stack that the last release made, with NapCat, is upgraded in place as CHANGELOG.md says."""

import io
import tarfile
from decimal import Decimal

import pytest

from tests.containers import images
from tests.containers.outside import REPLY
from tests.containers.school import OUTSIDE, School
from tests.containers.stack import HERE, Stack, execute, slowly
from tests.deploy.deployment import ROOT, SELF_MADE, copy_checkout
from tests.gateway.web.visitor import CRISIS
from tests.ops.knowledge.papers import EXAM, word

pytestmark = [pytest.mark.containers, pytest.mark.timeout(1500)]

LAST_RELEASE = "f05c328"
QUESTION = "期中考试的考场在哪里"
LOGIN = "/app/.config/QQ/login"


@pytest.fixture
async def old(base_images, project, tmp_path):
    archive = (await execute("git", "archive", LAST_RELEASE, cwd=ROOT)).out
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(tmp_path / "clone", filter="data")
    stack = Stack(tmp_path / "clone", project, base_images[0], charts=False)
    stack.files = ["docker-compose.yml", HERE / "compose.last-release.yml"]
    stack.env["NAPCAT_IMAGE"] = f"{project}-napcat"
    secrets = {name: f"old{number}" * 8 for number, name in enumerate(SELF_MADE)}
    known_then = {name: value for name, value in OUTSIDE.items() if name != "OWL_SAFETY__RING"}
    stack.write_dotenv(OWL_WEB_CHAT__ENABLED="true", **secrets, **known_then)
    yield stack
    await stack.remove()
    images.succeeds("docker", "image", "rm", f"{project}-napcat", f"{project}-last-release")


async def is_online(stack):
    async def online():
        return (await stack.owl_json("status"))["qq_online"]

    return await slowly(online)


async def ledger(stack):
    total = (await stack.owl_json("cost", "report"))["total"]
    return [Decimal(total[name]) for name in ("calls", "in_hit", "in_miss", "out", "cost_cny")]


async def holdings(stack):
    """What a school would miss, as its commands show it."""
    cases = await stack.owl_json("cases", "list")
    return {
        "cases": [(case["number"], case["level"]) for case in cases],
        "documents": await stack.owl_json("kb", "list"),
        "login": (await stack.inside("napcat", "cat", LOGIN)).out,
    }


async def test_cases_ledger_documents_and_logins_are_whole_afterwards(old):
    stack, school = old, School(old)
    await stack.compose("build")
    napcat = (f"--build-arg=OWL_IMAGE={stack.project}-last-release", f"--tag={stack.env['NAPCAT_IMAGE']}")
    await execute("docker", "build", *napcat, "--file", HERE / "napcat/Dockerfile", HERE.parent)
    await stack.up()
    await is_online(stack)
    (stack.folder / "deploy/site/期中考试.docx").write_bytes(word(EXAM))
    await stack.compose("run", "--rm", "-T", "console", "owl", "kb", "add", "deploy/site/期中考试.docx")
    await school.add_teacher()
    chatting, in_danger = school.student(), school.student()
    for student, words in ((chatting, "今天考试没考好"), (in_danger, CRISIS)):
        await student.insist(words)
        await student.receives("reply")
    (case,) = await stack.owl_json("cases", "list")
    number = case["number"]
    await school.is_sent("pages", number)
    await stack.owl("cases", "note", number, "已经通知班主任")

    async def billed():
        calls = (await stack.owl_json("cost", "report"))["total"]["calls"]
        return calls == (await stack.get_json("outside", "/seen"))["answered"]

    await slowly(billed)
    before, spent = await holdings(stack), await ledger(stack)

    copy_checkout(stack.folder)
    with (stack.folder / ".env").open("a") as dotenv:
        dotenv.write("COMPOSE_PROFILES=napcat\n")
    stack.files = ["docker-compose.yml", "docker-compose.no-charts.yml", HERE / "compose.yml"]
    await stack.up("--build", "--force-recreate")

    assert await holdings(stack) == before
    # It may have grown, since she notes facts once a chat has rested.
    assert all(now >= then > 0 for now, then in zip(await ledger(stack), spent, strict=True))
    assert "明德楼" in str(await stack.owl_json("kb", "search", QUESTION))
    await is_online(stack)
    async with school.teacher() as teacher:
        page = (await teacher.get(f"/cases/{number}")).words
        assert (CRISIS in page, "已经通知班主任" in page) == (True, True)
        await teacher.post(f"/cases/{number}/write", write="老师还在")
    assert "老师还在" in (await in_danger.receives("human"))[0]
    assert (await chatting.history())[0]["text"] == "今天考试没考好"
    assert REPLY in (await chatting.insist("我想再试一次")).text

    # As docs/qq.md advises beside NapCat, and with the secrets that compose made.
    await stack.compose("down")
    stack.files.insert(1, "docker-compose.single.yml")
    stack.write_dotenv(COMPOSE_PROFILES="napcat", **OUTSIDE)
    await stack.up()
    assert "llm" not in await stack.containers()
    await is_online(stack)
    assert (await holdings(stack))["login"] == before["login"]
    assert REPLY in (await chatting.insist("明天还要考英语")).text
