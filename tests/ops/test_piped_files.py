"""Commands take and give files through standard input and output, as they must under compose."""

import asyncio
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.owl import STUDENT, owl_command

pytestmark = pytest.mark.commands


def back_up(env, stdout):
    words = [sys.executable, "-m", "owl_ops", "backup", "-"]
    return subprocess.run(words, env=os.environ | env, stdout=stdout, stderr=subprocess.PIPE, check=True)


async def test_a_backup_goes_through_pipes_whole_and_leaves_no_copy(owl, own_redis, tmp_path):
    await owl.ask("今天下雨了")
    piped = (await asyncio.to_thread(back_up, owl.env, subprocess.PIPE)).stdout
    new = {"OWL_REDIS_URL": own_redis.url, "OWL_DATA_DIR": str(tmp_path / "new")}
    keyless = await owl_command("restore", "-", env=new, stdin=piped)
    assert (keyless.code, "OWL_BACKUP__KEY" in keyless.err) == (2, True)
    new["OWL_BACKUP__KEY"] = (await owl_command("backup", "--show-key", env=owl.env)).out

    cut = await owl_command("restore", "-", env=new, stdin=piped[:-40])
    assert (cut.code, "Standard input cannot be restored" in cut.err) == (2, True)
    assert (await owl_command("restore", "-", env=new, stdin=piped)).code == 0
    assert "今天下雨了" in (await owl_command("privacy", "export", STUDENT, env=new)).out
    files = [path for path in (tmp_path / "new").rglob("*") if path.is_file() and "ledger" not in path.name]
    assert [path for path in files if path.stat().st_size > len(piped) / 2 or path.name[0] == "."] == []


async def test_a_backup_that_the_shell_redirects_is_for_its_owner_alone(owl):
    with (target := Path("backup.zip")).open("wb") as file:
        target.chmod(0o644)
        await asyncio.to_thread(back_up, owl.env, file)
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert (await owl_command("restore", target, env=owl.env)).code == 0


async def test_a_document_comes_from_standard_input_under_its_name():
    text = "食堂须知\n早餐 6:20 开始供应。\n".encode("gbk")
    nameless = await owl_command("kb", "add", "-", stdin=text)
    assert (nameless.code, "--name" in nameless.err) == (2, True)
    added = await owl_command("kb", "add", "-", "--name", "须知.txt", stdin=text)
    assert (added.code, added.out.startswith("须知.txt: added")) == (0, True)
    assert "6:20" in (await owl_command("kb", "search", "早餐几点开始")).out


async def test_a_roster_comes_from_standard_input(redis_url):
    sheet = f"姓名,QQ\n张甲,{STUDENT}\n"
    imported = await owl_command("roster", "import", "-", env={"OWL_REDIS_URL": redis_url}, stdin=sheet)
    assert (imported.code, "Imported 1 students" in imported.out) == (0, True)
