"""Compose's services as local processes. Only addresses and paths differ from what compose gives them."""

import asyncio
import contextlib
import os
import re
import shutil
import subprocess

import aiohttp
import psutil

from tests.deploy.deployment import DEPLOY, OURS, image_environment, program, resolved_services
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

PATIENCE = 120


class Stack:
    def __init__(self, folder, image=None):
        self.folder, self.image, self.services = folder, image, resolved_services(folder)
        self.ports = {name: free_port() for name in (*self.services, "onebot")}
        self.processes = {}
        (folder / "bin").mkdir()
        shutil.copytree(DEPLOY / "prometheus", folder / "rules")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            process.kill()
            process.wait()

    def local(self, text):
        text = text.replace("gateway:6700", f"127.0.0.1:{self.ports['onebot']}")
        return re.sub(
            rf"\b({'|'.join(self.services)}):\d+", lambda found: f"127.0.0.1:{self.ports[found[1]]}", text
        )

    def start(self, name):
        home = self.folder / name
        home.mkdir(exist_ok=True)
        words, env = self._launch(name, self.services[name]["command"])
        with (home / "log").open("ab") as log:
            self.processes[name] = subprocess.Popen(words, env=env, cwd=home, stdout=log, stderr=log)

    def _launch(self, name, command):
        words, changes = getattr(self, "_owl" if name in OURS else f"_{name}")(name, command)
        given = self.services[name]["environment"]
        return words, {key: self.local(value) for key, value in given.items()} | changes

    def _owl(self, name, command):
        given = self.services[name]["environment"]
        return command, {key: value for key, value in image_environment().items() if key not in given} | {
            "PATH": f"{self.image}/bin",
            "OWL_DATA_DIR": str(self.folder / "data"),
            "OWL_KNOWLEDGE__UPLOADS_DIR": str(self.folder / "knowledge"),
            "OWL_HTTP__HOST": "127.0.0.1",
            "OWL_HTTP__PORT": str(self.ports[name]),
            "OWL_ONEBOT__HOST": "127.0.0.1",
            "OWL_ONEBOT__PORT": str(self.ports["onebot"]),
        }

    def _redis(self, name, command):
        address = ["--bind", "127.0.0.1", "--port", str(self.ports[name])]
        entrypoint = [word.replace("$$", "$") for word in self.services[name]["entrypoint"]]
        server = program(command[0], "valkey-server")
        return [*entrypoint, server, *command[1:], *address], {"PATH": os.defpath}

    def _prometheus(self, name, command):
        config = self.folder / "rules/prometheus.yml"
        config.write_text(self.local(config.read_text()).replace("15s", "1s"))
        words = [
            word.replace("=/etc/prometheus", f"={config.parent}").replace("=/prometheus", "=data")
            for word in command
        ]
        return [program(name), *words, f"--web.listen-address=127.0.0.1:{self.ports[name]}"], {}

    def _alertmanager(self, name, command):
        (self.folder / "bin" / name).symlink_to(program(name, "prometheus-alertmanager"))
        entrypoint = [word.replace("/owl", str(DEPLOY / name)) for word in self.services[name]["entrypoint"]]
        words = [word.replace("=/alertmanager", "=data") for word in command]
        changes = {"PATH": f"{self.folder}/bin:{os.defpath}", "TMPDIR": str(self.folder)}
        changes["SSL_CERT_FILE"] = str(self.folder / "trusted.pem")
        return [*entrypoint, *words, f"--web.listen-address=127.0.0.1:{self.ports[name]}"], changes

    def log(self, name):
        return (self.folder / name / "log").read_text()

    async def passes_health_check(self, name):
        """Compose's own check."""
        assert self.processes[name].poll() is None, self.log(name)
        _, *words = self.services[name]["healthcheck"]["test"]
        words = [word.replace("6780", str(self.ports[name])) for word in words]
        check = await asyncio.create_subprocess_exec(*words, stderr=subprocess.DEVNULL)
        if await check.wait() == 0:
            return True
        await asyncio.sleep(0.2)
        return False

    async def healthy(self, *names):
        for name in names:
            await eventually(lambda name=name: self.passes_health_check(name), PATIENCE)

    async def stop(self, name):
        self.processes[name].terminate()
        return await asyncio.to_thread(self.processes[name].wait, PATIENCE)

    async def get(self, name, path, **params):
        """None until it answers."""
        assert self.processes[name].poll() is None, self.log(name)
        with contextlib.suppress(aiohttp.ClientConnectionError):
            async with aiohttp.request(
                "GET", f"http://127.0.0.1:{self.ports[name]}{path}", params=params
            ) as got:
                assert got.status in (200, 503), await got.text()
                return await got.json() if got.status == 200 else None

    async def values(self, query):
        """NaN, which is how 0 / 0 comes back, is no data."""
        answer = await self.get("prometheus", "/api/v1/query", query=query)
        results = answer["data"]["result"] if answer else []
        return [float(each["value"][1]) for each in results if each["value"][1] != "NaN"]

    def memory(self, name):
        return own_megabytes(psutil.Process(self.processes[name].pid))

    @contextlib.asynccontextmanager
    async def peak_memory(self):
        peaks = dict.fromkeys(self.processes, 0)

        async def sample():
            while True:
                peaks.update({name: max(peak, self.memory(name)) for name, peak in peaks.items()})
                await asyncio.sleep(0.2)

        sampling = asyncio.create_task(sample())
        try:
            yield peaks
            assert not sampling.done(), sampling.exception()
        finally:
            sampling.cancel()

    async def execute(self, name, command, stdin=""):
        """As `docker compose exec` would. Returns the output and the most memory seen."""
        (home := self.folder / name / "exec").mkdir(exist_ok=True)
        (home / "in").write_text(stdin, "utf-8")
        words, env = self._launch(name, command.split())
        with (home / "in").open() as said, (home / "out").open("w") as out:
            process, most = psutil.Popen(words, env=env, cwd=home, stdin=said, stdout=out, stderr=out), 0
            while process.poll() is None:
                most = max(most, own_megabytes(process))
                await asyncio.sleep(0.02)
        output = (home / "out").read_text("utf-8")
        assert process.wait() == 0, output
        return output, most


def own_megabytes(process):
    """With its children, but without mapped files, which the kernel drops rather than kill for."""
    total, command = 0, None
    with contextlib.suppress(psutil.NoSuchProcess):
        for each in (process, *process.children(recursive=True)):
            if each.cmdline() != command:  # Until a child runs its own program, it shares its parent's pages.
                used = each.memory_info()
                total += used.rss - getattr(used, "shared", 0)
            command = command or each.cmdline()
    return total // 2**20
