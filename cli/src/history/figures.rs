//! Runs the queries in `figures.sql` on the history database. Each query gives one table of
//! statistics ("figures"), which both the `stats` command and the HTML report show.

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result};
use serde::Serialize;
use serde_json::{Map, Value};

/// All tables of statistics, in the order of their queries.
#[derive(Default, Serialize)]
pub struct Figures(pub Vec<Table>);

/// The result of one query.
#[derive(Serialize)]
pub struct Table {
    /// The table's name in JSON and in code, such as `selectors`.
    pub key: &'static str,
    pub title: &'static str,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

impl Figures {
    /// Computes the statistics of the latest `run_count` runs.
    pub(super) fn of(database: &Connection, run_count: u32) -> Result<Self> {
        // This transaction is never committed, so the temporary tables go when it is dropped.
        let scratch = database.unchecked_transaction()?;
        let runs =
            "CREATE TEMP TABLE span_runs AS SELECT id FROM runs ORDER BY started DESC LIMIT ?";
        scratch.execute(runs, [run_count])?;
        // The first part of the file creates temporary tables. Each later part is one query.
        let mut parts = include_str!("figures.sql").split("\n--: ");
        scratch.execute_batch(parts.next().unwrap_or_default())?;
        parts.map(|part| Table::of(&scratch, part)).collect::<Result<_>>().map(Self)
    }

    pub fn table(&self, key: &str) -> Option<&Table> {
        self.0.iter().find(|table| table.key == key)
    }

    /// Returns a JSON object that maps each table's key to its rows. Each row is an object whose
    /// keys are the column names.
    pub fn to_json(&self) -> Value {
        let rows = |table: &Table| -> Value {
            let named = |row: &Vec<Value>| {
                Map::from_iter(table.columns.iter().cloned().zip(row.iter().cloned()))
            };
            table.rows.iter().map(named).collect()
        };
        self.0.iter().map(|table| (table.key, rows(table))).collect()
    }
}

impl Table {
    /// Runs one part of `figures.sql`: a line with the table's key and title, and then the query.
    fn of(database: &Connection, part: &'static str) -> Result<Self> {
        let (heading, query) = part.split_once('\n').unwrap_or_default();
        let (key, title) = heading.trim().split_once(' ').unwrap_or_default();
        let mut query = database.prepare(query.trim())?;
        let columns: Vec<_> = query.column_names().into_iter().map(String::from).collect();
        let rows = query.query_map([], |row| {
            (0..columns.len()).map(|at| row.get_ref(at).map(cell)).collect()
        })?;
        Ok(Self { key, title, rows: rows.collect::<Result<_>>()?, columns })
    }
}

fn cell(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) | ValueRef::Blob(text) => String::from_utf8_lossy(text).into(),
    }
}
