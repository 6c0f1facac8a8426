import pytest

from owl_gateway.channels.official import health, ladder, session
from tests.support.official import Platform, openid
from tests.support.owl import ON_CALL, SCALE


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    for name in ("RETRY_SECONDS", "RATE_LIMIT_SECONDS"):
        monkeypatch.setattr(ladder, name, [seconds * SCALE for seconds in getattr(ladder, name)])
    monkeypatch.setattr(health, "TRIAL_SECONDS", health.TRIAL_SECONDS * SCALE)
    monkeypatch.setattr(session, "FIRST_REDIAL_SECONDS", session.FIRST_REDIAL_SECONDS * SCALE)


@pytest.fixture
async def platform():
    async with Platform() as platform:
        platform.friends.add(ON_CALL)
        yield platform


@pytest.fixture
async def launch(platform, start):
    """The whole product with the official bot beside NapCat, and a teacher on call there."""

    async def launch(connects=True, **changes):
        owl = await start(**platform.settings | {"safety__on_call": [openid(ON_CALL)]} | changes)
        if connects:
            await platform.connected()
        return owl

    return launch


@pytest.fixture
async def owl(launch):
    return await launch()
