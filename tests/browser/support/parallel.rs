//! Runs the cases of one test on several threads. This is for cases that spend most of their time
//! waiting for a page.

use std::sync::Mutex;

use super::engines::{is_firefox, left_out_in_firefox};

const PARALLEL_CASES: usize = 8;

/// A setting that lets [`PARALLEL_CASES`] tests use a browser at the same time, which is more than
/// the default on a small machine.
pub const LARGE_POOL: (&str, &str) = ("pool.concurrency", "8");

/// Runs `test` on each named case, in a thread that is named after the case, and panics at the end
/// if any case panicked. With `ONLY=text` in the environment, only the cases whose names contain
/// that text are run. In Firefox, the cases that `not-in-firefox.txt` lists are left out.
pub fn in_parallel<N: AsRef<str> + Sync, T: Sync>(cases: &[(N, T)], test: impl Fn(&T) + Sync) {
    let only = std::env::var("ONLY").unwrap_or_default();
    let test_name = std::thread::current().name().unwrap_or_default().to_owned();
    let left_out = Vec::from_iter(
        left_out_in_firefox().filter_map(|name| name.strip_prefix(&test_name)?.strip_prefix("::")),
    );
    for name in &left_out {
        let exists = cases.iter().any(|(case, _)| case.as_ref() == *name);
        assert!(exists, "not-in-firefox.txt lists the unknown case {name:?}");
    }
    let is_wanted =
        |name: &str| name.contains(&only) && !(is_firefox() && left_out.contains(&name));
    let queue = Mutex::new(cases.iter().filter(|(name, _)| is_wanted(name.as_ref())));
    let failed = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for _ in 0..PARALLEL_CASES {
            scope.spawn(|| {
                while let Some((name, case)) = { queue.lock().unwrap().next() } {
                    let thread =
                        std::thread::Builder::new().name(format!("{test_name}::{}", name.as_ref()));
                    if thread.spawn_scoped(scope, || test(case)).unwrap().join().is_err() {
                        failed.lock().unwrap().push(name.as_ref());
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "these cases failed: {failed:#?}");
}
