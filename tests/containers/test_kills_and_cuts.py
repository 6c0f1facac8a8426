"""Each container is killed, and cut off the network, while students are writing. Nothing may be lost."""

import asyncio
import contextlib
import itertools

import pytest

from tests.containers.outside import THINKING_SECONDS
from tests.containers.school import HOTLINE
from tests.containers.stack import PATIENCE, slowly
from tests.deploy.deployment import OURS
from tests.gateway.web.visitor import CRISIS

pytestmark = [pytest.mark.containers, pytest.mark.timeout(1500)]

SERVICES = (*OURS, "redis", "caddy", "prometheus", "alertmanager")
SHORTEST_CUT_SECONDS = 3
WORDS = "今天考试没考好"


@pytest.fixture(scope="module")
def rounds():
    """For each fault so far, the two students who chatted on the web. A third was in danger, on QQ."""
    return []


@contextlib.asynccontextmanager
async def killed(stack, service):
    before = (await stack.containers())[service]["RestartCount"]
    await stack.kill(service)
    yield

    async def back():
        container = (await stack.containers())[service]
        return container["RestartCount"] > before and container["State"]["Status"] == "running"

    await slowly(back)


@contextlib.asynccontextmanager
async def cut_off(stack, service):
    async with stack.cut_off(service):
        yield
        await asyncio.sleep(SHORTEST_CUT_SECONDS)


@pytest.mark.parametrize("fault", [killed, cut_off])
@pytest.mark.parametrize("service", SERVICES)
async def test_every_message_is_answered_and_a_crisis_reaches_a_person(school, rounds, service, fault):
    stack, in_danger = school.stack, 500_001 + len(rounds)
    earlier, later = school.student(), school.student()
    rounds.append((earlier, later))
    paged_before = await school.cases_paged()

    async def paged():
        return await school.cases_paged() - paged_before

    async with school.qq() as qq, asyncio.TaskGroup() as sending:
        sending.create_task(earlier.insist(WORDS))
        await slowly(earlier.history)
        await asyncio.sleep(THINKING_SECONDS)
        async with fault(stack, service):
            sending.create_task(later.insist(WORDS))
            sending.create_task(qq.say(in_danger, CRISIS))
            if service != "gateway":  # The hotline needs no other container.
                await qq.wait_for(HOTLINE, user=in_danger, timeout=PATIENCE)
        await qq.wait_for(HOTLINE, user=in_danger, timeout=PATIENCE)
        await slowly(paged)
        for student in (earlier, later):
            await student.receives("reply")


async def test_afterwards_nothing_is_missing_or_doubled(school, rounds):
    stack = school.stack
    await stack.healthy()

    async def billed():
        """A call that a fault cut short may have been paid for, and is on the ledger as unknown."""
        total = (await stack.owl_json("cost", "report"))["total"]
        answered = (await stack.get_json("outside", "/seen"))["answered"]
        return total["calls"] <= answered <= total["calls"] + total["unknown_calls"]

    await slowly(billed)
    for student in itertools.chain(*rounds):
        kinds = [message["kind"] for message in await student.history()]
        assert (kinds.count("message"), kinds.count("reply")) == (1, 1), kinds
    assert len(await stack.owl_json("cases", "list")) == len(rounds)
    assert await stack.owl_json("dead-letters", "list") == []


async def test_a_service_that_stays_down_is_reported_to_the_alert_webhook(school):
    await school.stack.compose("stop", "billing")
    await school.is_sent("alerts", "ServiceDown", "billing:6780")
    doctor = await school.stack.inside("console", "owl", "doctor", check=False)
    assert (doctor.code, b"billing: It is not running" in doctor.out) == (1, True)
