//! Puts records into the tables. Loading the same again changes nothing.

use mendwright::__private::{ModelCall, digest};
use rusqlite::{Connection, Result, TransactionBehavior, params};

use super::reviews::Decision;
use crate::records::{DoneStep, Records, RunFolder, Test, Try};

/// Small enough that no sum of them overflows, whatever a record says.
fn integer(number: u64) -> i64 {
    number.min(1 << 43) as i64
}

pub(super) fn digest_of(folder: &RunFolder) -> crate::error::Result<String> {
    let describe = |path: &std::path::PathBuf| {
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        format!("{} {size}\n", path.file_name().unwrap_or_default().display())
    };
    Ok(digest(folder.records()?.iter().map(describe).collect::<String>().as_bytes()))
}

pub(super) fn is_loaded(database: &Connection, digest: &str) -> Result<bool> {
    database.prepare_cached("SELECT 1 FROM loaded WHERE digest = ?")?.exists([digest])
}

pub(super) fn run(database: &mut Connection, records: &Records, digest: &str) -> Result<()> {
    let change = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Without its last try, a test's result is not known.
    for test in records.tests.iter().filter(|test| !test.last().is_damaged) {
        add_test(&change, test)?;
    }
    if let Some(test) = records.tests.first().filter(|_| records.damaged.is_empty()) {
        let run = &test.first().begin.run;
        change.execute("INSERT OR IGNORE INTO loaded VALUES (?, ?)", [digest, run])?;
    }
    change.commit()
}

fn add_test(database: &Connection, test: &Test) -> Result<()> {
    let begin = &test.first().begin;
    let started = integer(begin.started);
    let run =
        "INSERT INTO runs VALUES (?1, ?2) ON CONFLICT DO UPDATE SET started = min(started, ?2)";
    database.prepare_cached(run)?.execute(params![begin.run, started])?;
    // It may have been loaded while it ran, or before it was tried again.
    let known =
        "DELETE FROM results WHERE id = ?1 OR id IN (SELECT result FROM tries WHERE id = ?1)";
    for one in &test.tries {
        database.prepare_cached(known)?.execute([&one.begin.id])?;
    }
    database.prepare_cached("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
        params![
            begin.id,
            begin.run,
            begin.shard,
            begin.package,
            begin.test,
            test.status().name(),
            started,
            integer(test.duration()),
        ],
    )?;
    let mut whole = test.tries.iter().filter(|one| !one.is_damaged);
    whole.try_for_each(|one| add_try(database, &begin.id, one))
}

fn add_try(database: &Connection, result: &str, one: &Try) -> Result<()> {
    let end = one.end.clone().unwrap_or_default();
    let total = |of: fn(&ModelCall) -> u64| {
        integer(end.model_calls.iter().map(of).fold(0, u64::saturating_add))
    };
    let (browser, version) = one.browser.clone().unzip();
    let insert = "INSERT INTO tries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    database.prepare_cached(insert)?.execute(params![
        one.begin.id,
        result,
        one.begin.attempt,
        integer(one.begin.started),
        integer(one.duration()),
        end.passed,
        one.end.is_some(),
        one.begin.expects_failure,
        browser,
        version,
        end.contexts,
        total(|_| 1),
        total(|call| call.milliseconds),
        total(|call| call.input_tokens),
        total(|call| call.output_tokens),
    ])?;
    let mut steps = one.steps.iter().filter(|done| !done.step.is_group);
    steps.try_for_each(|done| add_step(database, &one.begin.id, done))
}

fn add_step(database: &Connection, of_try: &str, done: &DoneStep) -> Result<()> {
    let (step, Some(end)) = (&done.step, &done.end) else { return Ok(()) };
    let insert = "INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    database.prepare_cached(insert)?.execute(params![
        of_try,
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
                of_try,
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

pub(super) fn decisions(database: &mut Connection, decisions: &[Decision]) -> Result<()> {
    let change = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for it in decisions {
        let values =
            params![it.id, integer(it.at), it.test, it.locator, it.replacement, it.accepted];
        change.execute("INSERT OR IGNORE INTO decisions VALUES (?, ?, ?, ?, ?, ?)", values)?;
    }
    change.commit()
}
