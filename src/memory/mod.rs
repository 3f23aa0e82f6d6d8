//! What passing runs remember of each locator's element, in one committed file for each test.

mod amend;
mod decisions;
mod file;
mod format_1;
mod key;
mod recall;
mod scrubbing;
mod text;

#[cfg(test)]
mod tests;

pub(crate) use decisions::{Decision, Impediment, Sought};
use file::Entry;
pub use file::{MemoryError, MemoryFile};
pub(crate) use file::{PartMatch, Remembered};
pub(crate) use key::{Key, pattern_of};
pub(crate) use recall::{Memory, Noted, Recall, Sighting, Source};
