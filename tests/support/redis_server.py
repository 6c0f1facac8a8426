"""A real Redis for tests: in a container where Docker has its image, else the server on PATH."""

import contextlib
import random
import shutil
import socket
import subprocess
import time
from collections import deque

import redis

IMAGE = "redis:7.4.6-alpine"

PORTS = range(20_000, 32_000)
"""Below those that the system hands out, which anyone might get before their first taker binds them."""

_claims = deque(maxlen=200)
_dice = random.SystemRandom()


def free_port():
    """The same port stays bound for UDP, which tells this and other test processes that it is taken."""
    while True:
        address, claim = ("127.0.0.1", _dice.choice(PORTS)), socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(address)
            with socket.socket() as probe:
                probe.bind(address)
        except OSError:
            claim.close()
        else:
            if len(_claims) == _claims.maxlen:
                _claims.popleft().close()
            _claims.append(claim)
            return address[1]


class LocalRedis:
    """A server process that a test may kill, restart, reconfigure and look inside."""

    def __init__(self, folder, *options):
        self.program = shutil.which("redis-server") or shutil.which("valkey-server")
        assert self.program, "No redis-server or valkey-server on PATH; scripts/test installs one"
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port, self.options = folder, free_port(), options
        self.url = f"redis://127.0.0.1:{self.port}"

    def start(self):
        basics = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(self.folder), "--save", ""]
        self.process = subprocess.Popen([self.program, *basics, *self.options], stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + 30
        while True:
            with contextlib.suppress(redis.RedisError), redis.Redis.from_url(self.url) as client:
                client.ping()
                return self
            assert time.monotonic() < deadline, "Redis did not start"
            time.sleep(0.02)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


def image_is_at_hand():
    """An engine that answers may still reach no registry, so nothing is pulled here."""
    if not shutil.which("docker"):
        return False
    found = subprocess.run(["docker", "image", "inspect", IMAGE], capture_output=True, timeout=20)
    return found.returncode == 0


@contextlib.contextmanager
def any_redis(folder):
    if not image_is_at_hand():
        with LocalRedis(folder) as server:
            yield server.url
        return
    from testcontainers.community.redis import RedisContainer
    from testcontainers.core.config import testcontainers_config

    # Ryuk, which clears up after a test run that was killed, is one more image to pull.
    testcontainers_config.ryuk_disabled = True
    with RedisContainer(IMAGE) as container:
        yield f"redis://{container.get_container_host_ip()}:{container.get_exposed_port(6379)}"
