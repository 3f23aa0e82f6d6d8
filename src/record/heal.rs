//! Defines [`Heal`], which says that a step has passed with another locator than the one in the
//! source, or only after a detour that a model advised. This file words the notice that the user
//! gets for it.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *detour* is something
//! done on an AI model's advice to make a step work, such as closing a dialog. A *fix* is a change
//! to a locator in the test's source.

use std::fmt;
use std::panic::Location;

use super::stored::run::Fix;
use crate::redact::Redactor;
use crate::redact::terminal::{self, AnnotatedLine};

#[derive(Clone, Debug)]
pub(crate) struct Heal {
    /// The place of the step in the test's source.
    pub site: &'static Location<'static>,
    /// The locator as it is written.
    pub old: String,
    /// The locator that the step has used instead.
    pub new: String,
    /// One fix for each part of the locator that was replaced, and one for each detour.
    pub fixes: Vec<Fix>,
    /// Whether `heal = "strict"` applies, so that the heal fails the test at its end.
    pub strict: bool,
}

impl Heal {
    /// The sentence that ends a notice of heals.
    pub const NEXT_COMMAND: &str =
        "To write the fixes into the source, run `cargo mendwright review`.";

    fn confidence_in_percent(&self) -> f64 {
        100.0 * self.fixes.iter().map(|fix| fix.confidence).product::<f64>()
    }

    /// The heal as the lines of a diff.
    fn diff_lines(&self) -> Vec<String> {
        let Self { old, new, .. } = self;
        let has_new_locator = self.fixes.iter().any(|fix| fix.detour.is_none());
        let mut lines = match has_new_locator {
            true => vec![format!("- {old}"), format!("+ {new}")],
            false => vec![format!("  {old}")],
        };
        let detours = self.fixes.iter().flat_map(|fix| &fix.detour);
        lines.extend(detours.map(|detour| format!("+ {}", detour.what)));
        lines
    }

    /// Has GitHub Actions show the heal beside its line. `file` is the path of the test's source
    /// from the root of the repository.
    pub fn annotate_on_github(&self, file: &str, redactor: &Redactor) {
        let place = AnnotatedLine { file, line: self.site.line(), column: self.site.column() };
        let title = format!("Healed locator (confidence {:.0}%)", self.confidence_in_percent());
        let message = format!("{}\n{}", self.diff_lines().join("\n"), Self::NEXT_COMMAND);
        terminal::github_warning(redactor, Some(place), &title, &message);
    }
}

impl fmt::Display for Heal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reasons: Vec<&str> =
            self.fixes.iter().flat_map(|fix| &fix.reasons).map(String::as_str).collect();
        reasons.dedup();
        writeln!(f, "healed {} (confidence {:.0}%)", self.site, self.confidence_in_percent())?;
        for line in self.diff_lines() {
            writeln!(f, "  {line}")?;
        }
        write!(f, "  because {}", reasons.join(", and "))
    }
}
