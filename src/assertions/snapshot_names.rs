//! Picks the file names of a test's unnamed snapshots: those of the insta crate's macros, and those
//! of `assert_page_snapshot!`, which are called page snapshots.
//!
//! insta numbers a function's unnamed snapshots with a counter that lasts as long as the process.
//! That counter knows nothing of page snapshots, nor of tries (the runs of a test that is retried).
//! So the `#[resilient_test]` attribute rewrites each call of an insta macro in a test's body to
//! report the snapshot to this module. insta still names the snapshot if its counter gives the
//! right number. Otherwise this module does, as when a page snapshot has taken the file, or a retry
//! must use the number of an earlier try again.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use insta::Settings;

use crate::sync::lock;

/// The counters of snapshots. Like insta's own, each is keyed by module, function and suffix.
static COUNTERS: LazyLock<Mutex<HashMap<String, SnapshotCounter>>> = LazyLock::new(Mutex::default);

/// The functions that have taken an unnamed or inline snapshot on a thread that runs no test.
static ON_OTHER_THREADS: LazyLock<Mutex<HashSet<&str>>> = LazyLock::new(Mutex::default);

thread_local! {
    /// The snapshot names of the test that runs on this thread.
    static CURRENT_TEST: RefCell<Option<SnapshotNames>> = const { RefCell::new(None) };
}

#[derive(Default)]
struct SnapshotCounter {
    /// The highest number that any snapshot has been given.
    highest_number: usize,
    /// The value of insta's counter, which does not advance for a snapshot that this module names.
    insta_counter: usize,
}

/// The snapshot names that one test has used, over all its tries.
#[derive(Default)]
pub(crate) struct SnapshotNames {
    /// The numbers that the test has been given, for each counter. Every try uses them in order.
    numbers: HashMap<String, Vec<usize>>,
    /// Whether any try has asserted an inline snapshot in the test's body.
    has_inline: bool,
    tries_begun: usize,
    this_try: TryNames,
}

#[derive(Default)]
struct TryNames {
    /// Whether insta allows duplicates in this try, which a retry needs in order to assert an
    /// inline snapshot again. insta's counters do not advance while duplicates are allowed.
    allows_duplicates: bool,
    /// How many of the test's numbers the try has used, for each counter.
    used: HashMap<String, usize>,
    /// The files that unnamed snapshots have taken.
    files: HashSet<PathBuf>,
    /// The file names, without a folder, of the page snapshots among `files`.
    page_stems: HashSet<String>,
    /// The file names, without a folder, of the unnamed snapshots that the attribute has not
    /// reported, such as those in a helper function.
    unreported_stems: HashSet<String>,
    /// Whether an inline snapshot has been asserted inside one of the user's own macros, where
    /// `#[resilient_test]` cannot see it. insta has given that snapshot a number, which the
    /// counters here have missed.
    has_missed_a_number: bool,
    /// The name of the unnamed snapshot that insta is asserting at this moment.
    current: Option<String>,
}

impl SnapshotNames {
    /// Runs one try of the test on this thread.
    pub fn during_try<T>(&mut self, allows_duplicates: bool, run: impl FnOnce() -> T) -> T {
        self.this_try = TryNames { allows_duplicates, ..TryNames::default() };
        self.tries_begun += 1;
        let outer = CURRENT_TEST.replace(Some(std::mem::take(self)));
        let result = run();
        *self = CURRENT_TEST.replace(outer).unwrap_or_default();
        result
    }

    /// Returns and clears the name of the unnamed snapshot that insta is asserting. Returns `None`
    /// if `#[resilient_test]` has not reported that snapshot.
    pub fn take_current() -> Option<String> {
        CURRENT_TEST.with_borrow_mut(|test| test.as_mut()?.this_try.current.take())
    }

    /// Whether the test's body has asserted an inline snapshot.
    pub fn has_inline(&self) -> bool {
        self.has_inline
    }

    /// Notes that insta has numbered an inline snapshot which the attribute has not reported.
    pub fn note_missed_number() {
        CURRENT_TEST.with_borrow_mut(|test| {
            if let Some(test) = test {
                test.this_try.has_missed_a_number = true;
            }
        });
    }

    /// Reserves the file of an unnamed snapshot that the attribute has not reported, so that later
    /// page snapshots skip it. Returns false if a page snapshot has the file already.
    pub fn reserve_unreported(module: &str, name: &str) -> bool {
        let stem = format!("{}{name}", file_prefix(module));
        CURRENT_TEST.with_borrow_mut(|test| {
            let Some(test) = test else { return true };
            test.this_try.unreported_stems.insert(stem.clone());
            !test.this_try.page_stems.contains(&stem)
        })
    }

    /// Whether the test with this path has taken an unnamed or inline snapshot on a thread that
    /// runs no test, such as a thread that the test has spawned.
    pub fn has_used_another_thread(test_path: &str) -> bool {
        lock(&ON_OTHER_THREADS)
            .iter()
            .any(|function| function.starts_with(&format!("{test_path}::")))
    }

    /// Returns the number for the try's next snapshot: the one that an earlier try had at this
    /// point, or else a new one.
    fn next_number(&mut self, key: &str, counter: &mut SnapshotCounter) -> usize {
        let numbers = self.numbers.entry(key.to_owned()).or_default();
        let used = self.this_try.used.entry(key.to_owned()).or_default();
        if *used == numbers.len() {
            counter.highest_number += 1;
            numbers.push(counter.highest_number);
        }
        *used += 1;
        numbers[*used - 1]
    }
}

/// Reserves the file for an unnamed page snapshot. Returns false if another unnamed snapshot of
/// this try has taken the file.
pub(crate) fn reserve_for_page(source_file: &str, name: &str) -> bool {
    let stem = with_suffix(name);
    let file = file_of(source_file, &stem);
    CURRENT_TEST.with_borrow_mut(|test| {
        let Some(SnapshotNames { this_try, .. }) = test else { return true };
        let is_free = !this_try.unreported_stems.contains(&stem) && this_try.files.insert(file);
        if is_free {
            this_try.page_stems.insert(stem);
        }
        is_free
    })
}

/// Returns `name` with the suffix that is in insta's settings, if any.
pub(super) fn with_suffix(name: &str) -> String {
    match Settings::clone_current().snapshot_suffix() {
        Some(suffix) => format!("{name}@{suffix}"),
        None => name.to_owned(),
    }
}

/// Appends the project to a snapshot's name, unless insta's suffix has it. The runner puts the
/// project in the suffix, but a test may have replaced that with its own.
pub(crate) fn in_project(name: String, project: Option<&str>) -> String {
    let settings = Settings::clone_current();
    let in_suffix = settings.snapshot_suffix().and_then(|suffix| suffix.rsplit('@').next());
    crate::naming::with_project(name, project.filter(|project| in_suffix != Some(project)))
}

/// Returns the prefix that insta puts before a snapshot's name to make its file's name.
fn file_prefix(module: &str) -> String {
    match Settings::clone_current().prepend_module_to_snapshot() {
        true => format!("{}__", module.replace("::", "__")),
        false => String::new(),
    }
}

fn file_of(source_file: &str, stem: &str) -> PathBuf {
    Path::new(source_file).with_file_name(Settings::clone_current().snapshot_path()).join(stem)
}

/// Calls `update` for the function whose body holds the closure of type `closure_type`. `update`
/// gets the test's names, insta's name for the function, and the key and value of its counter.
///
/// `update` is not called for a generic function. Nor is it called on a thread that runs no test:
/// there the function is added to `ON_OTHER_THREADS` instead.
fn with_counter(
    module: &str,
    closure_type: &'static str,
    update: &mut dyn FnMut(&mut SnapshotNames, &str, &str, &mut SnapshotCounter),
) {
    let path = closure_type.trim_end_matches("::{{closure}}");
    let function = path.rsplit("::").next().unwrap_or(path);
    let name = with_suffix(function.strip_prefix("test_").unwrap_or(function));
    let key = format!("{module}::{name}");
    CURRENT_TEST.with_borrow_mut(|test| match test {
        // For a generic function, `path` includes the type arguments, but insta's name for the
        // function does not. The key would not be that of insta's counter, so nothing is counted.
        _ if path.ends_with('>') => {}
        Some(test) => update(test, &name, &key, lock(&COUNTERS).entry(key.clone()).or_default()),
        None => {
            lock(&ON_OTHER_THREADS).insert(path);
        }
    });
}

/// Counts an inline snapshot, since insta gives it a number too. The name of the closure's type
/// shows which function the snapshot is in.
pub fn count_inline_snapshot<F: FnOnce()>(module: &str, _closure: F) {
    count_inline_snapshot_in(module, std::any::type_name::<F>());
}

fn count_inline_snapshot_in(module: &str, closure_type: &'static str) {
    with_counter(module, closure_type, &mut |test, _, key, counter| {
        test.has_inline = true;
        test.next_number(key, counter);
        counter.insta_counter += usize::from(!test.this_try.allows_duplicates);
    });
}

/// Asserts an unnamed snapshot. `assert` gets its name, or `None` if insta is to choose that.
pub fn assert_unnamed_snapshot<F>(module: &str, source_file: &str, assert: F)
where
    F: FnOnce(Option<String>),
{
    let (settings, own_name) =
        prepare_unnamed_snapshot(module, source_file, std::any::type_name::<F>());
    settings.bind(|| assert(own_name));
    SnapshotNames::take_current();
}

/// Returns the settings to assert the snapshot with, and its name unless insta is to choose that.
fn prepare_unnamed_snapshot(
    module: &str,
    source_file: &str,
    closure_type: &'static str,
) -> (Settings, Option<String>) {
    let mut settings = Settings::clone_current();
    let prefix = file_prefix(module);
    let is_number_unknown = CURRENT_TEST.with_borrow(|test| {
        test.as_ref().is_some_and(|test| test.tries_begun > 1 && test.this_try.has_missed_a_number)
    });
    assert!(
        !is_number_unknown,
        "in a retry, an unnamed snapshot cannot follow an inline one that a macro of yours asserts, \
         since it would be compared with the wrong file. Give it a name"
    );
    let mut own_name = None;
    with_counter(module, closure_type, &mut |test, function, key, counter| {
        let (number, name) = loop {
            let number = test.next_number(key, counter);
            let name =
                if number == 1 { function.to_owned() } else { format!("{function}-{number}") };
            if test.this_try.files.insert(file_of(source_file, &format!("{prefix}{name}"))) {
                break (number, name);
            }
        };
        test.this_try.current = Some(name.clone());
        let is_instas_next_number =
            !test.this_try.allows_duplicates && number == counter.insta_counter + 1;
        counter.insta_counter += usize::from(is_instas_next_number);
        own_name = (!is_instas_next_number).then_some(name);
    });
    if own_name.is_some() {
        // `own_name` already holds the suffix, before its number, so insta must not add it again.
        settings.remove_snapshot_suffix();
    }
    (settings, own_name)
}

/// Gives the source text of a macro's argument, which insta stores with a snapshot.
/// `#[resilient_test]` passes all the arguments as they were written, and this macro picks one. If
/// the attribute took them apart itself, that would change the spaces in the text.
#[doc(hidden)]
#[macro_export]
macro_rules! __argument_text {
    (first: $value:expr $(, $($rest:tt)*)?) => {
        ::core::stringify!($value)
    };
    (second: $name:expr, $value:expr $(,)?) => {
        ::core::stringify!($value)
    };
}
