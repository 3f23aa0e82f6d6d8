//! The app's SQLite database of users, sessions and notes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rusqlite::{Connection, OptionalExtension, Result};
use serde::Serialize;
use tokio::sync::watch;

/// The tables, and two users. A real app would store password hashes, not passwords.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS users (name TEXT PRIMARY KEY, password TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS sessions (token TEXT PRIMARY KEY, user TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, board TEXT, author TEXT, text TEXT);
    INSERT OR IGNORE INTO users VALUES ('ada', 'analytical'), ('grace', 'compiler');
";

/// A note on a board.
#[derive(Debug, Serialize)]
pub struct Note {
    /// The note's id in the database.
    pub id: i64,
    /// The name of the user who wrote the note.
    pub author: String,
    /// The note's text.
    pub text: String,
}

/// A handle to the database. Clones share one connection.
#[derive(Clone)]
pub struct Store {
    database: Arc<Mutex<Connection>>,
    changes: watch::Sender<()>,
    announcement: watch::Sender<String>,
}

impl Store {
    /// Opens or creates the database file at `path`. The path `:memory:` gives an in-memory
    /// database.
    pub fn open(path: &str) -> Result<Self> {
        let database = Connection::open(path)?;
        database.execute_batch(SCHEMA)?;
        Ok(Self {
            database: Arc::new(Mutex::new(database)),
            changes: watch::Sender::new(()),
            announcement: watch::Sender::default(),
        })
    }

    /// Starts a session and returns its token. Returns `None` if the name or the password is wrong.
    pub fn sign_in(&self, name: &str, password: &str) -> Result<Option<String>> {
        let insert = "INSERT INTO sessions SELECT hex(randomblob(16)), name FROM users
                      WHERE name = ? AND password = ? RETURNING token";
        self.database().query_row(insert, [name, password], |row| row.get(0)).optional()
    }

    /// Returns the name of the user who has this session token, if any.
    pub fn user_of(&self, token: &str) -> Result<Option<String>> {
        let select = "SELECT user FROM sessions WHERE token = ?";
        self.database().query_row(select, [token], |row| row.get(0)).optional()
    }

    /// Returns a board's notes, oldest first.
    pub fn notes(&self, board: &str) -> Result<Vec<Note>> {
        let database = self.database();
        let mut select =
            database.prepare("SELECT id, author, text FROM notes WHERE board = ? ORDER BY id")?;
        select
            .query_map([board], |row| {
                Ok(Note { id: row.get(0)?, author: row.get(1)?, text: row.get(2)? })
            })?
            .collect()
    }

    /// Adds a note, unless it is blank.
    pub fn add(&self, board: &str, author: &str, text: &str) -> Result<()> {
        let insert = "INSERT INTO notes (board, author, text) SELECT ?1, ?2, ?3 WHERE ?3 != ''";
        self.change(insert, [board, author, text.trim()])
    }

    /// Deletes a note.
    pub fn delete(&self, board: &str, id: i64) -> Result<()> {
        self.change("DELETE FROM notes WHERE board = ? AND id = ?", (board, id))
    }

    /// Returns a receiver that is notified whenever a note is added or deleted.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Sets the announcement that every board shows. An empty text removes it.
    pub fn announce(&self, text: String) {
        self.announcement.send_replace(text);
    }

    /// Returns a receiver that holds the announcement, and is notified when it changes.
    pub fn announcement(&self) -> watch::Receiver<String> {
        self.announcement.subscribe()
    }

    /// Runs a statement that changes notes, and notifies the receivers from `changes`.
    fn change(&self, statement: &str, values: impl rusqlite::Params) -> Result<()> {
        self.database().execute(statement, values)?;
        self.changes.send_replace(());
        Ok(())
    }

    fn database(&self) -> MutexGuard<'_, Connection> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
