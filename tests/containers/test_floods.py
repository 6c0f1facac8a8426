"""Anonymous floods, under the containers' real limits. `-s` prints the figures."""

import asyncio

import pytest

from tests.containers.cgroups import MB, Cgroup
from tests.containers.school import HOTLINE, School
from tests.containers.stack import slowly
from tests.containers.test_memory import peak_heaps
from tests.gateway.web.visitor import CRISIS
from tests.support import floods

pytestmark = [pytest.mark.containers, pytest.mark.timeout(900)]

MOST_ADDED_MB, MOST_OF_LIMIT, LONGEST_WAIT_SECONDS = 55, 0.4, 30


async def test_floods_keep_out_no_crisis_and_no_teacher_and_near_no_limit(school):
    stack, containers = school.stack, await school.stack.containers()
    groups = {name: Cgroup.of(containers[name]) for name in ("gateway", "console")}
    direct = School(stack)
    await slowly(
        school.has_a_nightly_backup
    )  # The first is taken soon after a start, by a process of its own.
    async with direct.teacher():  # Checking a password takes memory of its own.
        before = {name: group.heap() for name, group in groups.items()}
    async with peak_heaps(groups) as peaks:
        for request, count in [(floods.unfinished_message, 1000), (floods.long_message, 600)]:
            async with (
                floods.flood(stack.ports["chat"], request, count),
                asyncio.timeout(LONGEST_WAIT_SECONDS),
            ):
                assert HOTLINE in (await school.student().say(CRISIS)).text
                await asyncio.sleep(3)
        async with floods.flood(stack.ports["console"], floods.unfinished_login, 1000):
            await asyncio.sleep(3)
            flooded = dict(peaks)
            async with asyncio.timeout(LONGEST_WAIT_SECONDS), school.teacher() as teacher:
                assert (await teacher.request("GET", "/cases")).status == 200
    print("Heaps in MB:", {name: (round(before[name]), round(flooded[name])) for name in groups})
    assert (await stack.restarted(), [name for name, group in groups.items() if group.kills()]) == ([], [])
    for name in groups:
        assert flooded[name] - before[name] < MOST_ADDED_MB, name
        assert peaks[name] < MOST_OF_LIMIT * containers[name]["HostConfig"]["Memory"] / MB, name
