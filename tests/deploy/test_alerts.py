"""Alerts fire when they should, and Alertmanager mails them. tests/containers follows one to a webhook."""

import asyncio
import base64
import contextlib
import email
import email.policy
import os
import ssl
import subprocess

import pytest

from tests.deploy.deployment import DEPLOY, ROOT, program, run, services
from tests.support.redis_server import free_port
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


@contextlib.contextmanager
def alertmanager(folder, **settings):
    """Our start script, with the program that is installed here. Yields its address."""
    (folder / "alertmanager").symlink_to(program("alertmanager", "prometheus-alertmanager"))
    env = dict.fromkeys(services()["alertmanager"]["environment"], "") | settings
    env |= {"PATH": f"{folder}:{os.defpath}", "TMPDIR": str(folder)}
    address = f"127.0.0.1:{free_port()}"
    words = [f"--storage.path={folder}/data", "--cluster.listen-address=", f"--web.listen-address={address}"]
    with subprocess.Popen(["sh", DEPLOY / "alertmanager/start.sh", *words], env=env) as process:
        try:
            yield f"http://{address}"
        finally:
            process.kill()


async def test_an_alert_is_mailed_over_tls_whatever_the_password_holds(tmp_path):
    mailbox = Mailbox(tmp_path / "trusted.pem")
    async with await asyncio.start_server(mailbox.serve, "127.0.0.1") as smtp:
        with alertmanager(
            tmp_path,
            ALERT_EMAIL_TO="teacher@example.org",
            ALERT_SMTP_SERVER=f"127.0.0.1:{smtp.sockets[0].getsockname()[1]}",
            ALERT_SMTP_USER="owl@example.org",
            ALERT_SMTP_PASSWORD=PASSWORD,
            SSL_CERT_FILE=str(tmp_path / "trusted.pem"),
        ) as url:
            add = [program("amtool"), f"--alertmanager.url={url}", "alert", "add", "alertname=ServiceDown"]
            add += ["severity=critical", "--annotation=summary=服务停了"]
            add += ["--annotation=runbook=docs/runbook.md#servicedown"]
            await eventually(lambda: subprocess.run(add, capture_output=True).returncode == 0, 60)
            (letter,) = await eventually(lambda: mailbox.letters, 60)

    assert mailbox.logins == [["owl@example.org", PASSWORD]]
    assert letter["To"] == "teacher@example.org"
    assert letter["Subject"].startswith("OWL 告警：服务停了")
    assert "docs/runbook.md#servicedown" in letter.get_body(["plain"]).get_content()
