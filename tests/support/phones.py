"""Simulated services that ring phones. Each refuses what the real one would."""

import hashlib
import hmac
import json
import time
from collections import defaultdict
from urllib.parse import quote

from aiohttp import web

from tests.support.model import Model

KEY_ID, SECRET, TEMPLATE = "LTAI-test", "aliyun-s3cret", "TTS_100000001"
ALIYUN_CAPS = ((1, 60), (5, 3600), (20, 86400))


def over_caps(earlier, now):
    return any(sum(now - at < span for at in earlier) >= most for most, span in ALIYUN_CAPS)


class Phones(Model):
    """A Bark server, an ntfy server and Aliyun's voice service, on one port."""

    def __init__(self):
        super().__init__()
        self.rings, self.unknown, self.throttled = defaultdict(list), set(), 0
        self._calls, self._nonces = defaultdict(list), set()
        self.app.router.add_post("/push", self._bark)
        self.app.router.add_post("/", self._ntfy_or_aliyun)

    @property
    def host(self):
        return self.url.split("/")[2]

    @property
    def settings(self):
        return {
            "safety__ring_servers": [f"bark://{self.host}", f"ntfy://{self.host}"],
            "safety__aliyun_key_id": KEY_ID,
            "safety__aliyun_secret": SECRET,
            "safety__aliyun_template": TEMPLATE,
            "safety__aliyun_base_url": f"http://{self.host}",
        }

    async def _bark(self, request):
        body = await request.json()
        if body["device_key"] in self.unknown:
            return web.json_response({"code": 400, "message": "failed to get device token"}, status=400)
        self.rings[body["device_key"]].append(body)
        return web.json_response({"code": 200, "message": "success"})

    async def _ntfy_or_aliyun(self, request):
        if "x-acs-action" in request.headers:
            return self._aliyun(request, await request.read())
        body = await request.json()
        self.rings[body["topic"]].append(body | {"priority": request.headers.get("X-Priority")})
        return web.json_response({"event": "message"})

    def _aliyun(self, request, body):
        query, headers, now = request.query, request.headers, time.time()
        names = sorted(name.lower() for name in headers if name.lower().startswith(("x-acs-", "host")))
        canonical = [
            "POST",
            "/",
            "&".join(f"{name}={quote(query[name], safe='')}" for name in sorted(query)),
            *(f"{name}:{headers[name]}" for name in names),
            "",
            ";".join(names),
            hashlib.sha256(body).hexdigest(),
        ]
        signed = "ACS3-HMAC-SHA256\n" + hashlib.sha256("\n".join(canonical).encode()).hexdigest()
        signature = hmac.new(SECRET.encode(), signed.encode(), hashlib.sha256).hexdigest()
        wanted = f"ACS3-HMAC-SHA256 Credential={KEY_ID},SignedHeaders={';'.join(names)},Signature={signature}"
        if headers["Authorization"] != wanted:
            return web.json_response({"Code": "SignatureDoesNotMatch", "Message": str(query)}, status=400)
        if headers["x-acs-signature-nonce"] in self._nonces:
            return web.json_response({"Code": "SignatureNonceUsed"}, status=400)
        self._nonces.add(headers["x-acs-signature-nonce"])
        if (headers["x-acs-action"], query["TtsCode"]) != ("SingleCallByTts", TEMPLATE):
            return web.json_response({"Code": "isv.VOICE_FILE_ILLEGAL"})
        calls = self._calls[query["CalledNumber"]]
        refused = over_caps(calls, now)
        calls.append(now)
        if refused:
            self.throttled += 1
            return web.json_response({"Code": "isv.BUSINESS_LIMIT_CONTROL"})
        self.rings[query["CalledNumber"]].append(json.loads(query["TtsParam"]))
        return web.json_response({"Code": "OK", "CallId": "1^2"})
