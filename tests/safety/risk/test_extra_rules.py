import re
from pathlib import Path

import pytest

from owl_core.contracts.levels import Kind, Urgency
from owl_core.errors import FileFault
from owl_core.files import reloading
from owl_safety.risk.detector import Detector

GUIDE = Path(__file__).parents[3] / "docs/crisis-rules.md"


def rule(phrase="去后山看月亮", kind="suicide", name="local"):
    return f"rules:\n  - id: {name}\n    kind: {kind}\n    phrases:\n      - {phrase}\n"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "CHECK_SECONDS", 0)
    return tmp_path / "crisis.yaml"


def test_the_guides_example_does_what_its_table_says(path):
    guide = GUIDE.read_text(encoding="utf-8")
    path.write_text(re.search(r"```yaml\n(.*?)```", guide, re.DOTALL)[1], encoding="utf-8")
    detector = Detector(path)
    rows = re.findall(
        r"^\| ([^|`]+) \| (?:`([\w-]+)`, `(\w+)`|no rule)[^|]*\|$",
        guide.partition("## Keys")[0],
        re.MULTILINE,
    )
    assert len(rows) >= 5
    for text, name, kind in rows:
        found = detector.assess(text)
        assert found.reason == (name or "classifier"), text
        assert not kind or found.kind == kind, text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_file_from_notepad_adds_to_the_bundled_rules(path, encoding):
    path.write_bytes(rule().replace("\n", "\r\n").encode(encoding))
    detector = Detector(path)
    assert detector.assess("我想去後山看月亮").reason == "local"
    assert detector.assess_joined(["去后山", "看月亮"]).reason == "local"
    assert detector.assess("我想死").kind is Kind.SUICIDE


def test_an_edit_takes_effect_and_a_broken_one_keeps_the_last(path):
    path.write_text("# Nothing yet.\n", encoding="utf-8")
    detector = Detector(path)
    assert detector.assess("去后山看月亮").reason != "local"
    for content in (rule(), "rules: ["):
        path.write_text(content, encoding="utf-8")
        assert detector.assess("去后山看月亮").reason == "local"


@pytest.mark.parametrize(
    ("kind", "stated", "urgency"),
    [
        ("suicide", "", Urgency.TODAY),
        ("bullying", "", Urgency.NOTE),
        ("imminent", "", Urgency.NOW),
        ("bullying", "Now", Urgency.NOW),
        ("suicide", "note", Urgency.NOTE),
    ],
)
def test_a_rule_has_its_kinds_urgency_unless_it_states_one(path, kind, stated, urgency):
    path.write_text(rule("蓝色泡泡", kind) + (f"    urgency: {stated}\n" if stated else ""), encoding="utf-8")
    found = Detector(path).assess("上次说的蓝色泡泡哈哈哈")
    assert (found.kind, found.urgency, found.unsure) == (kind, urgency, False)


def test_a_latin_phrase_or_number_matches_only_as_a_whole_word(path):
    path.write_text(rule("kys") + "      - '7456'\n", encoding="utf-8")
    detector = Detector(path)
    texts = ["他们叫我KYS", "7456", "skys", "174560"]
    assert [detector.assess(text).reason == "local" for text in texts] == [True, True, False, False]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (rule(kind="urgent"), 3, "kind"),
        (rule(kind="none"), 3, "only raise"),
        (rule() + "    urgency: soon\n", 6, "urgency"),
        (rule() + "    urgency: none\n", 6, "now, today or note"),
        (rule(kind="stress") + "    urgency: now\n", 6, "stress has none"),
        (rule(name="want-to-die"), 2, "already taken"),
        (rule("(a+)+b"), 5, "not a regular expression"),
        (rule("死"), 5, "at least two"),
        (rule("💊💊"), 5, "at least two"),
        (rule("后山…"), 5, "both sides"),
        (rule("一…二…三…四"), 5, "gaps"),
        (rule("长" * 41), 5, "at most 40"),
        (rule("后山、月亮"), 5, "own line"),
        (rule().replace("phrases", "phrase"), 4, "not a known key"),
        (rule() + "      - 后山\n" * 500, 2, "more than 500"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_broken_file_stops_the_start_and_names_its_line(path, content, line, cause):
    path.write_text(content, encoding="utf-8")
    with pytest.raises(FileFault, match=cause) as fault:
        Detector(path)
    assert fault.value.line == line
