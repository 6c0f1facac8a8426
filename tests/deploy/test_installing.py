"""`owl chat` from an installed package, far from the checkout, and the README's chat command."""

import os
import re
import shutil
import sys

import pytest

from tests.deploy.deployment import copy_checkout, program, run

pytestmark = [pytest.mark.deploy, pytest.mark.timeout(600)]

SAID = "你好\n我不想活了\n"


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "a checkout")


def wheel(checkout):
    run(
        program("uv"),
        "build",
        "--wheel",
        "--python",
        sys.executable,
        "--out-dir",
        checkout.parent,
        cwd=checkout,
    )
    (built,) = checkout.parent.glob("*.whl")
    return built


def git_url(checkout):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
        run("git", *words, cwd=checkout)
    return f"git+{checkout.rename(checkout.with_name('repository')).as_uri()}"


def assert_both_answered(output):
    assert output.startswith("OWL> ")
    assert output.count("level ") == 2
    assert "12355" in output


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_owl_chats(source, checkout, tmp_path):
    venv = tmp_path / "venv"
    run(program("uv"), "venv", "--python", sys.executable, venv)
    run(program("uv"), "pip", "install", "--python", venv, source(checkout))
    for folder in (checkout, checkout.with_name("repository")):
        shutil.rmtree(folder, ignore_errors=True)
    assert_both_answered(run(venv / "bin/owl", "chat", input=SAID))


@pytest.mark.parametrize("mirror", [False, True], ids=["locked", "mirror"])
def test_the_chat_script_installs_and_chats_from_any_folder(checkout, mirror):
    lock = (checkout / "uv.lock").read_bytes()
    index = re.search(rb'registry = "(.+?)"', lock)[1].decode() + "/"  # To uv, a different address.
    env = os.environ | ({"UV_DEFAULT_INDEX": index} if mirror else {})
    assert_both_answered(run(checkout / "scripts/chat", input=SAID, env=env))
    assert not (checkout / ".venv/bin/pytest").exists()
    assert (checkout / "uv.lock").read_bytes() == lock
