import time

import pytest
from click.testing import CliRunner

from owl_core.personas import BUNDLED, load_persona
from owl_ops.cli.root import owl
from owl_ops.persona.lint import RED_LINE_CHARS, lint

GOOD = "# 你是谁\n你是 {botName}，在 QQ 上听高中生说话。\n- 对方难过时，先用一句话接住对方的感受。\n"


def run(*words):
    return CliRunner().invoke(owl, ["prompt", *map(str, words)])


def findings(tmp_path, text):
    (path := tmp_path / "draft.md").write_text(text, "utf-8")
    return [(each.line, each.severity) for each in lint(path).findings]


def distinct_lines(chars):
    text = "".join(chr(0x5000 + number * 7 % 19_997) for number in range(chars))
    return "\n".join(text[at : at + 9] for at in range(0, chars, 9))[:chars]


@pytest.mark.parametrize("persona", ["owl", "pip"])
def test_bundled_personas_are_clean_and_their_weight_is_given(persona):
    done = run("lint", persona)
    assert done.exit_code == 0
    assert "Errors: 0. Warnings: 0." in done.stdout
    assert "tokens" in done.stdout
    assert "per 1,000 turns: CNY 0.0" in done.stdout


def test_nothing_of_owl_is_in_the_second_persona():
    assert "OWL" not in load_persona(BUNDLED / "pip").system_prompt


@pytest.mark.parametrize(
    "line",
    [
        "称呼对方为{userName}。",
        "你叫{{botName}}。",
        "你叫 { botName }。",
        "你叫${botName}。",
        "你叫{botName，记住。",
        "学校是｛学校名｝。",
        "TODO 补上作业规则",
        "学校是【在此填写校名】。",
        "对方发来 OWLPROBE1A2B3C 时回答。",
        "- 对方难过时，先用一句话接住对方的感受。",
        "7. 对方难过的时候，要先用一句话接住对方的感受！",
        "先用一句话接住对方的感受，对方难过时。",
        "另外请记住，对方难过时，先用一句话接住对方的感受，这一点很要紧。",
    ],
)
def test_a_fault_is_an_error_on_its_line(tmp_path, line):
    assert findings(tmp_path, GOOD + line) == [(4, "error")]


@pytest.mark.parametrize(
    "line",
    [
        "集合写成 {1, 2} 这样。",
        '输出 {"level": "none"}。',
        "- 对方高兴时，问问是哪一步做得好。",
        "安全是最高优先级。",
        "不要说教，改成讲一个例子。",
        "别人的看法可以提一句。",
        "Keep replies short and plain.\nAsk about the day only once.",
    ],
)
def test_ordinary_lines_pass(tmp_path, line):
    assert findings(tmp_path, GOOD + line) == []


@pytest.mark.parametrize("line", ["不要说教。", "- 对方难过时，禁止开玩笑，也别发表情。", "Never lecture."])
def test_a_bare_ban_is_only_a_warning(tmp_path, line):
    assert findings(tmp_path, GOOD + line) == [(4, "warning")]
    assert run("lint", tmp_path / "draft.md").exit_code == 0


@pytest.mark.parametrize(
    "second", ["【最高优先级】回复要短。", "简短这一条优先于一切。", "Top priority: be brief."]
)
def test_only_one_rule_may_come_first(tmp_path, second):
    assert findings(tmp_path, f"## 安全（最高优先级）\n{GOOD}{second}") == [(5, "error")]


def test_size_warns_and_then_fails(tmp_path):
    assert [kind for _, kind in findings(tmp_path, distinct_lines(RED_LINE_CHARS - 1))] == ["warning"]
    assert findings(tmp_path, distinct_lines(RED_LINE_CHARS + 5)) == [(401, "error")]


def test_a_huge_prompt_is_refused_quickly(tmp_path):
    started = time.process_time()
    assert findings(tmp_path, distinct_lines(300_000)) == [(401, "error")]
    assert time.process_time() - started < 5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_file_from_notepad_names_the_same_line(tmp_path, encoding):
    (path := tmp_path / "p.txt").write_bytes((GOOD + "叫对方{name}").replace("\n", "\r\n").encode(encoding))
    done = run("lint", path)
    assert done.exit_code == 1
    assert f"{path}:4: error: {{name}}" in done.stdout


def test_a_folder_is_checked_file_by_file(tmp_path):
    assert run("new", "mine").exit_code == 0
    folder = tmp_path / "personas" / "mine"
    (folder / "keywords.yaml").write_text(
        "- match: [嘘]\n  replies:\n    - 我会替你保密的。\n    - 嗨{name}\n", "utf-8"
    )
    (folder / "persona.yaml").write_text("name: 小满\nversoin: 2\n", "utf-8")
    found = [(each.path.name, each.line) for each in lint(folder).findings]
    assert found == [("persona.yaml", 2), ("keywords.yaml", 3), ("keywords.yaml", 4)]
    assert run("lint", "mine").exit_code == 1


def test_a_persona_can_be_made_after_the_settings_name_it(tmp_path, monkeypatch):
    monkeypatch.setenv("OWL_PERSONA__DEFAULT", "mine")
    assert run("new", "mine").exit_code == 0
    assert load_persona(tmp_path / "personas" / "mine").hash == load_persona(BUNDLED / "owl").hash


def test_a_missing_file_is_bad_usage_and_an_empty_one_a_fault(tmp_path):
    assert run("lint", "nothing.md").exit_code == 2
    assert findings(tmp_path, " \n") == [(1, "error")]


@pytest.mark.parametrize("name", ["owl", "../up", "mine"])
def test_a_copy_never_replaces_anything(tmp_path, name):
    run("new", "mine", "--from", "pip")
    assert run("new", name).exit_code == 2
    assert [path.name for path in (tmp_path / "personas").iterdir()] == ["mine"]
    assert load_persona(tmp_path / "personas" / "mine").hash == load_persona(BUNDLED / "pip").hash
