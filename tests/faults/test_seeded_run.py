import asyncio
import json

import pytest

from owl_ops.config.settings import SERVICES, WORKERS
from owl_ops.storage.private_redis import remove_unfinished_files
from tests.faults import talks
from tests.faults.cluster import Cluster, size
from tests.faults.history import check
from tests.faults.storm import SETTINGS, Storm
from tests.support import lanes
from tests.support.official import Platform
from tests.support.redis_server import LocalRedis

MESSAGES, PEOPLE, SECONDS, SEED = (
    size("MESSAGES", 240),
    size("PEOPLE", 30),
    size("SECONDS", 40),
    size("SEED", 1),
)

pytestmark = [pytest.mark.faults, lanes.DEADLINES, pytest.mark.timeout(600 + 2 * SECONDS)]


class DurableRedis(LocalRedis):
    """Loses nothing to a kill, so whatever goes missing is OWL's doing. Erased words stay readable."""

    def __init__(self, folder):
        super().__init__(folder, "--appendonly", "yes", "--appendfsync", "always", "--rdbcompression", "no")

    def restart(self):
        remove_unfinished_files(self.folder)
        self.start()


@pytest.fixture
async def platform(request):
    if request.param == "onebot":
        yield None
        return
    async with Platform() as platform:
        platform.friends |= set(talks.PAIRS.values())
        yield platform


@pytest.mark.parametrize(
    ("names", "platform"),
    [((*SERVICES, *WORKERS), "onebot"), (SERVICES, "official")],
    indirect=["platform"],
    ids=["replicas", "official"],
)
async def test_the_guarantees_hold_while_everything_is_killed(names, platform, model, tmp_path):
    settings = SETTINGS | talks.settings(platform.account if platform else str)
    with DurableRedis(tmp_path / "data" / "redis") as server:
        async with Cluster(server.url, model, tmp_path, names, platform, **settings) as cluster:
            storm = Storm(cluster, model, SEED)
            await (talk := talks.Talks(cluster)).begin()
            async with asyncio.TaskGroup() as group:
                group.create_task(storm.talk(MESSAGES, PEOPLE, SECONDS))
                group.create_task(storm.rage(SECONDS, storm.kills(server)))
                group.create_task(talk.go_on(SECONDS))
            await talk.forget()
            history = await storm.aftermath(tmp_path)
            broken, counts = await talk.check(tmp_path)
    verdict = check(history)
    verdict.broken += broken
    verdict.counts += counts
    print(json.dumps({"seed": SEED, "faults": storm.faults, "counts": verdict.counts}, indent=1))
    (tmp_path / "history.txt").write_text(
        "\n".join(map(repr, history.messages + history.letters + history.requests + history.cuts))
    )
    assert not verdict.broken, "\n".join(verdict.broken)
    assert verdict.counts["answered by the model"] > MESSAGES / 2
    assert verdict.counts["talk: arrived"] > len(talk.written) / 2
    assert verdict.counts["erasures"]
    assert history.stored, "the search for markers finds those that were not erased"
