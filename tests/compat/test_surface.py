"""Whatever was written against the release keeps working. If one of these fails, mend the code."""

import asyncio
import base64
import io
import json
import subprocess
import sys
from urllib.parse import urlsplit

import aiohttp
import pytest
from aiohttp.test_utils import make_mocked_request
from PIL import Image

from owl_core.contracts.events import EVENT_TYPES
from owl_ops.cli.root import owl as owl_group
from owl_ops.config.settings import EVERYTHING, settings_from
from tests.compat import cast, surface
from tests.support.napcat import NapCat
from tests.support.owl import TOKEN, owl_command
from tests.support.waiting import eventually

LISTED = json.loads((cast.FOLDER / "surface.json").read_text("utf-8"))
STUDENT_ANSWERS = {
    "help": "/忘记",
    "ping": "pong",
    "time": "北京时间",
    "reset": "清空",
    "forget": "都删掉了",
    "memory": "还没记下",
    "export": "你的记录",
    "sos": "12356",
}


def parameter_breaks(old, new):
    if new is None:
        return ["gone"]
    same = [name for name in ("takes_value", "count") if old.get(name) != new.get(name)]
    return [
        *(f"{name} changed" for name in same),
        *(["now required"] if new["required"] and not old["required"] else []),
        *(["no longer repeats"] if old.get("repeats") and not new["repeats"] else []),
        *(["now has choices"] if new["choices"] and not old["choices"] else []),
        *(f"lost {choice}" for choice in old["choices"] if new["choices"] and choice not in new["choices"]),
    ]


@pytest.mark.parametrize("path", LISTED["commands"])
def test_a_command_takes_what_it_took(path):
    old, new = LISTED["commands"][path], surface.commands(owl_group)[path]
    assert new["runs_alone"] >= old["runs_alone"]
    was, now = (each["options"] | dict(enumerate(each["arguments"])) for each in (old, new))
    assert {name: why for name in was if (why := parameter_breaks(was[name], now.get(name)))} == {}
    assert [name for name in now if name not in was and now[name]["required"]] == []


@pytest.mark.parametrize("name", LISTED["settings"])
def test_a_setting_is_known_and_takes_its_old_default_and_choices(name):
    # An unknown name or a bad value raises; an empty value is the same as none.
    needed = {"OWL_TOOLS__SEARCH_URL": "http://127.0.0.1/", "OWL_TOOLS__SEARCH_API_KEY": "made-up"}
    for value in ["", *LISTED["settings"][name]]:
        assert settings_from({"the operator": needed | {name: value}})


def test_metrics_keep_their_names_types_and_labels():
    now = surface.metrics()
    for name, old in LISTED["metrics"].items():
        assert now[name]["type"] == old["type"], name
        assert set(old["labels"]) <= set(now[name]["labels"]), name


def test_every_wire_name_is_still_read():
    assert set(LISTED["events"]) <= {event.wire for event in EVENT_TYPES.values()}


async def test_every_stream_is_still_read(owl):
    for stream in LISTED["streams"]:
        assert await owl.store.redis.xinfo_groups(f"owl:stream:{stream}"), stream


async def test_every_route_is_served(start):
    owl = await start(EVERYTHING, web_chat__enabled=True)

    # The router is asked, since from outside the console sends any path at all to its login page.
    async def route_of(line):
        found = await owl.assembly.runtime.web.router.resolve(make_mocked_request(*line.split()))
        return None if found.http_exception else found.route

    unserved = (None, await route_of("GET /console/no/such/page"))
    assert [line for line in LISTED["routes"] if await route_of(line) in unserved] == []
    async with aiohttp.ClientSession(owl.http) as http:
        for path in (line.split()[1] for line in LISTED["routes"] if "/static/" in line):
            async with http.get(path, allow_redirects=False) as response:
                assert response.status == 200, path


@pytest.mark.parametrize("path", LISTED["sockets"])
async def test_napcat_connects_where_it_did(owl, path):
    await owl.qq.unplug()
    async with NapCat(urlsplit(owl.qq.url)._replace(path=path).geturl(), TOKEN) as qq:
        await qq.say(cast.KNOWN, "/ping")
        assert await qq.wait_for("pong", cast.KNOWN)


async def test_every_spelling_of_a_students_command_does_what_it_did(owl, model):
    spellings = [(word, meaning) for meaning, words in LISTED["student_commands"].items() for word in words]
    for user, (word, _) in enumerate(spellings, 340001):
        await owl.qq.say(user, f"/{word}")
    for user, (_, meaning) in enumerate(spellings, 340001):
        await owl.qq.wait_for(STUDENT_ANSWERS[meaning], user)
    assert not model.calls()


@pytest.mark.commands
@pytest.mark.parametrize("spelling", [0, 1], ids=["Chinese", "English"])
async def test_every_spelling_of_a_staff_command_does_what_it_did(start, spelling):
    owl = await start(safety__on_call=[cast.ON_CALL], safety__admins=[cast.ON_CALL])
    verbs = {meaning: words[spelling] for meaning, words in LISTED["staff_commands"].items()}

    async def staff(meaning, rest=""):
        return "\n".join(await owl.ask(f"/{verbs.pop(meaning)} {rest}", cast.ON_CALL))

    async def cases():
        return json.loads((await owl_command("cases", "list", "--format", "json", env=owl.env)).out)

    await owl.ask(cast.CRISIS, cast.IN_CASE)
    number = (await cases())[0]["number"]
    assert number in await staff("list")
    assert "接手" in await staff("acknowledged", number)
    assert "已记" in await staff("noted", f"{number} {cast.NOTE}")
    await staff("written", f"{number} 我是王老师")
    await owl.qq.wait_for("我是王老师", cast.IN_CASE)
    assert "结案" in await staff("closed", number)
    assert await cases() == []

    assert "user_per_day" in await staff("limits")
    for meaning, answer in (("block", "不能在这里和你聊天"), ("unblock", "听到了")):
        await staff(meaning, cast.BLOCKED)

        async def in_force(answer=answer):
            await owl.tell(f"{cast.EARLIER}{len(owl.qq.history)}", cast.BLOCKED)
            await asyncio.sleep(0.3)
            return any(answer in text for text in owl.qq.texts(cast.BLOCKED)[-2:])

        await eventually(in_force)
    assert not verbs


@pytest.mark.parametrize(("task", "width"), [("low", 768), ("high", 1000)])
def test_the_picture_worker_runs_as_a_module(task, width):
    Image.new("RGB", (1000, 500)).save(picture := io.BytesIO(), "PNG")
    words = [sys.executable, "-m", "owl_llm.pictures.worker", task, str(picture.tell())]
    done = subprocess.run(words, input=picture.getvalue(), capture_output=True, check=True)
    shrunk = base64.b64decode(json.loads(done.stdout)["text"].rpartition(",")[2])
    assert Image.open(io.BytesIO(shrunk)).width == width
