"""The platform's HTTP side, and the token that it wants. Nothing here logs a body, a header or a URL."""

import asyncio
import contextlib
from typing import Any, NamedTuple

import aiohttp
import structlog

from owl_core import clock
from owl_core.proxies import proxy_for
from owl_gateway.channels.json_values import as_id, as_object, as_text
from owl_gateway.channels.official.codes import Trouble, Verdict, judge
from owl_gateway.settings import OfficialSettings

REQUEST_SECONDS = 8.0
CONNECT_SECONDS = 4.0
RENEW_BEFORE_SECONDS = 50.0
"""The platform hands out a new token only in the last minute of the old one."""
RENEWAL_GAP_SECONDS = 5.0

log = structlog.get_logger()


class Down(Exception):
    """The request had no effect, and any other request would fail too at the moment."""

    def __init__(self, trouble: Trouble) -> None:
        super().__init__(trouble)
        self.trouble = trouble


class Response(NamedTuple):
    verdict: Verdict
    body: dict[str, Any]


class Api:
    def __init__(self, settings: OfficialSettings) -> None:
        self._settings = settings
        self.http = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=REQUEST_SECONDS, connect=CONNECT_SECONDS)
        )
        self._token, self._expires, self._renew_at = "", 0.0, 0.0
        self._renewing = asyncio.Lock()

    async def aclose(self) -> None:
        await self.http.close()

    async def authorization(self) -> str:
        """Raises Down. While the old token lasts, a renewal that fails costs nothing."""
        if clock.now() >= self._renew_at and not (self._renewing.locked() and clock.now() < self._expires):
            async with self._renewing:
                try:
                    await self._renew()
                except Down:
                    if clock.now() >= self._expires:
                        raise
                    self._renew_at = min(clock.now() + RENEWAL_GAP_SECONDS, self._expires)
        return f"QQBot {self._token}"

    def discard(self, authorization: str) -> None:
        """Throws away a token that was refused, unless another task has renewed it since."""
        if authorization == f"QQBot {self._token}":
            self._expires = self._renew_at = 0.0

    async def socket_url(self) -> str:
        """Raises Down."""
        if url := as_text((await self.call("GET", "/gateway")).body.get("url")):
            return url
        raise Down(Trouble.OFFLINE)

    async def call(self, method: str, path: str, body: dict[str, Any] | None = None) -> Response:
        """Raises Down."""
        for _ in range(2):
            authorization = await self.authorization()
            response = await self._request(method, path, body, {"Authorization": authorization})
            if response.verdict is not Verdict.BAD_TOKEN:
                return response
            self.discard(authorization)
        raise Down(Trouble.CREDENTIALS)

    async def _renew(self) -> None:
        if clock.now() < self._renew_at:
            return
        if not self._settings.secret:
            raise Down(Trouble.CREDENTIALS)
        login = {
            "appId": self._settings.app_id,
            "clientSecret": self._settings.secret.get_secret_value().strip(),
        }
        verdict, body = await self._request("POST", "/app/getAppAccessToken", login, {})
        if not (token := as_text(body.get("access_token"))):
            raise Down(Trouble.CREDENTIALS if verdict is Verdict.BAD_TOKEN else Trouble.OFFLINE)
        now = clock.now()
        self._token, self._expires = token, now + int(as_id(body.get("expires_in")) or RENEW_BEFORE_SECONDS)
        self._renew_at = min(
            max(self._expires - RENEW_BEFORE_SECONDS, now + RENEWAL_GAP_SECONDS), self._expires
        )

    async def _request(
        self, method: str, path: str, body: dict[str, Any] | None, headers: dict[str, str]
    ) -> Response:
        url, answer = self._settings.base_url + path, {}
        try:
            async with self.http.request(
                method, url, json=body, headers=headers, proxy=proxy_for(url), allow_redirects=False
            ) as response:
                with contextlib.suppress(ValueError):
                    answer = as_object(await response.json(content_type=None))
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise Down(Trouble.OFFLINE) from None
        except (aiohttp.ClientError, TimeoutError):
            return Response(Verdict.IN_DOUBT, {})
        codes = [code for name in ("err_code", "code") if (code := int(as_id(answer.get(name)) or 0))]
        if (verdict := judge(response.status, codes)) is not Verdict.DONE:
            log.warning("official_error", status=response.status, codes=codes, verdict=verdict)
        if isinstance(verdict, Trouble):
            raise Down(verdict)
        return Response(verdict, answer)


async def probe_official(settings: OfficialSettings) -> Trouble | None:
    """Whether the platform takes these credentials from this address. It opens no session."""
    async with contextlib.aclosing(Api(settings)) as api:
        try:
            await api.socket_url()
        except Down as down:
            return down.trouble
    return None
