//! Settings. Lowest to highest: defaults, `mendwright.toml`, the environment, the attribute.

mod ai;
mod environment;
mod file;
mod keys;
mod settings;
mod values;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub(crate) use ai::{Ai, Api};
pub(crate) use settings::{ActionKind, HealMode, MemoryMode, Settings, Settle};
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
    let variables: Vec<_> = variables.into_iter().collect();
    let mut settings = Settings::default();
    if variables
        .iter()
        .any(|(name, value)| name == "CI" && !["", "0", "false"].contains(&value.as_str()))
    {
        settings.memory = MemoryMode::Read;
    }
    if let Some(path) = file::find(package_dir) {
        file::apply(&mut settings, &path)?;
    }
    let warnings = environment::apply(&mut settings, variables, package_dir)?;
    Ok((settings, warnings))
}

/// This process's variables. One that is not Unicode is kept, so that it is refused and not missed.
pub(crate) fn variables() -> impl Iterator<Item = (String, String)> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    std::env::vars_os().map(move |(name, value)| (text(name), text(value)))
}

/// A package's folder of memory files, and the output folder if one is set.
pub fn folders_of(package_dir: &Path) -> Result<(PathBuf, Option<PathBuf>), String> {
    let (settings, _) = load(package_dir, variables()).map_err(|error| error.to_string())?;
    Ok((package_dir.join(settings.memory_dir), settings.output_dir))
}

/// Whether a package's settings name a provider, and let it be asked.
pub fn names_a_model(package_dir: &Path) -> Result<bool, String> {
    let (settings, _) = load(package_dir, variables()).map_err(|error| error.to_string())?;
    Ok(settings.ai.enabled && settings.ai.provider.is_some())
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
