//! What `cargo mendwright` runs with a package's settings and a browser, but outside any test.

mod doctor;
mod inspect;

pub use doctor::Doctor;
pub use inspect::{InspectedApp, RecordedTest};
