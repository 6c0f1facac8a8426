"""Fetches a picture into memory, from listed hosts only."""

import asyncio
from collections.abc import Collection
from http import HTTPStatus

import aiohttp
import structlog
from yarl import URL

from owl_llm.pictures.problems import Problem
from owl_llm.provider.bodies import TooLarge, read_at_most

DOWNLOAD_SECONDS = 8.0
MAX_BYTES = 5 * 2**20
MAX_REDIRECTS = 3
REDIRECTS = {301, 302, 303, 307, 308}

log = structlog.get_logger()


def is_allowed(url: URL, hosts: Collection[str]) -> bool:
    """Judges the very object that is fetched, so that no two parsers can disagree about the host."""
    if url.scheme not in ("http", "https") or "@" in url.raw_authority:
        return False
    host = (url.raw_host or "").lower()
    return f"{host}:{url.port}" in hosts or (url.is_default_port() and host in hosts)


async def download(link: str, hosts: Collection[str]) -> bytes | Problem:
    try:
        async with asyncio.timeout(DOWNLOAD_SECONDS):
            return await _follow(URL(link, encoded=True), hosts)
    except TooLarge:
        return Problem.TOO_LARGE
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return Problem.LOST


async def _follow(url: URL, hosts: Collection[str]) -> bytes | Problem:
    async with aiohttp.ClientSession(
        auto_decompress=False, headers={"Accept-Encoding": "identity"}
    ) as session:
        for _ in range(MAX_REDIRECTS + 1):
            if not is_allowed(url, hosts):
                log.warning("picture_host_refused", setting="OWL_PICTURES__HOSTS")
                return Problem.UNREADABLE
            async with session.get(url, allow_redirects=False) as response:
                if response.status == HTTPStatus.OK:
                    return await read_at_most(response, MAX_BYTES)
                if response.status not in REDIRECTS or "Location" not in response.headers:
                    break
                url = url.join(URL(response.headers["Location"], encoded=True))
    return Problem.LOST
