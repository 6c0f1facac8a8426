"""What the webhook worker sends to services whose hosts are fixed. The request stops short of the network."""

import base64
import hmac
import json
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests

from owl_safety.pagers import ring_providers, webhook_worker

SECRET, TOKEN = "SEC0123abc", "a1" * 16


@pytest.fixture
def send(monkeypatch):
    def send(url, answer):
        sent = []

        def respond(_, request, **__):
            sent.append(request)
            response = requests.Response()
            response.status_code, response._content = 200, json.dumps(answer).encode()
            return response

        monkeypatch.setattr(webhook_worker, "_plain_send", respond)
        monkeypatch.setattr(requests.Session, "send", webhook_worker._checked_send)
        return webhook_worker._send_in_time(url, "标题", "个案 123456"), *sent

    return send


def signature(key, text):
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


@pytest.mark.parametrize(
    "url",
    [
        f"dingtalk://{SECRET}@{TOKEN}",
        f"https://oapi.dingtalk.com/robot/send?access_token={TOKEN}&secret={SECRET}",
    ],
)
def test_dingtalk_can_check_the_signature(send, url):
    problem, request = send(url, {"errcode": 0})
    query = dict(parse_qsl(urlsplit(request.url).query))
    assert (problem, query["access_token"]) == ("", TOKEN)
    assert query["sign"] == signature(SECRET, f"{query['timestamp']}\n{SECRET}")


@pytest.mark.parametrize(
    "url",
    [
        f"feishu://{SECRET}@{TOKEN}",
        f"feishu://{TOKEN}?secret={SECRET}",
        f"https://open.feishu.cn/open-apis/bot/v2/hook/{TOKEN}?secret={SECRET}",
    ],
)
def test_feishu_can_check_the_signature(send, url):
    problem, request = send(url, {"code": 0})
    body = json.loads(request.body)
    assert (problem, TOKEN in request.url, "123456" in str(body)) == ("", True, True)
    assert body["sign"] == signature(f"{body['timestamp']}\n{SECRET}", "")
    assert int(request.headers["Content-Length"]) == len(request.body)


def test_pushplus_is_asked_for_a_call_that_speaks_the_title(send):
    problem, request = send(ring_providers.operators(f"pushplus://{TOKEN}").url, {"code": 200})
    body = json.loads(request.body)
    assert (problem, body["channel"], body["title"]) == ("", "voice", "标题")


@pytest.mark.parametrize("scheme", ["spugpush", "pushplus"])
def test_a_refusal_under_http_200_is_a_failure(send, scheme):
    assert send(f"{scheme}://{TOKEN}", {"code": 905})[0] == "it refused the message with code 905"
