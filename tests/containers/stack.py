"""One compose project, in a folder and on loopback ports of its own, driven as an operator would drive it."""

import asyncio
import contextlib
import json
import os
import subprocess
from pathlib import Path

import aiohttp

from tests.support.compose import compose_program
from tests.support.owl import Finished
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

HERE = Path(__file__).parent
PATIENCE = 120
"""For what should take seconds, on a machine that may be busy."""
PORTS = ("console", "chat", "grafana", "prometheus", "napcat", "outside", "onebot", "http", "https")
FROM_THE_SHELL = ("PATH", "HOME", "PYPI_MIRROR", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG")


async def execute(*words, stdin=b"", check=True, **options):
    """`out` is bytes, since it may be a backup."""
    done = await asyncio.to_thread(
        subprocess.run, list(map(str, words)), input=stdin, capture_output=True, **options
    )
    finished = Finished(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
    assert not (check and finished.code), f"{words}: {finished.code}\n{done.stdout[-3000:]}\n{finished.err}"
    return finished


async def as_root(*words, **options):
    return await execute(*(() if os.geteuid() == 0 else ("sudo", "--non-interactive")), *words, **options)


async def slowly(condition, timeout=PATIENCE):
    """`eventually`, for a condition that costs a process or a request."""

    async def after_a_pause():
        return await condition() or await asyncio.sleep(0.5)

    return await eventually(after_a_pause, timeout)


class Stack:
    def __init__(self, folder, project, mirror, *, charts):
        self.folder, self.project, self.charts = folder, project, charts
        self.ports = {name: free_port() for name in PORTS}
        self.files = ["docker-compose.yml", *([] if charts else ["docker-compose.no-charts.yml"])]
        self.env = {name: os.environ[name] for name in FROM_THE_SHELL if name in os.environ}
        self.env |= {f"{name.upper()}_PORT": str(port) for name, port in self.ports.items()}
        self.env |= {f"{name.upper()}_LISTEN": f"127.0.0.1:{self.ports[name]}" for name in ("http", "https")}
        self.env |= {"COMPOSE_PROJECT_NAME": project, "IMAGE_MIRROR": mirror}
        self.env |= {"TESTS_FOLDER": str(HERE.parent)}

    def url(self, name):
        return f"{'https' if name == 'https' else 'http'}://127.0.0.1:{self.ports[name]}"

    def write_dotenv(self, **values):
        (self.folder / ".env").write_text("".join(f"{name}='{value}'\n" for name, value in values.items()))

    async def compose(self, *words, **options):
        env = self.env | {"COMPOSE_FILE": ":".join(map(str, self.files))}
        return await execute(*compose_program(), *words, cwd=self.folder, env=env, **options)

    async def up(self, *options):
        await self.compose("up", "-d", *options)
        await self.healthy()

    async def remove(self):
        await self.compose("--profile", "*", "down", "--volumes", "--remove-orphans", "--timeout", "1")

    async def inside(self, service, *words, **options):
        return await self.compose("exec", "-T", service, *words, **options)

    async def owl(self, *words, stdin=b""):
        return (await self.inside("console", "owl", *words, stdin=stdin)).out.decode()

    async def owl_json(self, *words):
        return json.loads(await self.owl(*words, "--format", "json"))

    async def secret(self, path):
        done = await self.compose("run", "--rm", "-T", "secrets", "cat", f"/secrets/{path}")
        return done.out.decode().strip()

    async def redis(self, *words, stdin=b""):
        script = 'REDISCLI_AUTH="${REDIS_PASSWORD:-$(cat /secrets/redis/password)}" exec redis-cli "$@"'
        return (await self.inside("redis", "sh", "-c", script, "sh", *words, stdin=stdin)).out.decode()

    async def containers(self):
        """What `docker inspect` says of each service, but for the one that makes the secrets and exits."""
        labels = (f"project={self.project}", "oneoff=False")
        filters = [f"--filter=label=com.docker.compose.{label}" for label in labels]
        ids = (await execute("docker", "ps", "--all", "--quiet", *filters)).out.decode().split()
        found = json.loads((await execute("docker", "inspect", *ids)).out)
        named = {each["Config"]["Labels"]["com.docker.compose.service"]: each for each in found}
        return {name: each for name, each in named.items() if name != "secrets"}

    async def healthy(self):
        unwell = []

        async def all_well():
            states = {name: each["State"] for name, each in (await self.containers()).items()}
            unwell[:] = [
                name
                for name, state in states.items()
                if state["Status"] != "running"
                or state.get("Health", {}).get("Status", "healthy") != "healthy"
            ]
            return not unwell

        try:
            await slowly(all_well)
        except AssertionError:
            raise AssertionError(f"{unwell} are not healthy:\n{await self.logs(*unwell)}") from None

    async def restarted(self):
        """The services that have died, or in which the kernel has killed anything for memory."""
        found = (await self.containers()).items()
        return [name for name, each in found if each["RestartCount"] or each["State"]["OOMKilled"]]

    async def logs(self, *services):
        return (await self.compose("logs", "--no-color", *services)).out.decode()

    async def kill(self, service):
        """Docker would take `docker kill` as a wish to keep the container stopped."""
        await as_root("kill", "-KILL", (await self.containers())[service]["State"]["Pid"])

    @contextlib.asynccontextmanager
    async def cut_off(self, service):
        container = (await self.containers())[service]
        networks = container["NetworkSettings"]["Networks"]
        for network in networks:
            await execute("docker", "network", "disconnect", network, container["Id"])
        try:
            yield
        finally:
            for network in networks:
                await execute("docker", "network", "connect", "--alias", service, network, container["Id"])

    async def get_json(self, name, path, **params):
        async with aiohttp.request("GET", self.url(name) + path, params=params, raise_for_status=True) as got:
            return await got.json()

    async def values(self, query):
        """Prometheus's answer. NaN, which is how 0 / 0 comes back, is no data."""
        results = (await self.get_json("prometheus", "/api/v1/query", query=query))["data"]["result"]
        return [float(each["value"][1]) for each in results if each["value"][1] != "NaN"]
