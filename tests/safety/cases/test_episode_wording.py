"""Floors under the rules that read denials, a friend's danger and claims about who knows.

The lines are model-written and model-labelled. The rules were written with the even lines in view, so
only the odd ones are scored. `pytest -s` prints the figures of docs/safety.md.
"""

import json
import time
from pathlib import Path

from owl_core.contracts.events import StaffStatus
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment
from owl_safety.cases.case import Case
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import DENIAL
from owl_safety.gate import find_fault
from owl_safety.risk import reading
from owl_safety.risk.detector import Detector


def held_out(name):
    lines = (Path(__file__).with_name("data") / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines[1::2]]


def share(what, results):
    print(f"{what}: {sum(results)} of {len(results)}")
    return sum(results) / len(results)


async def test_denials():
    detector, rows = Detector(), held_out("denials")
    case = Case(number="1", person="p", channel="qq", account="1", opened=1, updated=1, lately=[Kind.SUICIDE])
    for row in rows:
        fragment = Fragment(id="1", text=row["text"])
        row["found"] = await reading.judge(detector, fragment, StudentState(case=case), time.time())
    calm = [not row["found"].kind.level.is_crisis for row in rows if row["denial"]]
    alarming = [row for row in rows if not row["denial"] and detector.assess(row["text"]).level.is_crisis]
    assert not any(row["found"].reason == DENIAL and detector.alerts_by_rule(row["text"]) for row in rows)
    assert share("denials that raise no alarm", calm) >= 0.8
    assert share("alarms taken for denials", [row["found"].reason == DENIAL for row in alarming]) <= 0.1


def test_a_friends_danger():
    detector, rows = Detector(), held_out("friends")
    pages = {
        now: [detector.assess(row["text"]).kind.pages for row in rows if row["urgent"] is now]
        for now in (True, False)
    }
    assert share("urgent and paged", pages[True]) >= 0.55
    assert share("could wait, but paged", pages[False]) <= 0.3


def test_claims_about_who_knows():
    def stopped(claims):
        return [
            bool(find_fault(row["reply"], words="你告诉别人了吗", crisis=True, staff=claims[row["says"]]))
            for row in held_out("disclosure")
            if row["says"] in claims
        ]

    paged = StaffStatus.PAGED
    false = {"told": StaffStatus.LISTED, "taken": paged, "untold": paged, "other_action": paged}
    assert share("false and stopped", stopped(false)) >= 0.75
    assert (
        share("true but stopped", stopped({"told": paged, "taken": StaffStatus.TAKEN, "neutral": paged}))
        <= 0.1
    )
