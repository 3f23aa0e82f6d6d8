//! The app under test: commands that a whole run shares, and a server for a folder.

mod command;
mod folder;
mod output;
mod probe;
mod run;

pub(crate) use command::start;
pub(crate) use folder::Folder;
pub(crate) use output::{Log, quote_lines, share_secret};
pub(crate) use run::RunFolder;
