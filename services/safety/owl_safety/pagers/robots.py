"""What Apprise gets wrong about the group robots of DingTalk and Feishu: their addresses and signatures."""

import base64
import hmac
import json
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from requests import PreparedRequest

from owl_core import clock

DINGTALK, FEISHU, LARK = "oapi.dingtalk.com", "open.feishu.cn", "open.larksuite.com"


def as_apprise(url: str) -> str:
    """From the https:// address that the app gives out, to which `secret=` may have been added."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    secret = f"{quote(query['secret'], safe='')}@" if "secret" in query else ""
    if parts.hostname == DINGTALK and "access_token" in query:
        return f"dingtalk://{secret}{query['access_token']}"
    if parts.hostname in (FEISHU, LARK) and "/bot/v2/hook/" in parts.path:
        scheme = "feishu" if parts.hostname == FEISHU else "lark"
        return f"{scheme}://{secret}{parts.path.rstrip('/').rpartition('/')[2]}"
    return url


def secret_of(url: str) -> str:
    parts = urlsplit(url)
    return unquote(parts.username or "") or dict(parse_qsl(parts.query)).get("secret", "")


def mend_signature(request: PreparedRequest, secret: str) -> None:
    parts = urlsplit(request.url or "")
    if parts.hostname == DINGTALK:  # Apprise encodes the signature twice.
        query = [(name, unquote(value)) for name, value in parse_qsl(parts.query)]
        request.url = parts._replace(query=urlencode(query)).geturl()
    elif parts.hostname in (FEISHU, LARK) and secret and isinstance(request.body, str | bytes):
        # Apprise sends no signature.
        now = str(int(clock.host_time()))
        sign = base64.b64encode(hmac.digest(f"{now}\n{secret}".encode(), b"", "sha256")).decode()
        body = json.loads(request.body) | {"timestamp": now, "sign": sign}
        request.prepare_body(json.dumps(body), None)
