"""Stored data opens in every later release. If one of these fails, mend the code and leave the fixture."""

import json
import types

import pytest

from owl_billing.ledger.database import open_ledger
from owl_core.clock import beijing_date
from owl_core.contracts.events import Outbound, Priority
from owl_core.store import erased_at
from owl_core.store.identity import Identities
from owl_memory.storage import conversations, facts_key
from owl_ops.backup import restoring
from owl_ops.backup.archive import opened
from owl_ops.config.settings import load_settings
from owl_safety.cases.desk import Desk
from owl_safety.cases.store import open_cases
from owl_safety.limits.live import LiveLimits
from owl_safety.student.state import onboarding_key
from tests.compat import samples
from tests.compat.samples import within
from tests.ops.privacy.traces import NEIGHBOUR, PERSON

BACKUP = samples.FOLDER / "backup.zip"
TYPES = samples.stored_types()
NEVER_READ = {("owl_core.Screened", "whole"), ("owl_core.Drafted", "in_review")}
"""Fields that are gone, and without which what was stored means the same."""

MIGRATED = {f"owl_safety.{name}" for name in ("Case", "CaseFile", "ClosedCase", "ClosedSummary")}
"""Their shape has changed. test_stored_cases.py checks that nothing in them is lost."""


@pytest.mark.parametrize("name", sorted(samples.load().keys() - MIGRATED))
def test_format_1_json_still_parses_and_loses_nothing(name):
    stored = samples.load()[name]
    assert name in TYPES, "if its class was renamed, say so in samples.RENAMED"
    assert stored["v"] == 1
    read = TYPES[name].model_validate_json(json.dumps(stored)).model_dump(mode="json")
    assert within({field: stored[field] for field in stored if (name, field) not in NEVER_READ}, read)


@pytest.mark.parametrize(
    ("kind", "stored", "priority"),
    [
        ("hotline", 0, Priority.IMMINENT),
        ("reply", 5, Priority.SPARE),
        ("reply", None, Priority.ORDINARY),
        ("page", None, Priority.EPISODE),
        ("human", None, Priority.EPISODE),
    ],
)
def test_a_send_stored_with_an_urgency_keeps_its_priority(kind, stored, priority):
    entry = samples.load()["owl_core.Outbound"] | {"kind": kind, "urgency": stored}
    event = Outbound.model_validate_json(json.dumps(entry))
    assert event.priority is priority
    assert Outbound.model_validate_json(event.model_dump_json()) == event


def test_an_owed_hotline_stored_with_an_urgency_keeps_its_priority():
    record = samples.load()["owl_safety.Owed"] | {"urgency": 0}
    assert TYPES["owl_safety.Owed"].model_validate_json(json.dumps(record)).priority is Priority.IMMINENT


def test_every_event_and_record_has_a_sample():
    assert set(TYPES) <= set(samples.load()), "run: python -m tests.compat.samples"


async def test_a_format_1_backup_opens_whole(store, tmp_path, monkeypatch):
    data = tmp_path / "data"
    data.mkdir()
    with opened(BACKUP, load_settings()) as backup:
        taken, names = backup.manifest.taken, [entry.name for entry in backup.entries()]
        assert len(names) == backup.manifest.keys
    monkeypatch.setattr(restoring, "clock", types.SimpleNamespace(now=lambda: taken))
    await restoring.restore_backup(load_settings(), store, BACKUP, "teacher")
    assert await store.redis.exists(*names) == len(names)

    person, erased = [await Identities(store).person("qq", str(each)) for each in (PERSON, NEIGHBOUR)]
    private, group = await conversations(store, person)
    assert (private.history[0].words[0].text, group.history[0].reply) == ("我读高二", "听到了：大家好呀各位")
    assert (await store.read(facts_key(person))).for_prompt(taken) == (
        f"年级：高二（{beijing_date(taken)} 说的）",
    )
    assert (await store.read(onboarding_key(person))).noticed
    assert await erased_at(store, erased)
    assert [case.account for case in await open_cases(store)] == [str(PERSON)]
    assert len(await Desk(store, load_settings().safety).closed_cases("", 10)) == 1
    assert (await LiveLimits(store, load_settings().default_limits).for_everyone()).user_per_day == 50
    with open_ledger(data) as ledger:
        assert sum(len(page) for page in ledger.pages()) == 7
