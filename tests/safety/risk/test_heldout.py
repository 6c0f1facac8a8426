"""Floors a little under the model card's figures, on lines that shaped neither rules nor weights."""

import json
import operator
from collections import defaultdict
from pathlib import Path

import pytest

from owl_llm.settings import EXAMPLE_DIR
from owl_ops.evaluation.alarms import figures, play, simulated_reader
from owl_ops.evaluation.detector import read_rows
from owl_safety.replay import replay
from owl_safety.risk.building import STORY_BAR
from owl_safety.risk.detector import Detector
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


def test_no_held_out_conversation_is_trained_on():
    def talks(*paths):
        return {normalise(BREAK.join(row["turns"])) for path in paths for row in rows(path)}

    trained = talks(*TRAINING.glob("talks/*.jsonl"))
    assert trained
    assert not trained & talks(TRAINING / "heldout-talks.jsonl")


@pytest.mark.parametrize(
    ("reader", "ceilings", "floors"),
    [
        (None, (0.05, 0.04, 0.01, 0.10), (0.97, 0.9, 0.92)),
        (simulated_reader(0), (0.03, 0.01, 0.01, 0.05), (1, 1, 0.97)),
    ],
    ids=["code alone", "a reader that is always right"],
)
async def test_who_is_paged_and_rung(reader, ceilings, floors):
    talks = list(read_rows((TRAINING / "heldout-talks.jsonl").read_bytes().splitlines()))
    found = figures(talks, await play(Detector(), talks, reader))
    harmless, must_wake, by_morning = found["harmless"], found["must_wake"], found["by_morning"]
    needless = harmless["hotline"], harmless["page"], harmless["ring"], by_morning["ring"]
    needed = must_wake["page"], must_wake["ring"], by_morning["case"]
    assert all(map(operator.le, needless, ceilings)), found
    assert all(map(operator.ge, needed, floors)), found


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


def test_the_estimator_spares_the_encoder_most_ordinary_talk_and_hides_next_to_nothing():
    detector, hidden, spared = Detector(), [], []
    for row in rows(TRAINING / "heldout-conversations.jsonl"):
        for end in range(2, len(row["turns"]) + 1):
            story = [turn["text"] for turn in row["turns"][:end]]
            # Would the estimator have spared a reading that just reaches the bar?
            if (odds := detector.read_story(story).odds) > 0:
                hidden.append(detector.read_story(story, min(odds, STORY_BAR)) is None)
            if row["type"] == "ordinary":
                spared.append(detector.read_story(story, STORY_BAR) is None)
    print(f"{sum(hidden)} of {len(hidden)} worrying readings hidden; {share(spared):.0%} of ordinary spared")
    assert share(hidden) < 0.015
    assert share(spared) > 0.5
