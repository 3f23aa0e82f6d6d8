//! What passing runs remember of each locator's element, in one committed file for each test.

mod amend;
mod decisions;
mod file;
mod key;
mod recall;
mod text;

#[cfg(test)]
mod tests;

pub(crate) use decisions::{Decision, Sought};
use file::{Entry, Remembered};
pub use file::{MemoryError, MemoryFile};
pub(crate) use key::{Key, pattern_of};
pub(crate) use recall::{Memory, Recall, Sighting, Source};
