//! Settings. Lowest to highest: defaults, `mendwright.toml`, the environment, the attribute.

mod environment;
mod file;
mod keys;
mod settings;
mod values;

#[cfg(test)]
mod tests;

use std::path::Path;

pub(crate) use settings::{ActionKind, HealMode, Settings, Settle};
pub(crate) use values::LONGEST_WAIT;
use values::Value;

/// A setting that could not be used, and where it was written.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub(crate) struct SettingsError {
    place: String,
    problem: String,
}

/// Reads the settings of the package in `package_dir`. Also returns warnings for the user.
pub(crate) fn load(
    package_dir: &Path,
    variables: impl IntoIterator<Item = (String, String)>,
) -> Result<(Settings, Vec<String>), SettingsError> {
    let mut settings = Settings::default();
    if let Some(path) = file::find(package_dir) {
        file::apply(&mut settings, &path)?;
    }
    let warnings = environment::apply(&mut settings, variables, package_dir)?;
    Ok((settings, warnings))
}

/// Applies one argument of a test's attribute.
pub(crate) fn apply_argument(
    settings: &mut Settings,
    key: &str,
    text: &str,
) -> Result<(), SettingsError> {
    keys::set(settings, key, &Value::Text(text.to_owned()), Path::new("")).map_err(|problem| {
        SettingsError { place: format!("#[resilient_test({key} = …)]"), problem }
    })
}
