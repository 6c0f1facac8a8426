"""Alerts fire when they should, and reach a phone with QQ and all of OWL down."""

import asyncio
import base64
import email
import email.policy
import ssl

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as HttpServer

from tests.deploy.deployment import DEPLOY, ROOT, program, run, write_dotenv
from tests.deploy.stack import PATIENCE, Stack
from tests.support.waiting import eventually

pytestmark = [pytest.mark.deploy, pytest.mark.timeout(300)]

PASSWORD = 'p: "x" #$1\\z'


def test_the_configuration_is_valid_and_each_rule_fires_only_when_it_should():
    run(program("promtool"), "check", "config", DEPLOY / "prometheus/prometheus.yml")
    assert "SUCCESS" in run(program("promtool"), "test", "rules", ROOT / "tests/deploy/alert_cases.yml")


class Mailbox:
    """Enough of an SMTP server to insist on STARTTLS and a login, as a mail provider does."""

    def __init__(self, certificate):
        names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
        key = certificate.with_suffix(".key")
        run(
            "openssl",
            "req",
            "-x509",
            "-nodes",
            "-newkey",
            "rsa:2048",
            *names,
            "-keyout",
            key,
            "-out",
            certificate,
        )
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        self.logins, self.letters = [], []

    async def serve(self, reader, writer):
        writer.write(b"220 ready\r\n")
        while words := (await reader.readline()).split():
            if words[0] == b"EHLO":
                offer = b"AUTH PLAIN" if writer.get_extra_info("ssl_object") else b"STARTTLS"
                writer.write(b"250-hello\r\n250 %b\r\n" % offer)
            elif words[0] == b"STARTTLS":
                writer.write(b"220 go on\r\n")
                await writer.start_tls(self.tls)
            elif words[0] == b"AUTH":
                self.logins.append(base64.b64decode(words[2]).decode().split("\0")[1:])
                writer.write(b"235 welcome\r\n")
            elif words[0] == b"DATA":
                writer.write(b"354 go on\r\n")
                body = await reader.readuntil(b"\r\n.\r\n")
                self.letters.append(email.message_from_bytes(body, policy=email.policy.default))
                writer.write(b"250 kept\r\n")
            else:
                writer.write(b"221 bye\r\n" if words[0] == b"QUIT" else b"250 ok\r\n")
        writer.close()


async def test_dead_services_reach_the_mailbox_and_the_webhook_while_the_heartbeat_goes_on(tmp_path):
    posts = {"phone": [], "beat": []}

    async def receive(request):
        posts[request.match_info["who"]].append(await request.json())
        return web.Response()

    app = web.Application()
    app.router.add_post("/{who}", receive)
    mailbox = Mailbox(tmp_path / "trusted.pem")
    async with HttpServer(app) as http, await asyncio.start_server(mailbox.serve, "127.0.0.1") as smtp:
        write_dotenv(
            tmp_path,
            ALERT_WEBHOOK_URL=http.make_url("/phone?title=OWL&key=1"),
            HEARTBEAT_URL=http.make_url("/beat"),
            ALERT_EMAIL_TO="teacher@example.org",
            ALERT_SMTP_SERVER=f"127.0.0.1:{smtp.sockets[0].getsockname()[1]}",
            ALERT_SMTP_USER="owl@example.org",
            ALERT_SMTP_PASSWORD=PASSWORD,
        )
        with Stack(tmp_path) as stack:
            rules = tmp_path / "rules/alerts.yml"
            rules.write_text(rules.read_text("utf-8").replace("for: 1m", "for: 1s"), "utf-8")
            stack.start("alertmanager")
            await eventually(lambda: stack.get("alertmanager", "/api/v2/status"), PATIENCE)
            stack.start("prometheus")
            await eventually(lambda: all(posts.values()) and mailbox.letters, PATIENCE)

    assert {post["commonLabels"]["alertname"] for post in posts["phone"]} == {"ServiceDown"}
    assert {post["commonLabels"]["alertname"] for post in posts["beat"]} == {"Heartbeat"}
    letter = mailbox.letters[0]
    assert mailbox.logins[0] == ["owl@example.org", PASSWORD]
    assert letter["To"] == "teacher@example.org"
    assert letter["Subject"].startswith("OWL 告警：服务停了")
    assert "docs/runbook.md#servicedown" in letter.get_body(["plain"]).get_content()


async def test_with_no_receiver_it_runs_and_says_that_alerts_reach_nobody(tmp_path):
    write_dotenv(tmp_path)
    with Stack(tmp_path) as stack:
        stack.start("alertmanager")
        await eventually(lambda: stack.get("alertmanager", "/api/v2/status"), PATIENCE)
        assert "Alerts reach nobody" in stack.log("alertmanager")
