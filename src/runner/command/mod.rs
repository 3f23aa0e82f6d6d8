//! What `cargo mendwright` runs with a package's settings and a browser, but outside any test.

mod agent_browser;
mod doctor;
mod inspect;

pub use agent_browser::{AgentBrowser, EventMark, PageEvents, PageOutline};
pub use doctor::Doctor;
pub use inspect::{InspectedApp, RecordedTest};
