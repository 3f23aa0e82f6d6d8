//! A test's memory: descriptions of the elements that its locators found in passing runs.
//!
//! Each test has one memory file, which users commit. When a locator stops matching, its remembered
//! element is used to find the same element again, which is called healing. The file also keeps
//! what an AI model has decided for the test's actions and assertions, and the suggested changes to
//! locators that a person has rejected. For a locator that a test's own file lacks, the files of
//! the other tests are searched.

mod decisions;
mod file;
mod format;
mod format_1;
mod key;
mod matched_element;
mod other_files;
mod redaction;
#[cfg(feature = "command")]
mod review;
mod store;
mod toml_reader;
mod toml_writer;

#[cfg(test)]
mod tests;

pub(crate) use decisions::{ChosenElement, Decision, StuckReason};
pub use file::MemoryError;
pub use format::MemoryFile;
pub(crate) use format::PartMatch;
pub(crate) use key::{MemoryKey, pattern_of, route_of, without_generated};
pub(crate) use matched_element::{FingerprintSource, MatchedElement};
pub(crate) use store::{FoundElementId, Memory, MemoryLookup};
