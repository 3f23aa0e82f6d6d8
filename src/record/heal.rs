//! A locator that was healed, and the notices that say so.

use std::fmt;
use std::panic::Location;

use super::Fix;

#[derive(Clone, Debug)]
pub(crate) struct Heal {
    pub site: &'static Location<'static>,
    pub old: String,
    pub new: String,
    /// One for each stretch of the locator that was stale, and each detour.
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

    fn changes(&self) -> Vec<String> {
        let Self { old, new, .. } = self;
        let detours = self
            .fixes
            .iter()
            .flat_map(|fix| &fix.detour)
            .map(|detour| format!("+ {}", detour.what));
        match self.fixes.iter().any(|fix| fix.detour.is_none()) {
            true => [format!("- {old}"), format!("+ {new}")].into_iter().chain(detours).collect(),
            false => [format!("  {old}")].into_iter().chain(detours).collect(),
        }
    }

    /// A workflow command that GitHub Actions shows beside the line.
    pub fn annotation(&self, file: &str, scrub: impl Fn(&str) -> String) -> String {
        let escape =
            |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let file = escape(file).replace(':', "%3A").replace(',', "%2C");
        let site = self.site;
        let message = scrub(&format!("{}\n{}", self.changes().join("\n"), Self::NEXT_COMMAND));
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
        let mut reasons: Vec<&str> =
            self.fixes.iter().flat_map(|fix| &fix.reasons).map(String::as_str).collect();
        reasons.dedup();
        writeln!(f, "healed {} (confidence {:.0}%)", self.site, self.percent())?;
        self.changes().iter().try_for_each(|change| writeln!(f, "  {change}"))?;
        write!(f, "  because {}", reasons.join(", and "))
    }
}
