"""The SQLite ledger. Every method blocks: the service calls them through bookkeeper.py."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from owl_billing.ledger.calls import Call
from owl_billing.ledger.totals import DailyRow
from owl_billing.money import from_units
from owl_core.contracts.spend import Spend
from owl_core.errors import StartupError

LEDGER_FILE = "ledger.sqlite3"
FORMAT = 1
SCHEMA = Path(__file__).with_name("schema.sql")
LOCK_WAIT_SECONDS = 10.0
CACHE_KIB = 512
MAX_SALVAGE_FAILURES = 1000
PAGE_ROWS = 1000
"""Long jobs write this many rows at a time, so that the service never waits long for the lock."""

_COLUMNS = ", ".join(Call._fields)
_INSERT = f"INSERT INTO calls ({_COLUMNS}, first_entry, first_cost) VALUES ({'?, ' * len(Call._fields)}?, ?)"
_FIND = "SELECT known, cost, first_entry, first_cost, late_entry, late_cost FROM calls WHERE attempt = ?"
_MAKE_KNOWN = """UPDATE calls SET known = 1, tariff = :tariff, priced = :priced, hit = :hit, miss = :miss,
    output = :output, reasoning = :reasoning, cost = :cost, late_entry = :entry, late_cost = :cost - cost
    WHERE attempt = :attempt"""
_REPRICE = """UPDATE calls SET tariff = :tariff, priced = :priced, cost = :cost
    WHERE attempt = :attempt AND known = :known"""
_MEND = "`owl restore --only ledger` mends it."
_IN_MONTH = "date BETWEEN :month || '-01' AND :month || '-31'"


class LedgerError(StartupError):
    """A file that is no ledger of this version. Waiting will not mend it."""


class LedgerUnavailable(StartupError):
    """The ledger is locked, or its disk is full or failing."""


class LedgerDamaged(LedgerError):
    """`upkeep.mend_ledger` mends it."""


class DayTurns(NamedTuple):
    turns: int
    busiest_minute: int


class Ledger:
    """One connection, for one thread. Any number of processes may open the same file."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def record(self, calls: Sequence[tuple[Call, str]]) -> list[int]:
        """Durably writes calls, each with the id of its stream entry. Returns what each entry added.

        An entry gets the same answer each time, and a second entry for the same call gets 0. So adding
        the answer to a total in the commit that acknowledges the entry counts every call once.
        """
        with self._writing():
            return [self._record(call, entry)[1] for call, entry in calls]

    def merge(self, calls: Iterable[Call]) -> int:
        """Adds the calls that are missing or unknown here. Returns how many."""
        with self._writing():
            return sum(self._record(call, None)[0] for call in calls)

    def set_prices(self, calls: Iterable[Call]) -> None:
        with self._writing():
            self._db.executemany(_REPRICE, [call._asdict() for call in calls])

    def pages(self, month: str | None = None) -> Iterator[list[Call]]:
        """Every call, or a month's, holding no lock between pages."""
        query = f"""SELECT rowid, {_COLUMNS} FROM calls WHERE rowid > :after
            AND (:month IS NULL OR {_IN_MONTH}) ORDER BY rowid LIMIT {PAGE_ROWS}"""
        after = 0
        while rows := self._db.execute(query, {"after": after, "month": month}).fetchall():
            after = rows[-1][0]
            yield [Call(*row[1:]) for row in rows]

    def daily_rows(self, month: str) -> list[DailyRow]:
        query = f"SELECT * FROM daily WHERE {_IN_MONTH} AND calls > 0 ORDER BY date, model, purpose, tariff"
        return [DailyRow(*row) for row in self._db.execute(query, {"month": month})]

    def turns(self, month: str) -> dict[str, DayTurns]:
        query = f"SELECT date, sum(turns), max(turns) FROM minutes WHERE {_IN_MONTH} GROUP BY date"
        return {date: DayTurns(*counts) for date, *counts in self._db.execute(query, {"month": month})}

    def spend(self, date: str) -> Spend:
        query = f"SELECT date, sum(cost) FROM daily WHERE {_IN_MONTH} GROUP BY date"
        days = dict(self._db.execute(query, {"month": date[:7]}))
        return Spend(date=date, day=from_units(days.get(date, 0)), month=from_units(sum(days.values())))

    def months(self) -> list[str]:
        return [month for (month,) in self._db.execute("SELECT DISTINCT substr(date, 1, 7) FROM daily")]

    def first_date(self) -> str | None:
        first: str | None = self._db.execute("SELECT min(date) FROM daily").fetchone()[0]
        return first

    def overrides(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT name, value FROM overrides"))

    def keep_overrides(self, values: Mapping[str, str]) -> None:
        if values != self.overrides():
            with self._writing():
                self._db.execute("DELETE FROM overrides")
                self._db.executemany("INSERT INTO overrides VALUES (?, ?)", values.items())

    def is_sound(self) -> bool:
        return bool(self._db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))

    def copy_to(self, path: Path) -> None:
        """A consistent copy in a single file. In WAL mode it holds up no writer."""
        with contextlib.closing(sqlite3.connect(path)) as copy:
            self._db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")

    def close(self) -> None:
        self._db.close()

    def _record(self, call: Call, entry: str | None) -> tuple[bool, int]:
        """Whether the ledger changed, and what this entry has added to it."""
        row = self._db.execute(_FIND, (call.attempt,)).fetchone()
        if row is None:
            self._db.execute(_INSERT, (*call, entry, call.cost))
            return True, call.cost
        known, cost, first_entry, first_cost, late_entry, late_cost = row
        if call.known and not known:
            self._db.execute(_MAKE_KNOWN, call._asdict() | {"entry": entry})
            return True, call.cost - cost
        return False, {first_entry: first_cost, late_entry: late_cost}.get(entry) or 0

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield


def connect(data_dir: Path, lock_wait: float = LOCK_WAIT_SECONDS) -> Ledger:
    """Opens the ledger, creating it if need be."""
    path = data_dir / LEDGER_FILE
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    db = sqlite3.connect(path, timeout=lock_wait, isolation_level=None)
    try:
        version = _format_of(db, path)
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(
            f"PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -{CACHE_KIB};"
        )
        if version == 0:
            db.executescript(SCHEMA.read_text("utf-8"))
    except BaseException:
        db.close()
        raise
    return Ledger(db)


@contextlib.contextmanager
def open_ledger(data_dir: Path, *, create: bool = False) -> Iterator[Ledger]:
    """For one job. Unless `create` is set, a ledger that does not exist yet reads as empty."""
    path = data_dir / LEDGER_FILE
    with explained(path):
        if create or path.exists():
            ledger = connect(data_dir)
        else:
            db = sqlite3.connect(":memory:", isolation_level=None)
            db.executescript(SCHEMA.read_text("utf-8"))
            ledger = Ledger(db)
        with contextlib.closing(ledger):
            yield ledger


@contextlib.contextmanager
def open_backup(path: Path) -> Iterator[Ledger]:
    """Read-only, and checked from end to end before anything is taken from it."""
    with contextlib.ExitStack() as stack:
        with explained(path):
            db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
            stack.callback(db.close)
            if _format_of(db, path) == 0 or db.execute("PRAGMA integrity_check").fetchone() != ("ok",):
                raise LedgerDamaged(f"{path} is not a whole OWL ledger. Use another backup.")
            db.execute(f"SELECT {_COLUMNS} FROM calls LIMIT 0")
        yield Ledger(db)


def readable_calls(path: Path) -> Iterator[list[Call]]:
    """What is left in a damaged ledger. Past a page that cannot be read, it feels its way in longer steps."""
    query = (
        f"SELECT rowid, {_COLUMNS} FROM calls NOT INDEXED WHERE rowid > ? ORDER BY rowid LIMIT {PAGE_ROWS}"
    )
    with contextlib.closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
        with contextlib.suppress(sqlite3.Error):
            db.execute(
                "PRAGMA writable_schema = ON"
            )  # Without it, a file that was cut short is refused whole.
        after = failures = 0
        while failures < MAX_SALVAGE_FAILURES:
            rows, ended = [], False
            with contextlib.suppress(sqlite3.Error, UnicodeError):
                for row in db.execute(query, (after,)):
                    rows.append(row)
                ended = len(rows) < PAGE_ROWS
            yield [Call(*row[1:]) for row in rows if None not in row and isinstance(row[-1], int)]
            if ended:
                return
            failures = 0 if rows and rows[-1][0] > after else failures + 1
            after = after + 1 + failures**2 // 100 if failures else rows[-1][0]


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise LedgerDamaged(f"{path} is damaged ({error}). {_MEND}") from None
        raise LedgerUnavailable(f"Cannot use {path} ({error}).") from None


def _format_of(db: sqlite3.Connection, path: Path) -> int:
    try:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        raise LedgerDamaged(f"{path} is not an OWL ledger ({error}). {_MEND}") from None
    if version > FORMAT:
        raise LedgerError(
            f"{path} is in ledger format {version}, and this OWL reads format {FORMAT}. Upgrade OWL."
        )
    return version
