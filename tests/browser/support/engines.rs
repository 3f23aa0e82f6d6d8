//! Lets one suite run in both engines. `scripts/test --engine firefox` sets `MENDWRIGHT_ENGINE`,
//! and skips the tests that `tests/browser/not-in-firefox.txt` lists.

const LIST: &str = include_str!("../not-in-firefox.txt");

/// Returns whether the suite is running in Firefox.
pub fn is_firefox() -> bool {
    std::env::var("MENDWRIGHT_ENGINE").is_ok_and(|engine| engine == "firefox")
}

/// Chooses an expected value that the browser decides, such as the wording of one of its errors.
pub fn by_engine<T>(in_chromium: T, in_firefox: T) -> T {
    if is_firefox() { in_firefox } else { in_chromium }
}

/// Returns the names of the tests and cases that do not run in Firefox.
pub fn left_out_in_firefox() -> impl Iterator<Item = &'static str> {
    LIST.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}
