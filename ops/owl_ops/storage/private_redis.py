"""A Redis of OWL's own, in the data folder. The first command to need it starts it; the last stops it."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from owl_core.errors import StartupError
from owl_core.store.connection import unix_url

START_SECONDS = 60
STOP_SECONDS = 10
MAX_SOCKET_PATH = 100
OPTIONS = {
    "port": "0",
    "unixsocketperm": "700",
    "appendonly": "yes",
    "save": "",
    "rdbcompression": "no",  # So that `owl privacy verify` can find words in a snapshot.
    "maxmemory": "256mb",
    "maxmemory-policy": "noeviction",
    "slowlog-log-slower-than": "-1",
    "crash-log-enabled": "no",  # A crash report quotes the command that was running.
    "loglevel": "warning",
}


def find_server() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def install_advice() -> str:
    command = "brew install redis" if sys.platform == "darwin" else "sudo apt-get install redis-server"
    return f"Install Redis with `{command}`, or set OWL_REDIS_URL."


def make_data_dir(data_dir: Path) -> None:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StartupError(f"Cannot create {data_dir} ({error.strerror}). Set OWL_DATA_DIR.") from None


def remove_unfinished_files(folder: Path) -> None:
    """A Redis killed during a rewrite leaves a copy of its data that no later erasure would reach."""
    for path in folder.rglob("temp-*"):
        path.unlink(missing_ok=True)


class PrivateRedis:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir, self.folder = data_dir, data_dir / "redis"
        self._socket = self.folder / "redis.sock"
        if len(os.fsencode(self._socket)) > MAX_SOCKET_PATH:
            digest = hashlib.sha256(os.fsencode(data_dir.resolve())).hexdigest()[:16]
            self._socket = Path(
                "/tmp" if Path("/tmp").is_dir() else tempfile.gettempdir(), f"owl-{digest}", "redis.sock"
            )
        self.url = unix_url(str(self._socket))
        self._child: subprocess.Popen[bytes] | None = None

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        make_data_dir(self._data_dir)
        for folder in (self.folder, self._socket.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
            if folder.lstat().st_uid != os.geteuid():
                raise StartupError(
                    f"{folder} belongs to another user. Run as that user, or set OWL_DATA_DIR."
                )
            folder.chmod(0o700)
        with (self.folder / "users.lock").open("w") as users:
            fcntl.flock(users, fcntl.LOCK_SH)
            self.ensure_running()
            try:
                yield
            finally:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._stop()

    def ensure_running(self) -> None:
        with (self.folder / "start.lock").open("w") as starting:
            fcntl.flock(starting, fcntl.LOCK_EX)
            if self._ask("PING") is None:
                self._start()
            deadline = time.monotonic() + START_SECONDS
            while (answer := self._ask("PING")) is None or answer.startswith(b"-LOADING"):
                if (self._child and self._child.poll() is not None) or time.monotonic() > deadline:
                    self._child = None
                    raise StartupError(f"Redis did not start. {self.folder / 'redis.log'} says why.")
                time.sleep(0.01)

    def _start(self) -> None:
        if not (program := find_server()):
            raise StartupError(f"There is no redis-server or valkey-server on PATH. {install_advice()}")
        remove_unfinished_files(self.folder)
        options = OPTIONS | {"dir": str(self.folder), "unixsocket": str(self._socket)}
        with (self.folder / "redis.log").open("wb") as log:
            # In a session of its own, so that Ctrl-C reaches OWL first and handlers can drain.
            self._child = subprocess.Popen(
                [program, *(word for name, value in options.items() for word in (f"--{name}", value))],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o077,
            )

    def _stop(self) -> None:
        self._ask("SHUTDOWN")
        if self._child:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(STOP_SECONDS)

    def _ask(self, command: str) -> bytes | None:
        """None when nothing is listening. A slow server counts as loading, so no second one is started."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(STOP_SECONDS)
            try:
                connection.connect(str(self._socket))
                connection.sendall(f"{command}\r\n".encode())
                return connection.recv(64)
            except (FileNotFoundError, ConnectionError):
                return None
            except (TimeoutError, BlockingIOError):
                return b"-LOADING"
