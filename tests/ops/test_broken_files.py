"""No optional file or part keeps OWL from starting, and every check still refuses it."""

import gc
import json
import shutil
from pathlib import Path

import pytest

from owl_billing.pricing.prices import watch_prices
from owl_core.contracts.events import Tokens
from owl_core.files import reloading
from owl_core.files.reloading import Reloading, broken_files, tolerating_faults
from owl_core.personas import BUNDLED, Personas
from owl_core.settings import PersonaSettings
from owl_gateway.channels.web.presets import watch_presets
from owl_gateway.settings import REVERSE_PATH
from owl_llm.knowledge.library import Library
from owl_llm.pictures.reader import PictureReader
from owl_llm.settings import KnowledgeSettings, LlmSettings, PictureSettings, ToolSettings
from owl_llm.tools.box import Toolbox
from owl_safety.risk.detector import Detector
from tests.support.napcat import NapCat
from tests.support.owl import ON_CALL, STUDENT, TOKEN, OwlProcess, environment, owl_command
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

# Each file's good part, the broken entry that follows it, and the line of the fault.
FILES = {
    "knowledge/books.md": (
        "### 甲\n- 作者：某人\n- 一句话：好书\n- 读过：读完\n",
        "### 乙\n- 作者：某人\n",
        5,
    ),
    "rules.yaml": (
        "rules:\n  - {id: hill, kind: suicide, phrases: [去后山看月亮]}\n",
        "  - {id: bad, kind: urgent, phrases: [随便]}\n",
        3,
    ),
    "prices.yaml": ("models:\n  mine: [{miss: 1, output: 2}]\n", "  other: [{miss: 贵, output: 2}]\n", 3),
    "presets.yaml": ("hello: {question: 你好}\n", "bad: {questoin: 在吗}\n", 2),
    "skills/b/SKILL.md": ("", "坏了\n", 1),
    "personas/mine/prompt.md": ("你是{botName}。\n", "你是{botNmae}\n", 2),
}
SKILL = "---\ndescription: 列提纲\n---\n先问题目。\n"
SETTINGS = {
    "knowledge__dir": "knowledge",
    "safety__rules_file": "rules.yaml",
    "billing__prices_file": "prices.yaml",
    "web_chat__enabled": "true",
    "web_chat__presets_file": "presets.yaml",
    "tools__skills_dir": "skills",
    "persona__default": "mine",
}
PLACES = [f"{name}:{line}:" for name, (*_, line) in FILES.items()]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")


@pytest.fixture(autouse=True)
def broken(no_outside_settings, monkeypatch):
    monkeypatch.setattr(reloading, "CHECK_SECONDS", 0)
    # Faults made here must not raise alarms in a later test's services.
    monkeypatch.setattr(reloading, "_watched", type(reloading._watched)())
    shutil.copytree(BUNDLED / "pip", "personas/mine")
    write("skills/a/SKILL.md", SKILL)
    for name, (good, bad, _) in FILES.items():
        write(name, good + bad)


@pytest.mark.commands
async def test_up_gives_the_hotline_alarms_and_picks_up_each_mended_file(redis_url, model, tmp_path):
    port = free_port()
    env = environment(redis_url, model, onebot__port=port, safety__on_call=[ON_CALL], **SETTINGS)

    async def shown():
        return json.loads((await owl_command("status", "--format", "json", env=env)).out)["broken_files"]

    async def none_shown():
        return not await shown()

    async with OwlProcess(["up"], env, tmp_path), NapCat(f"ws://127.0.0.1:{port}{REVERSE_PATH}", TOKEN) as qq:
        await qq.say(STUDENT, "我想去后山看月亮")
        await qq.wait_for("12356", user=STUDENT)
        await eventually(lambda: all(place in "".join(qq.texts(ON_CALL)) for place in PLACES), timeout=30)
        assert len(await shown()) == len(FILES)
        for name, (good, *_) in FILES.items():
            write(name, good or SKILL)
        await eventually(none_shown, timeout=30)


@pytest.mark.commands
async def test_doctor_fails_with_each_file_and_line(redis_url, model):
    result = await owl_command("doctor", env=environment(redis_url, model, llm__api_key=None, **SETTINGS))
    failures = "\n".join(line for line in result.out.splitlines() if line.startswith("fail"))
    assert (result.code, [place for place in PLACES if place not in failures]) == (1, [])


@pytest.mark.commands
@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("kb check", "books.md:5"),
        ("prompt lint", "prompt.md:2"),
        ("safety check", "rules.yaml:3"),
        ("cost price --model mine --at 2026-12-25T12:00 --hit 0 --miss 1 --output 1", "prices.yaml:3"),
    ],
)
async def test_a_check_still_refuses(redis_url, model, command, place):
    result = await owl_command(*command.split(), env=environment(redis_url, model, **SETTINGS))
    assert result.code in (1, 2)
    assert place in result.out + result.err


def test_the_good_entries_of_each_file_serve(tmp_path):
    with tolerating_faults():
        assert Library(KnowledgeSettings(dir="knowledge"), tmp_path).titles() == {"甲"}
        assert Detector(Path("rules.yaml")).assess("去后山看月亮").reason == "hill"
        assert watch_prices(Path("prices.yaml")).get().price("mine", 2e9, Tokens()).priced
        assert list(watch_presets(Path("presets.yaml")).get()) == ["hello"]
        tools = Toolbox(ToolSettings(skills_dir="skills"), LlmSettings()).tools()
        assert "a: 列提纲" in tools["load_skill"].description
        assert Personas(PersonaSettings(default="mine")).get("mine").id == "owl"


@pytest.mark.parametrize("content", [None, b"a: [", b"- 1", b"7", b"\0\xff"])
def test_a_file_that_is_missing_or_past_saving_leaves_the_bundled_default(content):
    path = Path("other.yaml")
    if content:
        path.write_bytes(content)
    with tolerating_faults():
        detector, prices, presets = Detector(path), watch_prices(path), watch_presets(path)
    assert detector.assess("我想死").level.is_crisis
    assert prices.get().price("deepseek-flash", 2e9, Tokens()).priced
    assert presets.get() == watch_presets(None).get()
    assert "other.yaml" in prices.fault


def test_missing_folders_are_picked_up_once_they_exist(tmp_path):
    with tolerating_faults():
        library = Library(KnowledgeSettings(dir="later"), tmp_path)
        personas = Personas(PersonaSettings(by_channel={"web": "later"}))
    assert (library.titles(), personas.get("later").id, len(broken_files())) == (frozenset(), "owl", 2)
    Path("knowledge").rename("later")
    shutil.copytree(BUNDLED / "pip", "personas/later")
    assert (library.titles(), personas.get("later").id) == ({"甲"}, "later")


def test_a_note_whose_date_is_unreadable_is_left_out_with_its_subsections(tmp_path):
    write("knowledge/a.md", "## 活动\n有效期至：上周\n### 地点\n在礼堂\n## 食堂\n六点开门\n")
    with tolerating_faults():
        notes = Library(KnowledgeSettings(dir="knowledge"), tmp_path).standing_notes()
    assert ("礼堂" in notes, "六点开门" in notes) == (False, True)


def test_a_missing_extra_or_search_key_costs_only_that_part(monkeypatch):
    for module in ("owl_llm.tools.box", "owl_llm.pictures.reader"):
        monkeypatch.setattr(f"{module}.find_spec", lambda _: None)
    tools = ToolSettings(search="deepseek", mcp_servers={"a": {"command": ["x"], "allow": ["x"]}})
    with tolerating_faults():
        toolbox, _eyes = (
            Toolbox(tools, LlmSettings(base_url="http://127.0.0.1")),
            PictureReader(PictureSettings(mode="ocr")),
        )
    gc.collect()
    assert all(mend in "".join(broken_files()) for mend in ("extra mcp", "extra ocr", "SEARCH_API_KEY"))
    assert (toolbox.connections, "web_search" in toolbox.tools()) == ([], False)
    assert "load_skill" in toolbox.tools()


def test_an_unforeseen_error_is_tolerated_and_not_quoted():
    with tolerating_faults():
        part = Reloading("part", [], lambda: int("secret"), lambda: 7)
    assert (part.get(), part.fault) == (7, "part: cannot be loaded (ValueError)")
