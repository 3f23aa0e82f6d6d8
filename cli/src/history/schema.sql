-- Version 1. Users query these tables, so a change needs a migration; docs/reports.md describes them.

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    started INTEGER NOT NULL
);

CREATE TABLE results (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    shard TEXT NOT NULL,
    package TEXT NOT NULL,
    test TEXT NOT NULL,
    status TEXT NOT NULL,
    started INTEGER NOT NULL,
    duration INTEGER NOT NULL
);
CREATE INDEX results_of_run ON results (run);

CREATE TABLE tries (
    id TEXT PRIMARY KEY,
    result TEXT NOT NULL REFERENCES results ON DELETE CASCADE,
    attempt INTEGER NOT NULL,
    started INTEGER NOT NULL,
    duration INTEGER NOT NULL,
    passed INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    expects_failure INTEGER NOT NULL,
    browser TEXT,
    browser_version TEXT,
    contexts INTEGER NOT NULL,
    model_calls INTEGER NOT NULL,
    model_duration INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL
);
CREATE INDEX tries_of_result ON tries (result);

CREATE TABLE steps (
    try TEXT NOT NULL REFERENCES tries ON DELETE CASCADE,
    number INTEGER NOT NULL,
    name TEXT NOT NULL,
    locator TEXT,
    file TEXT NOT NULL,
    line INTEGER NOT NULL,
    page TEXT,
    duration INTEGER NOT NULL,
    timeout INTEGER,
    error TEXT,
    retries INTEGER NOT NULL,
    brittle TEXT,
    steadier TEXT,
    PRIMARY KEY (try, number)
) WITHOUT ROWID;

CREATE TABLE heals (
    try TEXT NOT NULL REFERENCES tries ON DELETE CASCADE,
    step INTEGER NOT NULL,
    strategy TEXT NOT NULL,
    replacement TEXT,
    confidence REAL,
    reason TEXT
);
CREATE INDEX heals_of_step ON heals (try, step);

CREATE TABLE decisions (
    id TEXT PRIMARY KEY,
    at INTEGER NOT NULL,
    test TEXT NOT NULL,
    locator TEXT NOT NULL,
    replacement TEXT NOT NULL,
    accepted INTEGER NOT NULL
);

-- Stands for the names and sizes of a run's records, so that a run is not read again for nothing.
CREATE TABLE loaded (
    digest TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE
);

PRAGMA user_version = 1;
