"""What Caddy makes of each kind of address. It has no network here, and only prints its configuration."""

import json

import pytest

from tests.containers import images
from tests.containers.stack import execute
from tests.deploy.deployment import DEPLOY

pytestmark = [pytest.mark.containers, pytest.mark.timeout(1500)]


@pytest.fixture
def adapt(base_images):
    (image,) = (f"{base_images[0]}/{name}" for name in images.named() if "caddy" in name)
    run = ("docker", "run", "--rm", "--network=none", f"--volume={DEPLOY}/caddy:/owl:ro")
    return lambda address: execute(
        *run, f"--env=PUBLIC_ADDRESS={address}", image, "sh", "/owl/start.sh", "adapt", check=False
    )


@pytest.mark.parametrize(
    ("address", "issuer"),
    [
        ("owl.example.org", {"module": "acme"}),
        ("10.school.example.org", {"module": "acme"}),
        ("203.0.113.7", {"module": "acme", "profile": "shortlived"}),
        ("172.32.0.1", {"module": "acme", "profile": "shortlived"}),
        ("172.16.0.1", {"module": "internal"}),
        ("owl.internal", {"module": "internal"}),
    ],
)
async def test_the_certificate_suits_the_address(adapt, address, issuer):
    done = await adapt(address)
    assert done.code == 0, done.err
    policies = json.loads(done.out)["apps"]["tls"]["automation"]["policies"]
    assert [each["issuers"] for each in policies if address in each.get("subjects", ())] == [[issuer]]


@pytest.mark.parametrize(
    "address",
    [
        "https://owl.example.org",
        "owl.example.org:8443",
        "a.org b.org",
        "owl。example。org",
        "203.0.113",
        "owl",
    ],
)
async def test_anything_else_is_refused_with_an_example(adapt, address):
    done = await adapt(address)
    assert (done.code, "PUBLIC_ADDRESS must be" in done.err) == (2, True)
