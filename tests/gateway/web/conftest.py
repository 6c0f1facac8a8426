import pytest

from tests.gateway.web.visitor import Visitor


@pytest.fixture
async def owl(start):
    return await start(web_chat__enabled=True)


@pytest.fixture
def visitor(owl):
    return Visitor(owl.http)
