import asyncio
import secrets

import pytest

from tests.containers import cgroups, images
from tests.containers.school import open_school
from tests.containers.stack import Stack
from tests.deploy.deployment import copy_checkout


@pytest.fixture(scope="session")
def engine():
    if not images.succeeds("docker", "info"):
        pytest.skip("No Docker engine answers here, so nothing was tested in containers.")


@pytest.fixture(scope="session")
def base_images(engine, pytestconfig):
    """The value of IMAGE_MIRROR, and whether the images there are the real ones."""
    real = images.real_mirror()
    said = f"the real images from {real}" if real else "stand-in images, without Grafana"
    with pytestconfig.pluginmanager.get_plugin("capturemanager").global_and_fixture_disabled():
        print(f"\nThe containers run on {said}.")
    return real or images.stand_in_mirror(), bool(real)


@pytest.fixture(scope="session")
def project(engine):
    """A name that no other stack on this host has. The modules take turns with it, and share its image."""
    name = f"owltest{secrets.token_hex(4)}"
    yield name
    images.succeeds("docker", "image", "rm", f"{name}-companion:0.1.0")
    asyncio.run(cgroups.remove_empty(f"{name}.slice"))


@pytest.fixture(scope="module")
def stack(base_images, project, tmp_path_factory):
    """A fresh clone that has not been started."""
    mirror, real = base_images
    stack = Stack(copy_checkout(tmp_path_factory.mktemp("clone")), project, mirror, charts=real)
    yield stack
    asyncio.run(stack.remove())


@pytest.fixture(scope="module")
def school(stack, request):
    """Started with the module's SETTINGS, if it has any."""
    return asyncio.run(open_school(stack, **getattr(request.module, "SETTINGS", {})))
