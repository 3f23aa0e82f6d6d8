//! The history of test runs: an SQLite database that is filled from the records in the output
//! folders. It feeds the statistics of `stats` and of the report, and the split into shards. No
//! test reads it.

mod figures;
mod load;
pub mod reviews;

use std::path::{Path, PathBuf};
use std::time::Duration;

use mendwright::__private::open_private;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

pub use figures::{Figures, Table};

use crate::error::{Error, Result};
use crate::outputs::OutputFolders;
use crate::records::RunSelection;

pub const FILE_NAME: &str = "history.sqlite";
/// How many of the latest runs the statistics cover, unless the user says otherwise.
pub const DEFAULT_RUN_COUNT: u32 = 50;
/// The newest version of `schema.sql` that this release can read.
const VERSION: u32 = 1;
/// The database keeps this many of the latest runs.
const RUNS_KEPT: u32 = 500;

/// An open history database.
pub struct History {
    path: PathBuf,
    database: Connection,
}

/// Returns a function that converts SQLite's errors. The user is told to move the file aside only
/// if its content is at fault, and never for an error of the disk or the system.
fn failure(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    |error| {
        let (path, problem) = (path.to_owned(), error.to_string());
        match error.sqlite_error_code() {
            // `Unknown` is SQLite's code for a missing table. There is no code (`None`) when a
            // value has the wrong type.
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown)
            | None => Error::History { path, problem },
            Some(_) => Error::HistoryUnavailable { path, problem },
        }
    }
}

impl History {
    /// Opens the database at `path`, and creates it if it does not exist.
    pub fn open(path: &Path) -> Result<Self> {
        // Create the file before SQLite does, so that only its owner can read it.
        open_private(path).map_err(Error::at(path))?;
        let open = || {
            let mut database = Connection::open(path)?;
            database.busy_timeout(Duration::from_secs(60))?;
            database.pragma_update(None, "foreign_keys", true)?;
            let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let version: u32 =
                transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
            if version == 0 {
                transaction.execute_batch(include_str!("schema.sql"))?;
            }
            transaction.commit()?;
            rusqlite::Result::Ok((database, version))
        };
        match open().map_err(failure(path))? {
            (database, ..=VERSION) => Ok(Self { path: path.to_owned(), database }),
            _ => Err(Error::NewerHistory(path.to_owned())),
        }
    }

    /// Adds the runs and review decisions that the database does not have yet, and deletes the
    /// oldest runs beyond `RUNS_KEPT`. Returns the files that were skipped, each with the reason.
    pub fn load(&mut self, outputs: &OutputFolders) -> Result<Vec<(PathBuf, String)>> {
        let failure = failure(&self.path);
        let mut skipped = Vec::new();
        for folder in outputs.runs(&RunSelection::All)? {
            let digest = load::digest_of(&folder)?;
            if !load::is_loaded(&self.database, &digest).map_err(&failure)? {
                let records = crate::records::Records::read(&[folder])?;
                load::run(&mut self.database, &records, &digest).map_err(&failure)?;
                skipped.extend(records.damaged);
            }
        }
        for folder in &outputs.folders {
            let (decisions, damage) = reviews::read(folder);
            load::decisions(&mut self.database, &decisions).map_err(&failure)?;
            skipped.extend(damage);
        }
        let old =
            "DELETE FROM runs WHERE id NOT IN (SELECT id FROM runs ORDER BY started DESC LIMIT ?)";
        self.database.execute(old, [RUNS_KEPT]).map_err(&failure)?;
        Ok(skipped)
    }

    /// Returns the median duration in milliseconds of each test's latest results, with the test's
    /// title. Failed and skipped results are left out, since they may have ended early or late.
    pub fn typical_durations(&self) -> Result<Vec<(String, u64)>> {
        let read = || {
            let mut query = self.database.prepare(include_str!("durations.sql"))?;
            let rows = query
                .query_map([], |row| Ok((row.get(0)?, row.get::<_, i64>(1)?.unsigned_abs())))?;
            rows.collect::<rusqlite::Result<_>>()
        };
        read().map_err(failure(&self.path))
    }

    /// Computes the statistics of the latest `run_count` runs.
    pub fn figures(&self, run_count: u32) -> Result<Figures> {
        Figures::of(&self.database, run_count).map_err(failure(&self.path))
    }
}
