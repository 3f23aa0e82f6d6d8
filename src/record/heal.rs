//! A locator that was healed, and the notices that say so.

use std::fmt;
use std::panic::Location;

use super::Fix;

#[derive(Clone, Debug)]
pub(crate) struct Heal {
    pub site: &'static Location<'static>,
    pub old: String,
    pub new: String,
    /// One for each stretch of the locator that was stale.
    pub fixes: Vec<Fix>,
    /// Whether it fails the test at its end.
    pub strict: bool,
}

impl Heal {
    pub const NEXT_COMMAND: &str =
        "To write the fixes into the source, run `cargo mendwright review`.";

    fn percent(&self) -> f64 {
        100.0 * self.fixes.iter().map(|fix| fix.confidence).product::<f64>()
    }

    /// A workflow command that GitHub Actions shows beside the line.
    pub fn annotation(&self, file: &str, scrub: impl Fn(&str) -> String) -> String {
        let escape =
            |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let file = escape(file).replace(':', "%3A").replace(',', "%2C");
        let Self { site, old, new, .. } = self;
        let message = scrub(&format!("- {old}\n+ {new}\n{}", Self::NEXT_COMMAND));
        let title = escape(&format!("Healed locator (confidence {:.0}%)", self.percent()));
        format!(
            "::warning file={file},line={},col={},title={title}::{}",
            site.line(),
            site.column(),
            escape(&message)
        )
    }
}

impl fmt::Display for Heal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reasons: Vec<&str> =
            self.fixes.iter().flat_map(|fix| &fix.reasons).map(String::as_str).collect();
        writeln!(f, "healed {} (confidence {:.0}%)", self.site, self.percent())?;
        writeln!(f, "  - {}", self.old)?;
        writeln!(f, "  + {}", self.new)?;
        write!(f, "  because {}", reasons.join(", and "))
    }
}
