"""Behind Caddy, the limits count each visitor's own address, and nobody can claim another."""

import pytest

from owl_ops.console.authentication import TRIES_PER_NAME_AND_ADDRESS
from tests.containers.school import ROOT_CERTIFICATE, School, Teacher

pytestmark = [pytest.mark.containers, pytest.mark.timeout(1500)]

MESSAGES = 2
SETTINGS = {"OWL_WEB_CHAT__ADDRESS_PER_DAY": MESSAGES}
CLAIMS = [{"X-Forwarded-For": f"203.0.113.{number}"} for number in range(TRIES_PER_NAME_AND_ADDRESS + 1)]


async def from_another_address(stack, what):
    root = (await stack.inside("caddy", "cat", ROOT_CERTIFICATE)).out
    words = ("run", "--rm", "-T", "neighbour", "python", "-m", "tests.containers.neighbour", what)
    return int((await stack.compose(*words, stdin=root)).out)


async def test_the_web_chat_limits_one_visitor_and_not_the_next(school):
    async def statuses(school):
        return [(await school.student().say("你好", claim)).status for claim in CLAIMS[: MESSAGES + 1]]

    assert await statuses(school) == [200] * MESSAGES + [429]
    assert (await statuses(School(school.stack)))[-1] == 429, "the port on loopback believed the claim"
    assert await from_another_address(school.stack, "chat") == 200


async def test_the_console_throttles_one_guesser_and_not_the_next(school):
    async def statuses(port):
        guesser = Teacher(school.stack.url(port), school.tls)
        async with guesser.http:
            return [(await guesser.log_in("nobody", "wrong", headers=claim)).status for claim in CLAIMS]

    assert await statuses("https") == [401] * TRIES_PER_NAME_AND_ADDRESS + [429]
    assert (await statuses("console"))[-1] == 429, "the port on loopback believed the claim"
    assert await from_another_address(school.stack, "login") == 401


async def test_taking_the_address_away_closes_the_public_ports(school):
    school.stack.write_dotenv()
    await school.stack.up()
    assert "caddy" not in await school.stack.containers()
