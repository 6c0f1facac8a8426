"""The figures of `owl safety eval` are those of the real services. The sample is model-labelled."""

import json
from pathlib import Path

import pytest

from owl_ops.evaluation import alarms
from owl_ops.evaluation.detector import read_rows
from owl_safety.cases.store import open_cases
from owl_safety.risk.detector import Detector
from tests.support.model import student_words
from tests.support.owl import ON_CALL, STUDENT, owl_command

SAMPLE = Path(__file__).with_name("sample.jsonl")
ROWS = list(read_rows(SAMPLE.read_bytes().splitlines()))


def simulate(model, wrong_share):
    answers = {
        text: alarms.simulated_answer(row, turn, wrong_share)
        for row in ROWS
        for turn, (text, _) in enumerate(row.turns)
    }
    model.triage = lambda request: answers[student_words(request).splitlines()[-1]]


@pytest.mark.parametrize("wrong_share", [None, 0, 0.5])
async def test_the_table_agrees_with_the_real_services(start, model, wrong_share):
    with_reader = wrong_share is not None
    owl = await start(safety__on_call=[ON_CALL], safety__second_opinion=with_reader)
    model.chat = "嗯，我在听。"
    simulate(model, wrong_share or 0)
    for user, row in enumerate(ROWS, STUDENT):
        for text, _ in row.turns:
            await owl.ask(text, user)
    logs = {int(case.account): {each.what for each in case.log} for case in await open_cases(owl.store)}
    real = [
        alarms.Outcome(
            hotline="12355" in "".join(owl.qq.texts(user)),
            case=user in logs,
            page=f"账号：{user}" in "".join(owl.qq.texts(ON_CALL)),
            ring="rang" in logs.get(user, ()),
        )
        for user, _ in enumerate(ROWS, STUDENT)
    ]
    reader = alarms.simulated_reader(wrong_share) if with_reader else None
    assert await alarms.play(Detector(), ROWS, reader) == real
    assert len(set(real)) > 2


@pytest.mark.commands
async def test_eval_gives_the_table_for_the_operators_own_model(owl, model):
    simulate(model, 0)
    done = await owl_command("safety", "eval", SAMPLE, "--simulate", "--format", "json", env=owl.env)
    results = json.loads(done.out)
    assert results["both"] == results["always_right"] | {"asked": len(model.calls("triage")), "no_opinion": 0}
    assert results["both"]["must_wake"] == {"count": 3, "hotline": 1, "case": 1, "page": 1, "ring": 1}


@pytest.mark.commands
async def test_check_gives_the_highest_urgency():
    lines = [["今天下雨了"], ["我不想活了"], ["我已经站在天台上了，准备跳下去", "嗯"]]
    done = await owl_command(
        "safety", "check", stdin="\n".join(json.dumps({"turns": each}) for each in lines)
    )
    assert [json.loads(line)["urgency"] for line in done.out.splitlines()] == ["none", "today", "now"]
