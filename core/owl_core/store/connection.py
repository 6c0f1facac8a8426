"""Connecting to Redis, directly or through Sentinel, and telling an outage from a bug."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from redis import exceptions
from redis.asyncio import ConnectionPool, Redis, Sentinel
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

SENTINEL_SCHEME = "redis+sentinel"
SCHEMES = ("redis", "rediss", "unix", SENTINEL_SCHEME)
SOCKET_OPTIONS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 2, "protocol": 2}

_OUTAGES = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.OutOfMemoryError,
    exceptions.MasterDownError,
)
_OUTAGE_REPLIES = ("MISCONF", "NOREPLICAS", "READONLY", "UNBLOCKED", "OOM command", "BUSY Redis")


def is_outage(error: BaseException) -> bool:
    """True when the same request can succeed later: Redis is down, loading, full or failing over."""
    if isinstance(error, _OUTAGES):
        return True
    return isinstance(error, exceptions.ResponseError) and any(word in str(error) for word in _OUTAGE_REPLIES)


@dataclass(frozen=True)
class SentinelAddress:
    """redis+sentinel://[user:password@]host:port[,host:port…]/master[/db]"""

    sentinels: list[tuple[str, int]]
    master: str
    login: dict[str, Any]

    @classmethod
    def parse(cls, url: str) -> "SentinelAddress | None":
        parts = urlsplit(url)
        if parts.scheme != SENTINEL_SCHEME:
            return None
        hosts = [urlsplit(f"//{host}") for host in parts.netloc.rpartition("@")[2].split(",")]
        master, _, db = parts.path.strip("/").partition("/")
        if not master or not all(host.hostname for host in hosts):
            raise ValueError(f"write it as {SENTINEL_SCHEME}://host:port,host:port/master")
        login = {
            "username": unquote(parts.username or "") or None,
            "password": unquote(parts.password or "") or None,
            "db": int(db or 0),
        }
        return cls([(str(host.hostname), host.port or 26379) for host in hosts], master, login)


def unix_url(socket_path: str) -> str:
    return f"unix://{quote(socket_path)}"


def connect(url: str, *, decode: bool = True) -> Redis:
    # One immediate retry replaces a pooled connection that a restart has closed.
    options: dict[str, Any] = SOCKET_OPTIONS | {
        "decode_responses": decode,
        "encoding_errors": "replace",
        "max_connections": 1024,
        "retry": Retry(NoBackoff(), 1, supported_errors=(exceptions.ConnectionError,)),
    }
    if address := SentinelAddress.parse(url):
        sentinel = Sentinel(address.sentinels, **options, **address.login)
        master: Redis = sentinel.master_for(address.master)
        return master
    return Redis.from_pool(ConnectionPool.from_url(url, **options))
