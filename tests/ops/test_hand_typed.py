"""Files that load without a fault and must still mean what was typed."""

import shutil
from pathlib import Path

import pytest

from owl_core.contracts.levels import Kind
from owl_core.personas import Personas, load_persona
from owl_core.settings import PersonaSettings
from owl_ops.config.settings import load_settings, slips
from owl_ops.storage.redis_access import unfit
from owl_safety.risk.detector import Detector


@pytest.mark.parametrize(
    "phrases",
    [
        "\n      - 去后山看月亮#高二说法\n      - 去旧楼数星星＃高三",
        "\n      - 去后山看月亮\n        去旧楼数星星",
        "\n      - 去后山看月亮\n        ＃下面是高三的\n        －去旧楼数星星",
        " [去后山看月亮，去旧楼数星星]",
    ],
)
def test_each_phrase_of_a_rule_fires(phrases):
    Path("rules.yaml").write_text(
        f"rules:\n  - id: hill\n    kind: Suicide\n    phrases:{phrases}\n", "utf-8"
    )
    detector = Detector(Path("rules.yaml"))
    found = [detector.assess(f"我要{phrase}") for phrase in ("去后山看月亮", "去旧楼数星星")]
    assert [(each.reason, each.kind) for each in found] == [("hill", Kind.SUICIDE)] * 2


def test_keywords_are_parted_by_any_comma_and_a_reply_keeps_its_own():
    folder = Path(shutil.copytree(Personas(PersonaSettings()).get("owl").folder, "own"))
    (folder / "keywords.yaml").write_text("- match: [在吗，在不在、C#]\n  replies: [在呢，怎么啦]\n", "utf-8")
    (keyword,) = load_persona(folder).keywords
    assert (keyword.match, keyword.replies) == (["在吗", "在不在", "C#"], ["在呢，怎么啦"])


def test_a_name_left_empty_further_down_keeps_its_value(capsys):
    Path(".env").write_text("OWL_SAFETY__ON_CALL=10001\n\nOWL_SAFETY__ON_CALL=\n")
    assert load_settings().safety.on_call == ["10001"]
    said = capsys.readouterr().err
    assert said.startswith("owl: .env:3: OWL_SAFETY__ON_CALL")
    assert "Line 1 counts" in said
    Path(".env").write_text("OWL_SAFETY__ON_CALL=10001\nOWL_SAFETY__ON_CALL=10002\n")
    assert (load_settings().safety.on_call, "line 1 is ignored" in slips()[0]) == (["10002"], True)


@pytest.mark.parametrize("name", ["SAFETY__ON_CALL", "safety_on_call", "OWLSAFETY__ON_CALL"])
def test_a_setting_without_its_prefix_is_named_with_its_line(name):
    Path(".env").write_text(f"REDIS_PASSWORD=x\n{name}=10001\n")
    assert slips() == [f"{name} (in .env:2) is ignored. Did you mean OWL_SAFETY__ON_CALL?"]


def test_a_webhook_keeps_its_commas():
    urls = ["mailtos://u:p@example.com?to=a@example.com,b@example.com", "wecombot://KEY"]
    Path(".env").write_text(f"OWL_SAFETY__WEBHOOKS={urls[0]}， {urls[1]},\n", "utf-8")
    assert [url.get_secret_value() for url in load_settings().safety.webhooks] == urls


def test_redis_must_be_version_7():
    assert ["7.0" in unfit({"redis_version": each}) for each in ("6.2.14", "7.0.0", "10.1.0")] == [
        True,
        False,
        False,
    ]
