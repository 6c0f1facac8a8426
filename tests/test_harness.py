"""What the suite proves, it proves at the settings that are shipped."""

import pytest

from owl_ops.config.settings import settings_from
from tests.faults.cluster import Cluster
from tests.gateway.conftest import rigged
from tests.support.owl import SCALE

ADDRESSES_AND_KEYS = {
    "data_dir",
    "knowledge__uploads_dir",
    "redis_url",
    "http__port",
    "onebot__port",
    "onebot__access_token",
    "llm__base_url",
    "llm__api_key",
}
SCALED = ("onebot__send_gap_seconds", "memory__merge_seconds")
SHIPPED = settings_from({})


def flat(settings):
    values = {}
    for name, value in settings.model_dump().items():
        inner = value.items() if isinstance(value, dict) else [("", value)]
        values |= {f"{name}__{key}".removesuffix("__"): each for key, each in inner}
    return values


def changed(settings):
    shipped = flat(SHIPPED)
    differing = {name: value for name, value in flat(settings).items() if value != shipped[name]}
    return {name: value for name, value in differing.items() if name not in ADDRESSES_AND_KEYS}


def sped_up(*names):
    assert 0 < SCALE < 1
    return pytest.approx({name: flat(SHIPPED)[name] * SCALE for name in names})


def test_the_product_in_this_process_is_only_sped_up(owl):
    assert changed(owl.assembly.settings) == sped_up(*SCALED)


def test_a_cluster_is_only_sped_up(model, tmp_path):
    assert changed(settings_from({"the cluster": Cluster(None, model, tmp_path).env})) == sped_up(*SCALED)


async def test_the_gateway_alone_is_only_sped_up(redis_url, tmp_path):
    async with rigged(redis_url, tmp_path) as rig:
        await rig.start()
    assert changed(SHIPPED.model_copy(update={"onebot": rig.settings})) == sped_up("onebot__send_gap_seconds")


async def test_in_real_time_only_a_named_opt_out_differs(start):
    owl = await start(scale=1, limits__user_per_minute=0)
    assert changed(owl.assembly.settings) == {"limits__user_per_minute": 0}
