//! Ends the browser and removes its folder when this process ends, however that happens.
//!
//! The browser lives in a static, so no destructor runs at exit. There is one janitor at a time,
//! as there is one browser.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(super) use unix::Janitor;
#[cfg(windows)]
pub(super) use windows::Janitor;
