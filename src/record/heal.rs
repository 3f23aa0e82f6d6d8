//! A locator that was healed, and the notice that says so.

use std::fmt;
use std::panic::Location;

#[derive(Clone, Debug)]
pub(crate) struct Heal {
    pub site: &'static Location<'static>,
    pub old: String,
    pub new: String,
    /// From 0 to 1.
    pub confidence: f64,
    pub reasons: Vec<String>,
    /// Whether it fails the test at its end.
    pub strict: bool,
}

impl fmt::Display for Heal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { site, old, new, confidence, reasons, .. } = self;
        writeln!(f, "healed {site} (confidence {:.0}%)", confidence * 100.0)?;
        writeln!(f, "  - {old}")?;
        writeln!(f, "  + {new}")?;
        write!(f, "  because {}", reasons.join(", and "))
    }
}
