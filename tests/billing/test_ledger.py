import threading
from decimal import Decimal

import pytest

from owl_billing.ledger.calls import call_of
from owl_billing.ledger.database import LEDGER_FILE, PAGE_ROWS, LedgerError, open_ledger
from owl_billing.ledger.upkeep import backup_ledger, mend_ledger, reprice, restore_ledger
from owl_billing.pricing.prices import load_prices
from owl_core.contracts.events import Purpose, Tokens
from owl_core.errors import StartupError
from tests.billing.books import query, record, usage

NIGHT = "2026-12-21 22:00"
SUMS = "sum(hit), sum(miss), sum(output), sum(reasoning), sum(cost)"


def spent(data_dir, date="2026-12-21"):
    assert query(data_dir, f"SELECT count(*), {SUMS} FROM calls") == query(
        data_dir, f"SELECT sum(calls), {SUMS} FROM daily"
    )
    with open_ledger(data_dir) as ledger:
        return ledger.spend(date).month


def test_each_entry_always_gets_the_same_answer_and_a_twin_gets_none(tmp_path):
    known = call_of(usage(NIGHT, attempt="a"), load_prices())
    unknown = call_of(usage(NIGHT, None, attempt="a"), load_prices())
    deliveries = [(unknown, "1"), (unknown, "2"), (known, "3"), (known, "4"), (unknown, "5")]
    with open_ledger(tmp_path, create=True) as ledger:
        answers = ledger.record(deliveries)
        assert answers == [unknown.cost, 0, known.cost - unknown.cost, 0, 0]
        assert ledger.record(deliveries) == answers
    assert query(tmp_path, "SELECT known, hit FROM calls") == [(1, 1000)]
    assert spent(tmp_path) == Decimal("0.00032")


@pytest.mark.parametrize("tokens", [Tokens(miss=-5), Tokens(output=10**30)])
def test_an_impossible_count_is_recorded_as_unknown(tmp_path, tokens):
    record(tmp_path, usage(NIGHT, tokens))
    assert query(tmp_path, "SELECT known FROM calls") == [(0,)]
    assert spent(tmp_path) == Decimal("0.012")


def test_days_and_months_end_at_midnight_in_beijing(tmp_path):
    record(tmp_path, usage("2026-11-30 23:59:59"), usage("2026-12-01 00:00"), usage("2026-12-02 07:00"))
    with open_ledger(tmp_path) as ledger:
        spend = ledger.spend("2026-12-02")
    assert (spend.day, spend.month) == (Decimal("0.00032"), Decimal("0.00064"))


def test_a_turn_is_a_message_with_at_least_one_chat_call(tmp_path):
    retried = [usage(NIGHT, None, id="one"), usage(NIGHT, id="one")]
    record(tmp_path, *retried, usage(NIGHT, id="two"), usage(NIGHT, purpose=Purpose.TRIAGE, id="three"))
    record(tmp_path, usage("2026-12-21 22:01", id="four"))
    with open_ledger(tmp_path) as ledger:
        assert ledger.turns("2026-12") == {"2026-12-21": (3, 2)}


def test_the_file_holds_no_person_or_group(tmp_path):
    record(tmp_path, usage(person="person-marker", group="group-marker", attempt="attempt-marker"))
    stored = b"".join(path.read_bytes() for path in tmp_path.glob(f"{LEDGER_FILE}*"))
    assert b"attempt-marker" in stored
    assert b"person-marker" not in stored
    assert b"group-marker" not in stored


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    record(tmp_path, usage())
    query(tmp_path, "PRAGMA user_version = 2")
    before = (tmp_path / LEDGER_FILE).read_bytes()
    with pytest.raises(LedgerError, match=r"format 2.*Upgrade OWL"):
        record(tmp_path, usage())
    assert (tmp_path / LEDGER_FILE).read_bytes() == before


def test_repricing_corrects_only_the_month_asked_for(tmp_path):
    million = Tokens(miss=10**6)
    record(tmp_path, usage(NIGHT, million, "qwen"), usage("2026-11-21 22:00", million, "qwen"), usage(NIGHT))
    (tmp_path / "prices.yaml").write_text("models: {qwen: [{miss: 0.2, output: 1}]}")
    prices = load_prices(tmp_path / "prices.yaml")

    planned = reprice(tmp_path, prices, "2026-12", dry_run=True)
    assert spent(tmp_path) == planned.before_cny == Decimal("9.00032")
    assert reprice(tmp_path, prices, "2026-12") == planned
    assert spent(tmp_path) == planned.after_cny == Decimal("0.20032")
    assert (planned.calls, planned.changed) == (2, 1)
    assert spent(tmp_path, "2026-11-21") == 9
    assert reprice(tmp_path, prices).changed == 1


def test_a_restore_merges_without_doubling_or_undoing(tmp_path):
    old, live, copy = tmp_path / "old", tmp_path / "live", tmp_path / "copy #1?.sqlite3"
    shared = usage(NIGHT)
    lost = [usage(NIGHT) for _ in range(PAGE_ROWS + 1)]
    record(old, shared, *lost, usage(NIGHT, None, attempt="a"), usage(NIGHT, attempt="b"))
    record(live, shared, usage(NIGHT), usage(NIGHT, attempt="a"), usage(NIGHT, None, attempt="b"))
    backup_ledger(old, copy)

    assert restore_ledger(live, copy) == len(lost) + 1
    assert restore_ledger(live, copy) == 0
    assert spent(live) == (len(lost) + 4) * Decimal("0.00032")
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == [copy.name]


def test_a_backup_taken_during_writes_is_whole(tmp_path):
    live, done = tmp_path / "live", threading.Event()
    record(live, usage(NIGHT))

    def keep_writing():
        prices = load_prices()
        with open_ledger(live) as ledger:
            while not done.is_set():
                ledger.record([(call_of(usage(NIGHT), prices), "entry")])

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        for number in range(5):
            (tmp_path / str(number)).mkdir()
            backup_ledger(live, tmp_path / str(number) / LEDGER_FILE)
            assert spent(tmp_path / str(number)) > 0
    finally:
        done.set()
        writer.join()


def test_a_backup_never_replaces_the_ledger(tmp_path):
    record(tmp_path, usage())
    with pytest.raises(LedgerError, match="the ledger itself"):
        backup_ledger(tmp_path, tmp_path / LEDGER_FILE)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda _: b"not a database" * 99, lambda raw: raw[:-9000]])
def test_a_damaged_backup_is_refused_before_anything_is_restored(tmp_path, damage):
    copy = tmp_path / "copy"
    record(tmp_path / "old", *(usage() for _ in range(200)))
    backup_ledger(tmp_path / "old", copy)
    copy.write_bytes(damage(copy.read_bytes()))
    with pytest.raises(StartupError, match="copy"):
        restore_ledger(tmp_path / "live", copy)
    assert not (tmp_path / "live").exists()


@pytest.mark.parametrize("page", [0, 1, 2, 20, 21, 40, -1])
def test_a_damaged_page_costs_little_more_than_its_own_calls(tmp_path, page):
    record(tmp_path, *(usage() for _ in range(1500)))
    raw = (path := tmp_path / LEDGER_FILE).read_bytes()
    start = page * 4096 % len(raw)
    path.write_bytes(raw[:start] + b"\xff" * 4096 + raw[start + 4096 :])
    (copy := tmp_path / "copy").mkdir()
    assert not backup_ledger(tmp_path, copy / LEDGER_FILE)
    assert (mend_ledger(tmp_path), mend_ledger(tmp_path)) == (True, False)
    for folder in (copy, tmp_path):
        with open_ledger(folder) as ledger:
            # The first two pages say where all the others are.
            assert sum(map(len, ledger.pages())) >= (1400 if page not in (0, 1) else 0)
            assert ledger.is_sound()
