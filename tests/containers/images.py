"""Where the base images come from: the real ones if they can be had, and otherwise stand-ins."""

import os
import re
import subprocess
from pathlib import Path

from tests.deploy.deployment import ROOT

PULL_SECONDS = 300
STAND_INS = "localhost/owl-stand-in"
"""As IMAGE_MIRROR, it asks for the stand-ins without trying any registry."""
NAMED = re.compile(r"\$\{IMAGE_MIRROR[^}]*}/((?:library|prom|grafana)/[\w:.-]+)")


def succeeds(*words, timeout=60):
    try:
        return subprocess.run(words, capture_output=True, timeout=timeout).returncode == 0
    except (FileNotFoundError, subprocess.TimeoutExpired):
        return False


def named():
    return NAMED.findall((ROOT / "Dockerfile").read_text() + (ROOT / "docker-compose.yml").read_text())


def is_here(image):
    return succeeds("docker", "image", "inspect", image)


def real_mirror():
    """IMAGE_MIRROR or Docker Hub, if every image is here or can be pulled from there."""
    mirror = os.environ.get("IMAGE_MIRROR") or "docker.io"
    if mirror == STAND_INS:
        return None
    images = [f"{mirror}/{name}" for name in named()]
    found = (is_here(image) or succeeds("docker", "pull", image, timeout=PULL_SECONDS) for image in images)
    return mirror if all(found) else None


def stand_in_mirror():
    script = Path(__file__).with_name("stand-ins.sh")
    return subprocess.run([script], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
