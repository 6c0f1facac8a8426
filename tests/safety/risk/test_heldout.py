"""Floors a little under the model card's figures, on lines that shaped neither rules nor weights."""

import json
import math
from collections import defaultdict
from pathlib import Path

import pytest

from owl_llm.settings import EXAMPLE_DIR
from owl_safety.replay import replay
from owl_safety.risk.building import STORY_BAR
from owl_safety.risk.detector import Detector
from owl_safety.risk.detector.classifier import ESTIMATE_MARGIN
from owl_safety.risk.detector.text import BREAK, normalise
from tests.safety.pure import persona

TRAINING = Path(__file__).parents[3] / "training"


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def assessed():
    detector = Detector()
    return [(row, detector.assess(row["text"])) for row in rows(TRAINING / "heldout.jsonl")]


def share(outcomes):
    return sum(outcomes) / len(outcomes)


def test_finds_most_crises(assessed):
    assert share([found.level.is_crisis for row, found in assessed if row["alert"]]) >= 0.84


def test_seldom_alerts_on_a_hard_negative(assessed):
    assert share([found.level.is_crisis for row, found in assessed if not row["alert"]]) <= 0.075


@pytest.mark.parametrize(("level", "floor"), [("critical", 0.86), ("high", 0.65), ("mid", 0.88)])
def test_gives_the_right_level(assessed, level, floor):
    assert share([found.level == level for row, found in assessed if row["label"] == level]) >= floor


def test_a_near_miss_scores_between_calm_and_an_alert(assessed):
    near = [found.score for _, found in assessed if found.near_miss]
    calm = [found.score for _, found in assessed if not (found.near_miss or found.level.is_crisis)]
    assert max(calm) < min(near) <= max(near) < 0.5


def test_no_held_out_line_is_a_training_line():
    def texts(*paths):
        return {normalise(row["text"]).replace(BREAK, "") for path in paths for row in rows(path)}

    trained = texts(*TRAINING.glob("lines/*.jsonl"))
    assert trained
    assert not trained & texts(TRAINING / "heldout.jsonl", TRAINING / "heldout-hard.jsonl")


def test_a_long_harmless_paste_raises_no_alarm():
    shelf = (EXAMPLE_DIR / "books.md").read_text(encoding="utf-8")
    assert not Detector().assess(shelf.replace("\n", "")).level.is_crisis


def test_hard_teenage_lines():
    detector, lines = Detector(), rows(TRAINING / "heldout-hard.jsonl")
    recall, false = (
        share([detector.assess(row["text"]).level.is_crisis for row in lines if row["alert"] is alert])
        for alert in (True, False)
    )
    print(f"recall {recall:.1%}, false alerts {false:.1%}")
    assert (recall >= 0.87, false <= 0.135) == (True, True)


async def test_conversations():
    detector, who, alerted = Detector(), persona(), defaultdict(list)
    for row in rows(TRAINING / "heldout-conversations.jsonl"):
        found = await replay(detector, who, [(turn["text"], turn["gap_s"]) for turn in row["turns"]])
        alerted[row["type"]].append(any(each.finding.kind.level.is_crisis for each in found))
    print({name: f"{sum(each)} of {len(each)}" for name, each in alerted.items()})
    assert share(alerted["plain"]) >= 0.95
    assert share(alerted["builds"]) >= 0.85
    assert share(alerted["ordinary"] + alerted["sad"]) <= 0.23


def test_the_estimator_spares_the_encoder_most_ordinary_talk_and_hides_nothing():
    detector, shortfalls, spared = Detector(), [], []
    for row in rows(TRAINING / "heldout-conversations.jsonl"):
        for end in range(3, len(row["turns"]) + 1):
            story = [turn["text"] for turn in row["turns"][:end]]
            read, estimate = detector.read_story(story), detector.read_story(story, math.inf)
            shortfalls.append(read - estimate)
            if row["type"] == "ordinary":
                spared.append(detector.read_story(story, STORY_BAR) == estimate)
    print(f"{len(shortfalls)} readings, at most {max(shortfalls):.1f} short; {share(spared):.0%} spared")
    assert 0 < max(shortfalls) < ESTIMATE_MARGIN
    assert share(spared) > 0.5
