//! Searches the memory files of a package's other tests, for a locator that a test's own file
//! lacks. A memory file describes the elements that one test's locators found in passing runs, and
//! a route is the path of a page's URL.
//!
//! Only the memory files are searched, and not the history of runs, so that a test heals in the
//! same way on every machine.

use std::path::{Path, PathBuf};

use super::MemoryKey;
use super::format::{FoundElement, MemoryFile};
use crate::record::Rejection;
use crate::{sorting, text_file};

/// What the other tests remember of one locator on one route.
#[derive(Default)]
pub(super) struct OtherTests {
    /// For each test that has found elements with the locator, its name and those elements.
    found: Vec<(String, Vec<FoundElement>)>,
    /// The changes to the locator that a person has rejected for any of the tests.
    pub rejected: Vec<Rejection>,
    /// Why a file that mentions the locator cannot be read. That file might contradict the others.
    pub problem: Option<String>,
}

/// Returns the project in a memory file's name, as the `phone` of `e2e.pays@phone.toml`.
fn project_of(path: &Path) -> Option<&str> {
    Some(path.file_stem()?.to_str()?.split_once('@')?.1)
}

/// Returns the other memory files of the same project in the folder of `own_path`, sorted.
fn files_beside(own_path: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in own_path.parent().and_then(|it| it.read_dir().ok()).into_iter().flatten().flatten()
    {
        let path = entry.path();
        let is_memory_file = path.extension().is_some_and(|extension| extension == "toml");
        if is_memory_file && path != own_path && project_of(&path) == project_of(own_path) {
            paths.push(path);
        }
    }
    sorting::sort(&mut paths);
    paths
}

impl OtherTests {
    pub fn search(own_path: &Path, key: &MemoryKey) -> Self {
        // Parsing takes far longer than reading, so a file is parsed only if it has each word of
        // the locator. TOML's escapes change only the characters between those words.
        let words = key.locator.split(|letter: char| !letter.is_ascii_alphanumeric());
        let mentions_locator = |text: String| words.clone().all(|word| text.contains(word));
        let mut others = Self::default();
        for path in files_beside(own_path) {
            if !text_file::read(&path).is_ok_and(mentions_locator) {
                continue;
            }
            match MemoryFile::read(&path) {
                Ok(file) => file.into_iter().for_each(|file| others.add(file, key)),
                Err(error) => others.problem = Some(error.to_string()),
            }
        }
        others
    }

    fn add(&mut self, file: MemoryFile, key: &MemoryKey) {
        for mut entry in file.entries {
            if entry.locator == key.locator && entry.route == key.route {
                entry.found.retain(|found| found.written == key.written);
                self.found.push((file.test.clone(), entry.found));
                self.rejected.extend(entry.rejected);
            }
        }
    }

    /// Returns the elements that the locator may mean, each with the name of its test.
    ///
    /// A test may have found several elements with the locator. If it found one of them after the
    /// very steps that `input_digest` stands for, as a test that was only renamed has, the others
    /// are left out.
    pub fn elements(&self, input_digest: &String) -> Vec<(&str, &FoundElement)> {
        let is_after_same_steps = |found: &FoundElement| found.after.contains(input_digest);
        let mut elements = Vec::new();
        for (test, all) in &self.found {
            let has_same_steps = all.iter().any(is_after_same_steps);
            for found in all.iter().filter(|found| !has_same_steps || is_after_same_steps(found)) {
                elements.push((test.as_str(), found));
            }
        }
        elements
    }
}
