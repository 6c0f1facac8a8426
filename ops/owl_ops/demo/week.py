"""A made-up week of cases and costs, written as the services would have written it."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from owl_billing.admin import call_of, load_prices, open_ledger
from owl_core import clock
from owl_core.clock import DAY, HOUR, MINUTE, beijing_time
from owl_core.contracts.channels import QQ
from owl_core.contracts.events import Origin, Purpose, Tokens, Usage, new_id
from owl_core.contracts.levels import Kind
from owl_core.files.patterns import read_bundled
from owl_core.files.wording import fill
from owl_core.store import Store, Transaction
from owl_core.store.identity import Identities
from owl_ops.config.settings import Settings
from owl_ops.knowledge.keeping import Keeper, Upload
from owl_safety.admin import Student, keep_near_miss, make_up_case, name_student

WEEK: dict[str, Any] = read_bundled(Path(__file__).with_suffix(".yaml"))
FIRST_ACCOUNT = 1000
"""No QQ number is this short."""
TURNS_A_DAY = (250, 600)


async def fill_in(settings: Settings, store: Store, teacher: str) -> None:
    now, chance = clock.now(), random.Random(0)
    midnight = beijing_time(now).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    for number, story in enumerate(WEEK["cases"], 1):
        account = str(FIRST_ACCOUNT + number)
        at = midnight - story["days_ago"] * DAY + story["hour"] * HOUR
        tx = Transaction(store, Origin(at=at, person=await Identities(store).person(QQ, account)))
        student = Student(fill(WEEK["student"], number=number), fill(WEEK["class"], number=number % 3 + 1))
        name_student(tx, teacher, account, student)
        handled: dict[str, Any] = {}
        if "outcomes" in story:
            handled = {"teacher": teacher, "after": chance.uniform(0.5, 4) * MINUTE}
            handled |= {"talk": (story["wrote"], story["answered"]), "outcomes": story["outcomes"]}
        await make_up_case(tx, settings.safety, account, Kind(story["kind"]), story["said"], **handled)
        await tx.commit()
    for number, text in enumerate(WEEK["near_misses"], 1):
        account = str(FIRST_ACCOUNT + 100 + number)
        tx = Transaction(
            store, Origin(at=now - number * DAY, person=await Identities(store).person(QQ, account))
        )
        keep_near_miss(tx, account, "close", Kind.STRESS, text)
        await tx.commit()
    prices = load_prices(None)
    with open_ledger(settings.data_dir, create=True) as ledger:
        ledger.merge(call_of(usage, prices) for usage in _usage(midnight, now, chance))
    exam = beijing_time(now + 21 * DAY)
    text = fill(WEEK["notice"], exam_day=f"{exam.month} 月 {exam.day} 日")
    notice = Upload.read("示例须知.txt", text.encode())
    Keeper(settings.knowledge, teacher).add(notice, beijing_time(now - 7 * DAY).date(), None)


def _usage(midnight: float, now: float, chance: random.Random) -> Iterator[Usage]:
    model = Settings().llm.chat_model
    for days_ago in range(8):
        for _ in range(chance.randint(*TURNS_A_DAY)):
            if (at := midnight - days_ago * DAY + chance.triangular(6, 24, 22) * HOUR) > now:
                continue
            calls = {
                Purpose.CHAT: Tokens(hit=chance.randint(900, 2400), miss=chance.randint(40, 160), output=55),
                Purpose.TRIAGE: Tokens(hit=chance.randint(300, 600), miss=30, output=8),
                Purpose.REVIEW: Tokens(hit=500, miss=chance.randint(50, 120), output=6),
            }
            cause = Origin(at=at)
            for purpose, tokens in calls.items():
                yield Usage(cause=cause, attempt=new_id(), at=at, model=model, purpose=purpose, tokens=tokens)
