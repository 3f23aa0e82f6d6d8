//! x

use std::sync::Mutex;

const AT_ONCE: usize = 8;

/// Lets [`AT_ONCE`] tests have a browser, which is more than the default on a small machine.
pub const WIDE_POOL: (&str, &str) = ("pool.concurrency", "8");

/// Runs `test` on each named case, in a thread of that name, and fails if any of them panics.
/// `ONLY=text` in the environment picks the cases whose names contain that text.
pub fn in_parallel<N: AsRef<str> + Sync, T: Sync>(cases: &[(N, T)], test: impl Fn(&T) + Sync) {
    let only = std::env::var("ONLY").unwrap_or_default();
    let queue = Mutex::new(cases.iter().filter(|(name, _)| name.as_ref().contains(&only)));
    let failed = Mutex::new(Vec::new());
    let group = std::thread::current().name().unwrap_or_default().to_owned();
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some((name, case)) = { queue.lock().unwrap().next() } {
                    let thread =
                        std::thread::Builder::new().name(format!("{group}::{}", name.as_ref()));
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
