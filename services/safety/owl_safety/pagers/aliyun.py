"""A telephone call through Aliyun's voice notification (SingleCallByTts), signed with ACS3-HMAC-SHA256."""

import hashlib
import hmac
import json
import re
import time
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from owl_core import clock
from owl_core.contracts.events import new_id
from owl_core.proxies import proxy_for
from owl_safety.settings import SafetySettings

ALGORITHM = "ACS3-HMAC-SHA256"
TIMEOUT_SECONDS = 20
_EMPTY_BODY = hashlib.sha256(b"").hexdigest()


class Attempt(NamedTuple):
    problem: str
    """Empty once the provider has taken it."""
    counted: bool = True
    """False when it is sure not to have used any of the phone's allowance."""


def unset(settings: SafetySettings) -> str:
    """What keeps any call from being made, if anything does."""
    names = [name for name in ("key_id", "secret", "template") if not getattr(settings, f"aliyun_{name}")]
    return f"OWL_SAFETY__ALIYUN_{names[0].upper()} is not set" if names else ""


async def call(settings: SafetySettings, telephone: str, number: str) -> Attempt:
    """The template's one variable, `number`, is the case's."""
    import aiohttp  # Here, because most schools make no calls.
    from yarl import URL

    if (problem := unset(settings)) or not settings.aliyun_secret:
        return Attempt(problem, counted=False)
    fields = {
        "CalledNumber": telephone,
        "CalledShowNumber": settings.aliyun_caller,
        "OutId": number,
        "PlayTimes": "3",
        "TtsCode": settings.aliyun_template,
        "TtsParam": json.dumps({"number": number}),
    }
    query = urlencode(sorted(each for each in fields.items() if each[1]), quote_via=quote)
    base, secret = settings.aliyun_base_url, settings.aliyun_secret.get_secret_value()
    headers = signed_headers(urlsplit(base).netloc, query, settings.aliyun_key_id, secret)
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS)) as session,
            session.post(
                URL(f"{base}/?{query}", encoded=True), headers=headers, proxy=proxy_for(base)
            ) as response,
        ):
            status, body = response.status, await response.read()
    except aiohttp.ClientConnectorError:
        return Attempt("it could not be reached", counted=False)
    except (aiohttp.ClientError, TimeoutError):
        return Attempt("it did not answer")
    # Only the code is kept: the message beside it can quote the telephone number.
    code = found[1].decode() if (found := re.search(rb'"Code"\s*:\s*"([\w.]{1,60})"', body)) else ""
    if code == "OK":
        return Attempt("")
    problem = f"it refused the call with {code}" if code else f"it answered HTTP {status}"
    return Attempt(problem, counted=not 400 <= status < 500)


def signed_headers(host: str, query: str, key_id: str, secret: str) -> dict[str, str]:
    headers = {  # In the order of their names, which the signature needs.
        "host": host,
        "x-acs-action": "SingleCallByTts",
        "x-acs-content-sha256": _EMPTY_BODY,
        "x-acs-date": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(clock.host_time())),
        "x-acs-signature-nonce": new_id(),
        "x-acs-version": "2017-05-25",
    }
    names, lines = ";".join(headers), "".join(f"{name}:{value}\n" for name, value in headers.items())
    request = hashlib.sha256("\n".join(("POST", "/", query, lines, names, _EMPTY_BODY)).encode()).hexdigest()
    signature = hmac.digest(secret.encode(), f"{ALGORITHM}\n{request}".encode(), "sha256").hex()
    credential = f"{ALGORITHM} Credential={key_id},SignedHeaders={names},Signature={signature}"
    return headers | {"Authorization": credential, "Accept": "application/json"}
