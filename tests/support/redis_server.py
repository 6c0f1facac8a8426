"""A real Redis for tests: in a container where Docker answers, else the server on PATH."""

import contextlib
import shutil
import socket
import subprocess
import time

import redis

IMAGE = "redis:7.4.6-alpine"


_given = set()


def free_port():
    """Never the same one twice, since its first taker may not have bound it yet."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        if port not in _given:
            _given.add(port)
            return port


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


def docker_answers():
    if not shutil.which("docker"):
        return False
    return subprocess.run(["docker", "info"], capture_output=True, timeout=20).returncode == 0


@contextlib.contextmanager
def any_redis(folder):
    if not docker_answers():
        with LocalRedis(folder) as server:
            yield server.url
        return
    from testcontainers.redis import RedisContainer

    with RedisContainer(IMAGE) as container:
        yield f"redis://{container.get_container_host_ip()}:{container.get_exposed_port(6379)}"
