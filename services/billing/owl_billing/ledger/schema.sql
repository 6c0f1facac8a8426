-- Format 1. `calls` is the record; triggers keep `daily` and `minutes` equal to its sums.
BEGIN IMMEDIATE;

CREATE TABLE IF NOT EXISTS calls (
  attempt TEXT NOT NULL UNIQUE,
  at REAL NOT NULL,
  date TEXT NOT NULL,
  cause TEXT NOT NULL,
  model TEXT NOT NULL,
  purpose TEXT NOT NULL,
  tariff TEXT NOT NULL,
  known INTEGER NOT NULL,
  priced INTEGER NOT NULL,
  hit INTEGER NOT NULL,
  miss INTEGER NOT NULL,
  output INTEGER NOT NULL,
  reasoning INTEGER NOT NULL,
  cost INTEGER NOT NULL,
  -- The stream entries that wrote the row and later made it known, and what each added to its cost.
  first_entry TEXT,
  first_cost INTEGER,
  late_entry TEXT,
  late_cost INTEGER
);
CREATE INDEX IF NOT EXISTS turns ON calls (cause) WHERE purpose = 'chat';

CREATE TABLE IF NOT EXISTS daily (
  date TEXT, model TEXT, purpose TEXT, tariff TEXT, known INTEGER, priced INTEGER,
  calls INTEGER, hit INTEGER, miss INTEGER, output INTEGER, reasoning INTEGER, cost INTEGER,
  PRIMARY KEY (date, model, purpose, tariff, known, priced)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS minutes (
  date TEXT, minute INTEGER, turns INTEGER, PRIMARY KEY (date, minute)
) WITHOUT ROWID;

-- A copy of the live limits, so that a report needs no Redis.
CREATE TABLE IF NOT EXISTS overrides (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE VIEW IF NOT EXISTS changes AS SELECT * FROM daily WHERE 0;

CREATE TRIGGER IF NOT EXISTS add_change INSTEAD OF INSERT ON changes BEGIN
  INSERT INTO daily VALUES (
    new.date, new.model, new.purpose, new.tariff, new.known, new.priced,
    new.calls, new.hit, new.miss, new.output, new.reasoning, new.cost
  ) ON CONFLICT (date, model, purpose, tariff, known, priced) DO UPDATE SET
    calls = calls + new.calls, hit = hit + new.hit, miss = miss + new.miss, output = output + new.output,
    reasoning = reasoning + new.reasoning, cost = cost + new.cost;
END;

CREATE TRIGGER IF NOT EXISTS call_added AFTER INSERT ON calls BEGIN
  INSERT INTO changes VALUES (
    new.date, new.model, new.purpose, new.tariff, new.known, new.priced,
    1, new.hit, new.miss, new.output, new.reasoning, new.cost
  );
END;

CREATE TRIGGER IF NOT EXISTS call_changed AFTER UPDATE ON calls BEGIN
  INSERT INTO changes VALUES (
    old.date, old.model, old.purpose, old.tariff, old.known, old.priced,
    -1, -old.hit, -old.miss, -old.output, -old.reasoning, -old.cost
  ), (
    new.date, new.model, new.purpose, new.tariff, new.known, new.priced,
    1, new.hit, new.miss, new.output, new.reasoning, new.cost
  );
END;

CREATE TRIGGER IF NOT EXISTS turn_added AFTER INSERT ON calls
WHEN new.purpose = 'chat' AND NOT EXISTS (
  SELECT 1 FROM calls WHERE purpose = 'chat' AND cause = new.cause AND rowid != new.rowid
) BEGIN
  INSERT INTO minutes VALUES (new.date, CAST(new.at / 60 AS INTEGER), 1)
  ON CONFLICT (date, minute) DO UPDATE SET turns = turns + 1;
END;

PRAGMA user_version = 1;
COMMIT;
