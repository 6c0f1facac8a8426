"""One service is killed and never comes back, and then a student in danger writes."""

import time

import pytest

from owl_ops.config.settings import WORKERS
from tests.faults.cluster import CRISIS, HOTLINE, OUTAGE, PATIENCE, Cluster
from tests.support import lanes
from tests.support.owl import ON_CALL, OTHER, STUDENT

pytestmark = [pytest.mark.faults, lanes.DEADLINES, pytest.mark.timeout(300)]


@pytest.mark.parametrize("service", WORKERS)
async def test_the_student_still_gets_the_numbers(service, redis_url, model, tmp_path):
    async with Cluster(redis_url, model, tmp_path, safety__on_call=[ON_CALL]) as cluster:
        await cluster[service].stop(9)
        asked = time.time()
        await cluster.qq.say(STUDENT, CRISIS)
        # Unscreened for 10 s earns the outage line; otherwise the hotline waits 5 s at most for a reply.
        line, seconds = (OUTAGE, 12) if service == "safety" else (HOTLINE, 6)
        sent = await cluster.qq.wait_for(line, STUDENT)
        assert "12356" in sent.text
        assert sent.at - asked < seconds
        if service != "safety":
            await cluster.qq.wait_for("需要人工", ON_CALL)


async def test_with_the_gateway_down_nothing_is_heard_until_it_returns(redis_url, model, tmp_path):
    async with Cluster(redis_url, model, tmp_path) as cluster:
        await cluster.qq.say(OTHER, "今天学了导数")
        await cluster.qq.wait_for("听到了", OTHER)
        await cluster["gateway"].stop(9)
        cluster.qq.message(STUDENT, CRISIS)
        await cluster["gateway"].start()
        await cluster.qq.wait_for(HOTLINE, STUDENT, timeout=PATIENCE)
