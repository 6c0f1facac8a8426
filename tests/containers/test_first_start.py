"""`docker compose up -d` in a fresh clone, and nothing else."""

import asyncio
import json

import pytest

from tests.containers.school import HOTLINE, School
from tests.containers.stack import execute, slowly
from tests.deploy.deployment import OURS
from tests.gateway.web.visitor import CRISIS

pytestmark = [pytest.mark.containers, pytest.mark.timeout(1500)]

SECRETS = {
    "redis/password": {*OURS, "redis"},
    "onebot/OWL_ONEBOT__ACCESS_TOKEN": {"gateway"},
    "grafana/password": {"grafana"},
    "napcat/password": set(),
    "backup/OWL_BACKUP__KEY": {"console"},
}


@pytest.fixture(scope="module", autouse=True)
def started(stack):
    assert not (stack.folder / ".env").exists()
    asyncio.run(stack.up())


async def test_everything_is_healthy_on_loopback_and_not_root(stack):
    containers = await stack.containers()
    assert containers.keys() - {"grafana"} == {*OURS, "redis", "prometheus", "alertmanager"}
    ports = [each["NetworkSettings"]["Ports"].values() for each in containers.values()]
    assert {bound["HostIp"] for each in ports for port in each for bound in port or ()} == {"127.0.0.1"}
    for service in containers:
        assert int((await stack.inside(service, "id", "-u")).out) != 0
    assert await stack.restarted() == []


async def test_the_image_holds_no_tools(stack):
    programs = (await stack.inside("console", "ls", "/opt/owl/bin")).out.decode().split()
    assert {"owl", "pytest", "ruff", "uv", "pip"} & set(programs) == {"owl"}


async def test_with_no_key_a_student_in_danger_gets_the_hotline_and_a_case(stack):
    answer = await School(stack).student().say(CRISIS)
    assert HOTLINE in dict(answer.results)["hotline"]
    assert len(await stack.owl_json("cases", "list")) == 1


async def test_it_says_what_is_missing_and_nothing_about_qq_being_offline(stack):
    doctor = (await stack.inside("console", "owl", "doctor", check=False)).out.decode()
    status = await stack.owl("status")
    assert "Nobody can be woken" in doctor
    assert "No API key" in doctor
    assert "Nobody is on call" in doctor
    assert "owl backup --show-key" in doctor
    assert "loopback" not in doctor
    assert "offline" not in (doctor + status).lower()
    assert "Alerts reach nobody" in await stack.logs("alertmanager")

    async def scraped():
        return await stack.values("sum(up)") == [len(OURS)]

    await slowly(scraped)
    assert await stack.values("owl_qq_online == 0") == []


async def test_each_secret_is_only_where_it_is_needed_and_on_no_command_line(stack):
    made = {path: await stack.secret(path) for path in SECRETS}
    assert len({secret for secret in made.values() if len(secret) >= 32}) == len(SECRETS)
    containers, public = await stack.containers(), await stack.logs()
    for service, container in containers.items():
        held = (await stack.inside(service, "sh", "-c", "env; cat /secrets/*/*", check=False)).out.decode()
        expected = {path for path, owners in SECRETS.items() if service in owners}
        assert {path for path, secret in made.items() if secret in held} == expected, service
        public += json.dumps(container) + (await execute("docker", "top", container["Id"])).out.decode()
    assert [path for path, secret in made.items() if secret in public] == []
    assert "NOAUTH" in (await stack.inside("redis", "redis-cli", "ping", check=False)).out.decode()


async def test_redis_starts_by_deleting_what_a_killed_rewrite_left(stack):
    await stack.inside("redis", "touch", "temp-1.rdb", "appendonlydir/temp-1.rdb")
    await stack.compose("restart", "redis")
    await stack.healthy()
    assert (await stack.inside("redis", "find", "/data", "-name", "temp-1.rdb")).out == b""


async def test_secrets_outlast_the_containers_and_one_in_dotenv_wins(stack):
    student, before = School(stack).student(), await stack.secret("redis/password")
    await student.insist("今天降温了")
    await stack.compose("down")
    stack.write_dotenv(REDIS_PASSWORD="ourOwnPassword")
    await stack.up()
    assert await stack.secret("redis/password") == before
    assert (await stack.redis("config", "get", "requirepass")).split() == ["requirepass", "ourOwnPassword"]
    assert (await student.history())[0]["text"] == "今天降温了"
