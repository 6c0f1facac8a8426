import pytest

from owl_core.errors import FileFault, StartupError
from owl_llm.pictures.reader import PictureReader
from owl_llm.settings import LlmSettings, PictureSettings, ToolSettings
from owl_llm.tools.box import Toolbox
from owl_llm.tools.skills import Skill, read_skill
from owl_ops.config.settings import settings_from

SKILL = "---\nname: essay\ndescription: 对方要列作文提纲\n---\n先审题。\n---\n再立意。\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "skills" / "essay").mkdir(parents=True)
    return tmp_path / "skills" / "essay" / "SKILL.md"


@pytest.mark.parametrize(
    "raw",
    [
        SKILL.encode("utf-8-sig"),
        SKILL.replace("\n", "\r\n").encode("gbk"),
        SKILL.replace(": ", "：").encode(),
        ("\n" + SKILL.replace("name: essay\n", "license: MIT\n")).encode(),
        SKILL.replace("description: ", "description: >\n  ").encode(),
    ],
)
def test_a_skill_reads_the_same_however_it_was_saved(file, raw):
    file.write_bytes(raw)
    assert read_skill(file) == Skill("essay", "对方要列作文提纲", "先审题。\n---\n再立意。")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("先审题。", ":1: must begin"),
        ("---\nname: a\n---\n先审题。", ":1: the description"),
        ("---\nname: a\ndescription: 甲: 乙\n---\n先审题。", ":3: is not valid YAML"),
        ("---\ndescription: [甲]\n---\n先审题。", ":1: name and description"),
        ("---\ndescription: 甲\n---\n", ":3: the text after"),
        ("---\ndescription: 甲\n---\n" + "长" * 6001, ":3: the text after"),
    ],
    ids=range(6),
)
def test_a_faulty_skill_names_its_line(file, text, fault):
    file.write_text(text)
    with pytest.raises(FileFault, match=f"SKILL.md{fault}"):
        read_skill(file)


def test_an_edit_is_picked_up_and_a_broken_one_is_not(file, monkeypatch):
    monkeypatch.setattr("owl_core.files.reloading.CHECK_SECONDS", 0)
    toolbox = Toolbox(ToolSettings(skills_dir=file.parents[1]), LlmSettings())
    assert "load_skill" not in toolbox.tools()
    for text in (SKILL, "坏了", SKILL):
        file.write_text(text)
        assert "essay: 对方要列作文提纲" in toolbox.tools()["load_skill"].description


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"OWL_TOOLS__SEARCH": "searxng"}, "OWL_TOOLS__SEARCH_URL: SearXNG needs its address"),
        ({"OWL_TOOLS__MCP_SERVERS": '{"a": {"allow": ["x"]}}'}, "either a command or a url"),
        ({"OWL_TOOLS__MCP_SERVERS": '{"a": {"command": ["x"]}}'}, "with `allow`"),
        ({"OWL_PICTURES__HOSTS": "https://example.org/"}, "OWL_PICTURES__HOSTS"),
    ],
)
def test_a_faulty_setting_is_named(variables, message):
    with pytest.raises(StartupError, match=message):
        settings_from({"the test": variables})


def test_another_providers_key_is_not_sent_to_deepseeks_search():
    with pytest.raises(StartupError, match="OWL_TOOLS__SEARCH_API_KEY"):
        Toolbox(ToolSettings(search="deepseek"), LlmSettings(base_url="https://example.org", api_key="k"))


def test_a_missing_extra_stops_the_start_and_says_what_to_install(monkeypatch):
    for module in ("owl_llm.tools.box", "owl_llm.pictures.reader"):
        monkeypatch.setattr(f"{module}.find_spec", lambda _: None)
    with pytest.raises(StartupError, match="--extra ocr"):
        PictureReader(PictureSettings(mode="ocr"))
    with pytest.raises(StartupError, match="--extra mcp"):
        Toolbox(ToolSettings(mcp_servers={"a": {"command": ["x"], "allow": ["x"]}}), LlmSettings())
