//! The files themselves. `docs/healing.md` defines their format, which every later release must read.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{format_1, text};
use crate::dom::{Effect, Likeness};
use crate::naming::digest;
use crate::record::{Rejection, replace_file, target_folder};

const VERSION: u32 = 2;
const LONGEST_STEM: usize = 100;

/// The memory of one test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryFile {
    version: u32,
    /// The test's path, from its binary's name on.
    pub test: String,
    /// One for each locator and route.
    #[serde(default, rename = "entry")]
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub locator: String,
    pub route: String,
    /// The replacements of heals that worked.
    #[serde(default)]
    pub healed_to: Vec<String>,
    /// The heals and proposals that a person rejected.
    #[serde(default)]
    pub rejected: Vec<Rejection>,
    /// What a model decided.
    #[serde(default)]
    pub decided: Vec<super::Decision>,
    /// Each different element that the locator found.
    #[serde(default)]
    pub found: Vec<Remembered>,
    /// For a check of absence: the elements that its parts matched.
    #[serde(default, rename = "part_match")]
    pub part_matches: Vec<PartMatch>,
}

impl Entry {
    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
            && self.healed_to.is_empty()
            && self.rejected.is_empty()
            && self.decided.is_empty()
            && self.part_matches.is_empty()
    }
}

/// An element that shows a check of absence to be stale, if it is on the page and no longer
/// matched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PartMatch {
    /// The check's locator with its numbers.
    pub written: String,
    /// How many of the check's links, without their texts, matched it.
    pub links: usize,
    /// For an element that had left the page or was hidden: a digest of its role and text.
    pub text: String,
    /// For one that was on the page: a digest of a glance at it, and its fingerprint.
    pub glance: String,
    pub likeness: Option<Likeness>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remembered {
    /// The locator with its numbers. The file leaves it out if it is the entry's.
    #[serde(default)]
    pub written: String,
    /// Digests of a glance at the element, with and without its numbers, id and classes.
    pub glance: [String; 2],
    /// Digests of the input that came before each use, where the locator found several elements.
    #[serde(default)]
    pub after: Vec<String>,
    /// How long it took to appear on a page that had settled, rounded up.
    #[serde(default)]
    pub delay_ms: u64,
    pub likeness: Likeness,
    /// What a click on it set off, if anything.
    #[serde(default)]
    pub effect: Option<Effect>,
}

/// Why a memory file cannot be used. Such a file is never overwritten.
#[derive(Debug, thiserror::Error)]
pub enum MemoryError {
    /// It cannot be read or written.
    #[error("the memory file {path} cannot be used: {source}")]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// It is not in the format.
    #[error("the memory file {path} is damaged: {problem}. Mend it, or delete it and run its test")]
    Damaged {
        /// The file.
        path: PathBuf,
        /// The line and the cause.
        problem: String,
    },
    /// A later release wrote it.
    #[error(
        "the memory file {path} has format {version}, and this release reads up to {VERSION}. Update Mendwright"
    )]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its format.
        version: u32,
    },
}

impl MemoryFile {
    /// A file with no entries.
    pub fn new(test: &str) -> Self {
        Self { version: VERSION, test: test.to_owned(), entries: Vec::new() }
    }

    /// Such as `e2e.cart.adds_tea.toml`. A name that Windows would refuse, cut or confuse with
    /// another gets a digest.
    pub fn path_in(folder: &Path, test: &str) -> PathBuf {
        let stem = test.replace("r#", "").replace("::", ".");
        let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '_' | '.');
        let first = stem.split('.').next().unwrap_or_default();
        let is_device = ["con", "prn", "aux", "nul"].contains(&first)
            || (first.len() == 4
                && ["com", "lpt"].contains(&first.trim_end_matches(char::is_numeric)));
        if stem.chars().all(is_plain) && stem.len() <= LONGEST_STEM && !is_device {
            return folder.join(format!("{stem}.toml"));
        }
        let plain = stem.to_lowercase().replace(|letter| !is_plain(letter), "_");
        let start = &plain[..plain.len().min(LONGEST_STEM - 20)];
        folder.join(format!(
            "{}{start}-{}.toml",
            if is_device { "_" } else { "" },
            digest(test.as_bytes())
        ))
    }

    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, MemoryError> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        let damaged = |problem| MemoryError::Damaged { path: path.to_owned(), problem };
        let text = match fs::read(path) {
            Ok(bytes) => {
                String::from_utf8(bytes).map_err(|_| damaged("it is not UTF-8".to_owned()))?
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(source) => return Err(MemoryError::Io { path: path.to_owned(), source }),
        };
        if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
            return Err(damaged(format!("line {} starts a merge conflict", line + 1)));
        }
        let at_line = |error: toml::de::Error| {
            let before =
                &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
            let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
            damaged(format!("line {line}: {}", error.message()))
        };
        match toml::from_str::<Head>(&text).map_err(at_line)?.version {
            1 => Ok(Some(toml::from_str::<format_1::File>(&text).map_err(at_line)?.migrated())),
            VERSION => {
                Ok(Some(toml::from_str::<Self>(&text).map_err(at_line)?.with_written_filled()))
            }
            0 => Err(damaged("there is no format 0".to_owned())),
            version => Err(MemoryError::Newer { path: path.to_owned(), version }),
        }
    }

    fn with_written_filled(mut self) -> Self {
        for entry in &mut self.entries {
            for found in entry.found.iter_mut().filter(|found| found.written.is_empty()) {
                found.written.clone_from(&entry.locator);
            }
        }
        self
    }

    /// The text of the file. `None` if it has no entries, since such a file is not kept.
    pub fn text(&self) -> Option<String> {
        (!self.entries.is_empty()).then(|| text::of(self))
    }

    /// Writes the file whole or not at all, and removes one that has nothing in it.
    pub fn write(&self, path: &Path) -> Result<(), MemoryError> {
        let written = match self.text() {
            Some(text) => replace_file(path, text.as_bytes(), target_folder().as_deref()),
            None if path.exists() => fs::remove_file(path),
            None => Ok(()),
        };
        written.map_err(|source| MemoryError::Io { path: path.to_owned(), source })
    }

    /// The entry for a locator's pattern and a route, which is added in its place if need be.
    pub(super) fn entry(&mut self, locator: &str, route: &str) -> &mut Entry {
        let is_it = |entry: &Entry| entry.locator == locator && entry.route == route;
        let at = self.entries.iter().position(is_it).unwrap_or_else(|| {
            let at = self
                .entries
                .partition_point(|entry| (&*entry.locator, &*entry.route) < (locator, route));
            let (locator, route) = (locator.to_owned(), route.to_owned());
            self.entries.insert(at, Entry { locator, route, ..Entry::default() });
            at
        });
        &mut self.entries[at]
    }
}
