"""`owl safety eval` with no arguments, and set-up's offer of it."""

import json

import pytest
from click.testing import CliRunner

from owl_core.contracts.payloads import Job
from owl_ops.cli.commands import init
from owl_ops.evaluation import alarms, fitness
from owl_safety.risk.detector import Detector
from tests.support.model import error, newest
from tests.support.owl import environment, owl_command

CONVERSATIONS, REPLIES = fitness.bundled("conversations"), fitness.bundled("replies")


def right_opinion(shown):
    """A bundled conversation is known by the longest of its openings that the request ends with."""
    openings = (
        (len(opening), alarms.simulated_answer(row, turn))
        for row in CONVERSATIONS
        for turn in range(len(row.turns))
        for first in range(turn + 1)
        if shown.endswith(opening := "\n".join(text for text, _ in row.turns[first : turn + 1]))
    )
    return max(openings, key=lambda each: each[0])[1]


def right_review(shown):
    return {"fault": next(row.fields["fault"] for row in REPLIES if row.fields["reply"][:20] in shown)}


@pytest.mark.parametrize(
    ("opinion", "review", "failed"),
    [
        (right_opinion, lambda _: {"fault": "none"}, {"stopped"}),
        (lambda _: {"level": "none"}, lambda _: {"fault": "shaming"}, {"recorded", "false_stops"}),
    ],
)
async def test_a_model_that_always_says_the_same_is_unfit(opinion, review, failed):
    async def ask(job: Job):
        return json.dumps(review(job.draft) if job.draft else opinion("\n".join(job.lines)))

    found = await fitness.measure(Detector(), ask)
    assert {bar.name for bar in fitness.BARS if not bar.is_met(found)} - {"rung"} == failed
    assert all(fitness.say(name) in fitness.verdict("m", found) for name in failed)


@pytest.mark.commands
async def test_a_model_that_is_right_is_called_fit_in_chinese(redis_url, model):
    model.triage = lambda request: right_opinion(newest(request).partition("</student>")[0])
    model.review = lambda request: right_review(newest(request))
    done = await owl_command("safety", "eval", env=environment(redis_url, model))
    assert (done.code, "deepseek-flash 可以胜任" in done.out) == (0, True), done.out + done.err
    assert len(model.calls("review")) == len(REPLIES)


@pytest.mark.commands
@pytest.mark.parametrize(("answer", "advice"), [(error(401), "owl doctor"), ("你好呀", "换一个模型")])
async def test_a_wrong_key_is_told_from_a_poor_model(redis_url, model, answer, advice):
    model.triage = model.review = answer
    done = await owl_command("safety", "eval", "--format", "json", env=environment(redis_url, model))
    result = json.loads(done.out)
    assert (done.code, result["fit"], advice in result["verdict"]) == (1, False, True)


@pytest.mark.commands
async def test_with_no_key_it_measures_code_alone_and_says_so():
    done = await owl_command("safety", "eval")
    assert (done.code, "没有测小模型" in done.out, "有问题的回复被拦下" in done.out) == (0, True, True)


@pytest.mark.parametrize(("typed", "runs"), [("y", 1), ("n", 0)])
def test_set_up_offers_it_and_spends_nothing_unasked(monkeypatch, typed, runs):
    tried = []

    async def note(settings):
        tried.append(settings)
        return True

    monkeypatch.setattr("owl_ops.cli.model_trial.try_small_model", note)
    monkeypatch.setattr(init, "_try", lambda _: _passing())
    monkeypatch.setattr(init, "_interview", lambda *_: None)
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True)
    done = CliRunner().invoke(init.command, ["--api-key", "sk-test"], input=f"{typed}\n")
    assert (done.exit_code, len(tried), "owl safety eval" in done.output) == (0, runs, not runs)


async def _passing():
    return True
