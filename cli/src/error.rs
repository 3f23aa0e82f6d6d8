//! The errors that keep a command from running. `main` prints the message and exits with code 2.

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
    EditedDuringReview(PathBuf),
    #[error(
        "the review's changes are not all made: {problem}. Once that is mended, `cargo mendwright accept` or `review` makes the rest. To give them up, delete {journal}"
    )]
    UnfinishedReview { journal: PathBuf, problem: String },
    #[error(transparent)]
    Memory(#[from] MemoryError),
    #[error(
        "{0} holds no test run. Run the tests first, or name the folder that is their `output_dir`"
    )]
    NoRuns(PathBuf),
    #[error(
        "MENDWRIGHT_HEAL is `{0}`, and `mend` would loosen it to `try`, which presses what it proposes. Unset the variable to allow that"
    )]
    HealingRestricted(String),
    #[error("`mend` runs just the tests that failed, in any package. Leave out `{0}`")]
    SelectsTests(String),
    #[error(
        "none of the failed tests ran again. Fix any error above, and pass the arguments that they need, such as --features"
    )]
    NothingTried,
    #[error(
        "`--shard {value}` names no shard. Write `--shard 2/3` for the second of three, up to {most}"
    )]
    Shard { value: String, most: u32 },
    #[error("`--shard` and `--partition` both split the tests. Use only one of them")]
    ShardWithPartition,
    #[error(
        "`--shard` found no test to split. Check the filters, and leave out options that change the list of tests, such as `--format json` or `--no-run`"
    )]
    NothingToShard,
    #[error("there is no run {0:?}. `cargo mendwright stats` lists the latest")]
    UnknownRun(String),
    #[error("the history in {path} cannot be used: {problem}. Move it aside to start a new one")]
    History { path: PathBuf, problem: String },
    #[error(
        "the history in {path} cannot be read or written just now: {problem}. Keep the file. Check that its disk has room, that you may write there, and that no other program holds it"
    )]
    HistoryUnavailable { path: PathBuf, problem: String },
    #[error("a later release wrote {0}. Update cargo-mendwright")]
    NewerHistory(PathBuf),
    #[error(
        "{0} is no age identity. It should hold a line that starts with AGE-SECRET-KEY-, as `age-keygen` writes it"
    )]
    Identity(PathBuf),
    #[error("the JUnit report cannot be made: {0}")]
    Junit(#[from] quick_junit::SerializeError),
    #[error("name one of these packages with --package: {0}")]
    WhichPackage(String),
    #[error("{url} cannot be fetched: {problem}. Check the connection, or set `install.mirror`")]
    Download { url: String, problem: String },
    #[error("the browser was fetched but does not start, and was not kept: {0}")]
    NewBrowserFails(String),
    #[error(
        "the browser is installed, but does not start: {0}\n  If its files are damaged, --force fetches it again."
    )]
    InstalledBrowserFails(String),
    #[error(
        "Chrome for Testing is not built for this kind of machine. Install your system's own Chromium"
    )]
    NoBrowserBuild,
    #[error("there is no home folder to install into. Set `install.dir`")]
    NoHome,
    #[error("{0}")]
    Inspector(mendwright::Error),
    #[error(
        "{0} is no Rust file, or has an unclosed bracket or string. Mend it, or name another file with --output"
    )]
    NotRust(PathBuf),
    #[error("the MCP client cannot be served: {0}")]
    Mcp(String),
    #[error("no heal or proposal has the id {0:?}, so nothing was changed. List them again")]
    UnknownChange(String),
    #[error("name the heals or proposals to reject by their `ids`")]
    NothingToReject,
    #[error(
        "{id} is for a person to decide in `cargo mendwright review`: {reason}. Nothing was changed"
    )]
    LeftForPerson { id: String, reason: String },
    #[error("{path} is not changed, since {problem}. Add this to it by hand:\n{entry}")]
    McpClientFile { path: PathBuf, problem: String, entry: String },
    #[error("the terminal cannot be used: {0}")]
    Terminal(#[from] io::Error),
}

impl Error {
    /// Returns a function for `map_err` that adds `path` to an I/O error.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.to_owned(), source }
    }
}
