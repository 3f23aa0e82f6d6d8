//! Lets insta's macros run again in a later try of a test.
//!
//! insta refuses to run an inline snapshot twice in a process unless duplicates are allowed, and
//! gives an unnamed one the next number. `SnapshotNames` restores the numbers in the test's body.
//! Where it cannot, as in a helper function, another try would compare with the wrong file, so
//! there is none. The attribute reports the snapshots in the body; all others are "unreported".

mod source;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use insta::{Comparator, Settings, Snapshot};

use crate::api::SnapshotNames;
use crate::sync::lock;
use source::Assertion;

/// insta's state over all the tries of one test.
pub(super) struct Snapshots {
    names: SnapshotNames,
    seen: Arc<Mutex<Seen>>,
    test_path: &'static str,
    package_dir: PathBuf,
}

/// What insta has compared with a stored or an inline snapshot.
#[derive(Default)]
struct Seen {
    has_inline: bool,
    names: Vec<String>,
    /// An unnamed snapshot whose number cannot be restored.
    unreported: Option<String>,
}

impl Snapshots {
    pub fn new(test_path: &'static str, package_dir: PathBuf) -> Self {
        Self { names: SnapshotNames::default(), seen: Arc::default(), test_path, package_dir }
    }

    /// Runs one try of the test.
    pub fn during_try<T>(&mut self, run: impl FnOnce() -> T) -> T {
        let allows_duplicates = self.has_inline();
        let mut settings = Settings::clone_current();
        settings.set_comparator(Box::new(Observer {
            inner: settings.comparator().dyn_clone().into(),
            seen: Arc::clone(&self.seen),
            test_path: self.test_path,
            package_dir: self.package_dir.clone(),
            allows_duplicates,
        }));
        let run = || settings.bind(|| self.names.during_try(allows_duplicates, run));
        if allows_duplicates { insta::allow_duplicates!(run()) } else { run() }
    }

    fn has_inline(&self) -> bool {
        self.names.has_inline() || lock(&self.seen).has_inline
    }

    /// Why the test cannot be tried again after this failure, if it cannot.
    pub fn why_no_retry(&self, failure: &str) -> Option<String> {
        // With duplicates allowed, insta compares all unnamed snapshots of a function with one file.
        // Only the `Observer` would notice that, and new settings have none.
        if self.has_inline()
            && let Some(file) = source::file_that_resets_settings(&self.package_dir)
        {
            return Some(format!(
                "it has an inline snapshot, and {} makes new insta settings, which hide snapshots \
                 from the retry. Use `Settings::clone_current()` there",
                file.display()
            ));
        }
        let seen = lock(&self.seen);
        let failed = failure.split_once("snapshot assertion for '");
        let failed = failed.and_then(|(_, rest)| Some(rest.split_once("' failed")?.0));
        if let Some(name) = &seen.unreported {
            Some(needs_a_name(name))
        } else if SnapshotNames::has_used_another_thread(self.test_path) {
            Some("it takes a snapshot on another thread. Take it on the test's own".to_owned())
        } else {
            let new = failed.filter(|name| !seen.names.iter().any(|it| it == name));
            new.map(|name| {
                format!(
                    "the snapshot {name:?} is not stored yet, or is taken with `Settings::new()`"
                )
            })
        }
    }
}

fn needs_a_name(name: &str) -> String {
    format!(
        "insta would give the unnamed snapshot {name:?} another file in each try. \
         Give it a name, or assert it in the test's own body"
    )
}

/// Notes each comparison that insta makes, and leaves the answer to `inner`.
#[derive(Clone)]
struct Observer {
    inner: Arc<dyn Comparator>,
    seen: Arc<Mutex<Seen>>,
    test_path: &'static str,
    package_dir: PathBuf,
    allows_duplicates: bool,
}

impl Observer {
    fn note(&self, stored: &Snapshot, new: &Snapshot) {
        let name = new.snapshot_name().unwrap_or_default();
        lock(&self.seen).names.push(name.to_owned());
        let assertion = || Assertion::of(new, &self.package_dir);
        if stored.snapshot_name().is_none() {
            lock(&self.seen).has_inline = true;
            if !assertion().is_instas_own_macro() {
                SnapshotNames::note_missed_number();
            }
            return;
        }
        let is_unreported = match SnapshotNames::take_current() {
            Some(reported) => reported != name,
            None => !assertion().is_known_to_give_the_name(name, self.test_path),
        };
        if is_unreported {
            lock(&self.seen).unreported = Some(name.to_owned());
            // While it allows duplicates, insta compares them all with the function's first file.
            assert!(!self.allows_duplicates, "{}", needs_a_name(name));
            assert!(
                SnapshotNames::reserve_unreported(new.module_name(), name),
                "the unnamed snapshot {name:?} would take the file of a page snapshot. Give it a name"
            );
        }
    }
}

impl Comparator for Observer {
    fn matches(&self, stored: &Snapshot, new: &Snapshot) -> bool {
        self.note(stored, new);
        self.inner.matches(stored, new)
    }

    fn matches_fully(&self, stored: &Snapshot, new: &Snapshot) -> bool {
        self.note(stored, new);
        self.inner.matches_fully(stored, new)
    }

    fn dyn_clone(&self) -> Box<dyn Comparator> {
        Box::new(self.clone())
    }
}
