-- The tables of the history database, version 1. Users query these tables, so a change needs a
-- migration. docs/reports.md describes them. Times and durations are in milliseconds.

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    started INTEGER NOT NULL
);

-- One row for each test in each run.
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

-- One row for each attempt at a test. A test that was retried has several.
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

-- One row for each attempt to repair a step's locator. `replacement` is NULL if none was found.
CREATE TABLE heals (
    try TEXT NOT NULL REFERENCES tries ON DELETE CASCADE,
    step INTEGER NOT NULL,
    strategy TEXT NOT NULL,
    replacement TEXT,
    confidence REAL,
    reason TEXT
);
CREATE INDEX heals_of_step ON heals (try, step);

-- The heals that were accepted or rejected in a review.
CREATE TABLE decisions (
    id TEXT PRIMARY KEY,
    at INTEGER NOT NULL,
    test TEXT NOT NULL,
    locator TEXT NOT NULL,
    replacement TEXT NOT NULL,
    accepted INTEGER NOT NULL
);

-- For each run that has been loaded, a digest of the names and sizes of its record files. A run
-- whose digest is here is not read again.
CREATE TABLE loaded (
    digest TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE
);

PRAGMA user_version = 1;
