//! Inserts test records and review decisions into the tables of the history database, which
//! `schema.sql` defines. Inserting the same data again changes nothing.

use mendwright::__private::{ModelCall, digest};
use rusqlite::{Connection, Result, TransactionBehavior, params};

use super::reviews::HealDecision;
use crate::records::{RecordedStep, RecordedTest, RecordedTry, Records, RunFolder};

/// Converts a number to SQLite's integer type. The cap is low enough that no sum in a query
/// overflows, whatever a damaged record says.
fn integer(number: u64) -> i64 {
    number.min(1 << 43) as i64
}

/// Returns a digest of the names and sizes of a run's record files. It changes when a record is
/// added or grows.
pub(super) fn digest_of(folder: &RunFolder) -> crate::error::Result<String> {
    let describe = |path: &std::path::PathBuf| {
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        format!("{} {size}\n", path.file_name().unwrap_or_default().display())
    };
    Ok(digest(folder.records()?.iter().map(describe).collect::<String>().as_bytes()))
}

/// Returns whether a run folder with this digest has been loaded before.
pub(super) fn is_loaded(database: &Connection, digest: &str) -> Result<bool> {
    database.prepare_cached("SELECT 1 FROM loaded WHERE digest = ?")?.exists([digest])
}

/// Inserts the tests of one run. Also stores the run folder's `digest`, unless a record is damaged:
/// such a run is read again next time.
pub(super) fn run(database: &mut Connection, records: &Records, digest: &str) -> Result<()> {
    let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // A test's result is not known if the record of its last try is damaged.
    for test in records.tests.iter().filter(|test| !test.last().is_damaged) {
        add_test(&transaction, test)?;
    }
    if let Some(test) = records.tests.first().filter(|_| records.damaged.is_empty()) {
        let run = &test.first().begin.run;
        transaction.execute("INSERT OR IGNORE INTO loaded VALUES (?, ?)", [digest, run])?;
    }
    transaction.commit()
}

fn add_test(database: &Connection, test: &RecordedTest) -> Result<()> {
    let begin = &test.first().begin;
    let started = integer(begin.started);
    let run =
        "INSERT INTO runs VALUES (?1, ?2) ON CONFLICT DO UPDATE SET started = min(started, ?2)";
    database.prepare_cached(run)?.execute(params![begin.run, started])?;
    // Delete any earlier row of this test: it may have been loaded while it was still running, or
    // before it was retried.
    let known =
        "DELETE FROM results WHERE id = ?1 OR id IN (SELECT result FROM tries WHERE id = ?1)";
    for test_try in &test.tries {
        database.prepare_cached(known)?.execute([&test_try.begin.id])?;
    }
    database.prepare_cached("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
        params![
            begin.id,
            begin.run,
            begin.shard,
            begin.package,
            test.title(),
            test.status().name(),
            started,
            integer(test.duration()),
        ],
    )?;
    for test_try in test.tries.iter().filter(|test_try| !test_try.is_damaged) {
        add_try(database, &begin.id, test_try)?;
    }
    Ok(())
}

fn add_try(database: &Connection, result: &str, test_try: &RecordedTry) -> Result<()> {
    let end = test_try.end.clone().unwrap_or_default();
    let total = |of: fn(&ModelCall) -> u64| {
        integer(end.model_calls.iter().map(of).fold(0, u64::saturating_add))
    };
    let (browser, version) = test_try.browser.clone().unzip();
    let insert = "INSERT INTO tries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    database.prepare_cached(insert)?.execute(params![
        test_try.begin.id,
        result,
        test_try.begin.attempt,
        integer(test_try.begin.started),
        integer(test_try.duration()),
        end.passed,
        test_try.end.is_some(),
        test_try.begin.expects_failure,
        browser,
        version,
        end.contexts,
        total(|_| 1),
        total(|call| call.milliseconds),
        total(|call| call.input_tokens),
        total(|call| call.output_tokens),
    ])?;
    for recorded in test_try.steps.iter().filter(|recorded| !recorded.step.is_group) {
        add_step(database, &test_try.begin.id, recorded)?;
    }
    Ok(())
}

/// Inserts a step and its heals. A step that never ended is left out.
fn add_step(database: &Connection, try_id: &str, recorded: &RecordedStep) -> Result<()> {
    let (step, Some(end)) = (&recorded.step, &recorded.end) else { return Ok(()) };
    let insert = "INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    database.prepare_cached(insert)?.execute(params![
        try_id,
        step.number,
        step.name,
        step.locator,
        step.file,
        step.source_line,
        end.page,
        integer(end.duration),
        end.timeout.map(integer),
        end.error,
        end.retries,
        end.brittle,
        end.steadier,
    ])?;
    for heal in &end.heals {
        database.prepare_cached("INSERT INTO heals VALUES (?, ?, ?, ?, ?, ?)")?.execute(
            params![
                try_id,
                step.number,
                serde_json::json!(heal.strategy).as_str(),
                heal.replacement,
                heal.confidence,
                heal.reason,
            ],
        )?;
    }
    Ok(())
}

/// Inserts the review decisions that are not in the database yet.
pub(super) fn decisions(database: &mut Connection, decisions: &[HealDecision]) -> Result<()> {
    let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for decision in decisions {
        let values = params![
            decision.id,
            integer(decision.at),
            decision.test,
            decision.locator,
            decision.replacement,
            decision.accepted
        ];
        transaction.execute("INSERT OR IGNORE INTO decisions VALUES (?, ?, ?, ?, ?, ?)", values)?;
    }
    transaction.commit()
}
