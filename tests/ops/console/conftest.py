import pytest

from owl_ops.config.settings import EVERYTHING
from owl_ops.console import logins
from owl_ops.console.logins import Role
from tests.ops.console.staff import PASSWORD, Staff


@pytest.fixture(autouse=True)
async def accounts(store, monkeypatch):
    """One login of each role, named for it, hashed cheaply."""
    monkeypatch.setattr(logins, "SCRYPT_COST", (16, 1, 1))
    for role in Role:
        await logins.add(store, "test", role, role, PASSWORD)


@pytest.fixture
async def owl(start):
    return await start(services=EVERYTHING)


@pytest.fixture
async def arrive():
    opened = []

    async def arrive(owl, name=None):
        opened.append(staff := Staff(owl.http))
        if name:
            assert (await staff.log_in(name)).status == 303
        return staff

    yield arrive
    for staff in opened:
        await staff.http.close()


@pytest.fixture
async def counsellor(owl, arrive):
    return await arrive(owl, "counsellor")


@pytest.fixture
async def technician(owl, arrive):
    return await arrive(owl, "technician")
