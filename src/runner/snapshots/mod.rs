//! Lets the snapshot macros of the insta crate run again when a test is retried. Each run of the
//! test is called a try.
//!
//! Two rules of insta get in the way. It refuses to run an inline snapshot twice in a process,
//! unless duplicates are allowed. And it names each unnamed snapshot after its function and a
//! counter that is never reset, so a retry would compare with another file.
//!
//! `#[resilient_test]` reports each snapshot in the test's body to `SnapshotNames`, which gives it
//! the same number in every try. Any other snapshot, such as one in a helper function, is called
//! unreported. The number of an unreported snapshot cannot be restored, so a test that has an
//! unnamed, unreported snapshot is not retried.

mod source;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use insta::{Comparator, Settings, Snapshot};

use crate::api::SnapshotNames;
use crate::sync::lock;
use source::SnapshotCallSite;

/// Keeps track of a test's snapshots over all its tries.
pub(super) struct SnapshotTracker {
    names: SnapshotNames,
    compared: Arc<Mutex<ComparedSnapshots>>,
    test_path: &'static str,
    package_dir: PathBuf,
    /// The project that the test runs in, whose name is added to the name of each snapshot's file.
    project: Option<String>,
}

/// What is known about the snapshots that insta has compared with a stored or an inline one.
#[derive(Default)]
struct ComparedSnapshots {
    has_inline: bool,
    names: Vec<String>,
    /// The name that insta has given to an unnamed, unreported snapshot, if there was one.
    unreported_name: Option<String>,
}

impl SnapshotTracker {
    pub fn new(test_path: &'static str, package_dir: PathBuf, project: Option<String>) -> Self {
        Self {
            names: SnapshotNames::default(),
            compared: Arc::default(),
            test_path,
            package_dir,
            project,
        }
    }

    /// Calls `run_try`, which runs one try of the test, with insta set up for that try.
    pub fn during_try<T>(&mut self, run_try: impl FnOnce() -> T) -> T {
        // An inline snapshot that an earlier try has asserted is a duplicate in this try.
        let allows_duplicates = self.has_inline();
        let mut settings = Settings::clone_current();
        if let Some(project) = &self.project {
            let suffix = settings.snapshot_suffix().map(|suffix| format!("{suffix}@{project}"));
            settings.set_snapshot_suffix(suffix.unwrap_or_else(|| project.clone()));
        }
        settings.set_comparator(Box::new(ObservingComparator {
            inner: settings.comparator().dyn_clone().into(),
            compared: Arc::clone(&self.compared),
            test_path: self.test_path,
            package_dir: self.package_dir.clone(),
            allows_duplicates,
        }));
        let run = || settings.bind(|| self.names.during_try(allows_duplicates, run_try));
        if allows_duplicates { insta::allow_duplicates!(run()) } else { run() }
    }

    /// Whether any try so far has asserted an inline snapshot.
    fn has_inline(&self) -> bool {
        self.names.has_inline() || lock(&self.compared).has_inline
    }

    /// Returns why a retry could compare a snapshot with the wrong file, or `None` if a retry is
    /// safe. `failure` is the report of the try that has just failed.
    pub fn why_retry_is_unsafe(&self, failure: &str) -> Option<String> {
        // After an inline snapshot, a retry must allow duplicates, and insta then compares all
        // unnamed snapshots of a function with one file. Only the `ObservingComparator` would
        // notice that, and settings made with `Settings::new()` do not include that comparator.
        if self.has_inline()
            && let Some(file) = source::file_that_resets_settings(&self.package_dir)
        {
            return Some(format!(
                "it has an inline snapshot, and {} makes new insta settings, which hide snapshots \
                 from the retry. Use `Settings::clone_current()` there",
                file.display()
            ));
        }
        let compared = lock(&self.compared);
        if let Some(name) = &compared.unreported_name {
            return Some(needs_a_name_message(name));
        }
        if SnapshotNames::has_used_another_thread(self.test_path) {
            return Some(
                "it takes a snapshot on another thread. Take it on the test's own".to_owned(),
            );
        }
        // A snapshot that has failed without passing through the `ObservingComparator` may have
        // been an unnamed, unreported one, so a retry counts as unsafe.
        let name = name_of_failed_snapshot(failure)?;
        let was_compared = compared.names.iter().any(|compared_name| compared_name == name);
        (!was_compared).then(|| {
            format!("the snapshot {name:?} is not stored yet, or is taken with `Settings::new()`")
        })
    }
}

/// Finds insta's panic message in a test's failure, and returns the snapshot that it names. The
/// message is insta's text, and insta has no other way to say which snapshot has failed.
fn name_of_failed_snapshot(failure: &str) -> Option<&str> {
    let (_, rest) = failure.split_once("snapshot assertion for '")?;
    let (name, _) = rest.split_once("' failed")?;
    Some(name)
}

fn needs_a_name_message(name: &str) -> String {
    format!(
        "insta would give the unnamed snapshot {name:?} another file in each try. \
         Give it a name, or assert it in the test's own body"
    )
}

/// A comparator for insta that notes each comparison, and lets `inner` decide whether the snapshots
/// match. It is how Mendwright learns of unreported snapshots.
#[derive(Clone)]
struct ObservingComparator {
    inner: Arc<dyn Comparator>,
    compared: Arc<Mutex<ComparedSnapshots>>,
    test_path: &'static str,
    package_dir: PathBuf,
    allows_duplicates: bool,
}

impl ObservingComparator {
    /// Notes that insta compares `new` with `stored`. Panics if `stored` may be the wrong file:
    /// that of another unnamed snapshot, or of one of Mendwright's own snapshots of a page.
    fn note_comparison(&self, stored: &Snapshot, new: &Snapshot) {
        let name = new.snapshot_name().unwrap_or_default();
        lock(&self.compared).names.push(name.to_owned());
        let call_site = || SnapshotCallSite::of(new, &self.package_dir);
        let is_inline = stored.snapshot_name().is_none();
        if is_inline {
            lock(&self.compared).has_inline = true;
            // An inline snapshot advances insta's counter too. `#[resilient_test]` cannot see a
            // snapshot inside one of the user's own macros, so `SnapshotNames` is told that it has
            // missed a number.
            if !call_site().calls_insta_macro_directly() {
                SnapshotNames::note_missed_number();
            }
            return;
        }
        let is_unnamed_and_unreported = match SnapshotNames::take_current() {
            Some(reported_name) => reported_name != name,
            None => !call_site().is_surely_named_by_user(name, self.test_path),
        };
        if is_unnamed_and_unreported {
            lock(&self.compared).unreported_name = Some(name.to_owned());
            // While duplicates are allowed, insta compares every unnamed snapshot of a function
            // with that function's first file.
            assert!(!self.allows_duplicates, "{}", needs_a_name_message(name));
            let is_file_free = SnapshotNames::reserve_unreported(new.module_name(), name);
            assert!(
                is_file_free,
                "the unnamed snapshot {name:?} would take the file of a page snapshot. Give it a name"
            );
        }
    }
}

impl Comparator for ObservingComparator {
    fn matches(&self, stored: &Snapshot, new: &Snapshot) -> bool {
        self.note_comparison(stored, new);
        self.inner.matches(stored, new)
    }

    fn matches_fully(&self, stored: &Snapshot, new: &Snapshot) -> bool {
        self.note_comparison(stored, new);
        self.inner.matches_fully(stored, new)
    }

    fn dyn_clone(&self) -> Box<dyn Comparator> {
        Box::new(self.clone())
    }
}
