//! Why a command could not run.

use std::io;
use std::path::{Path, PathBuf};

use mendwright::__private::MemoryError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{command}` failed: {problem}")]
    Program { command: String, problem: String },
    #[error("{0}")]
    Settings(String),
    #[error("{path}: {source}")]
    File { path: PathBuf, source: io::Error },
    #[error("{0} was edited during the review, so nothing was changed. Run its tests again")]
    Edited(PathBuf),
    #[error(transparent)]
    Memory(#[from] MemoryError),
    #[error("the terminal cannot be used: {0}")]
    Terminal(#[from] io::Error),
}

impl Error {
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.to_owned(), source }
    }
}
