from datetime import datetime

import pytest

from owl_core.clock import BEIJING
from owl_core.contracts.channels import Address
from owl_core.contracts.events import Origin
from owl_safety.cases import rota
from owl_safety.cases.rota import Duty, Shift, Span
from owl_safety.settings import SafetySettings

SETTINGS = SafetySettings(on_call=["10001", "10002"])


def at(day, hour):
    """4 January 2027 is a Monday."""
    return datetime(2027, 1, day, hour, tzinfo=BEIJING).timestamp()


NIGHTS = [Shift(account="10001", weekday=day, start=18 * 60, end=8 * 60) for day in range(7)]
ROTA = Duty(shifts=NIGHTS, overrides=[Span(account="10002", start=at(5, 12), end=at(5, 22))])


@pytest.mark.parametrize(
    ("day", "hour", "accounts"),
    [
        (4, 2, ["10001"]),
        (4, 8, []),
        (4, 18, ["10001"]),
        (5, 19, ["10002"]),
        (5, 22, ["10001"]),
        (10, 23, ["10001"]),
    ],
)
def test_who_is_on_duty(day, hour, accounts):
    assert [each.account for each in ROTA.people(SETTINGS, at(day, hour))] == accounts


def test_the_gaps_of_the_coming_week():
    gaps = ROTA.gaps(SETTINGS, at(4, 9))
    assert gaps[:3] == [(at(4, 9), at(4, 18)), (at(5, 8), at(5, 12)), (at(6, 8), at(6, 18))]
    assert gaps[-1] == (at(11, 8), at(11, 9))
    assert ROTA.gaps(SafetySettings(on_call=["10003"]), at(4, 9)) == [(at(4, 9), at(11, 9))]


async def test_going_off_duty_leaves_this_shift_and_not_the_next(store):
    async def keep(tx):
        rota.save(tx, "test", ROTA, "rota")

    await store.transact(Origin(), keep)
    await store.transact(
        Origin(), lambda tx: rota.change(tx, SETTINGS, Address("qq", "10001"), at(6, 20), on=False)
    )
    assert [len(await rota.paged_first(store, SETTINGS, when)) for when in (at(7, 2), at(7, 20))] == [2, 1]
