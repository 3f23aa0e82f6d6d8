//! The history of runs, in SQLite. It only advises: no test reads it.

mod figures;
mod load;
pub mod reviews;

use std::path::{Path, PathBuf};
use std::time::Duration;

use mendwright::__private::open_private;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

pub use figures::{Figures, Table};

use crate::error::{Error, Result};
use crate::outputs::Outputs;
use crate::records::Choice;

pub const FILE_NAME: &str = "history.sqlite";
/// How many of the latest runs the figures cover, unless the user says otherwise.
pub const DEFAULT_SPAN: u32 = 50;
const VERSION: u32 = 1;
const RUNS_KEPT: u32 = 500;

pub struct History {
    path: PathBuf,
    database: Connection,
}

/// Blames the file only for errors of its content, and never for those of the disk or the system.
fn failure(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    |error| {
        let (path, problem) = (path.to_owned(), error.to_string());
        match error.sqlite_error_code() {
            // `Unknown` is SQLite's code for a missing table, and `None` a value of the wrong type.
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown)
            | None => Error::History { path, problem },
            Some(_) => Error::HistoryUnavailable { path, problem },
        }
    }
}

impl History {
    pub fn open(path: &Path) -> Result<Self> {
        open_private(path).map_err(Error::at(path))?;
        let open = || {
            let mut database = Connection::open(path)?;
            database.busy_timeout(Duration::from_secs(60))?;
            database.pragma_update(None, "foreign_keys", true)?;
            let change = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let version: u32 = change.pragma_query_value(None, "user_version", |row| row.get(0))?;
            if version == 0 {
                change.execute_batch(include_str!("schema.sql"))?;
            }
            change.commit().map(|()| version).map(|version| (database, version))
        };
        match open().map_err(failure(path))? {
            (database, ..=VERSION) => Ok(Self { path: path.to_owned(), database }),
            _ => Err(Error::LaterHistory(path.to_owned())),
        }
    }

    /// Adds what is new. Returns the files that were skipped, each with the reason.
    pub fn load(&mut self, outputs: &Outputs) -> Result<Vec<(PathBuf, String)>> {
        let (failure, mut skipped) = (failure(&self.path), Vec::new());
        for folder in outputs.runs(&Choice::All)? {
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

    pub fn figures(&self, span: u32) -> Result<Figures> {
        Figures::of(&self.database, span).map_err(failure(&self.path))
    }
}
