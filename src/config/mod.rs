//! Settings. Lowest to highest: defaults, each `mendwright.toml` from the workspace root down to
//! the package, the environment, the attribute.

mod ai;
mod browser_args;
mod devices;
mod environment;
mod file;
mod keys;
mod origins;
mod profile;
mod profile_values;
mod recipients;
mod settings;
mod values;
mod web_server;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub(crate) use ai::{Ai, Api};
pub(crate) use origins::OriginPattern;
pub use profile::ColorScheme;
pub(crate) use profile::{Profile, check_geolocation, check_header};
pub(crate) use recipients::encryptor;
pub(crate) use settings::{
    ActionKind, HealMode, Isolation, MemoryMode, Settings, Settle, TraceMode, Viewport,
};
pub(crate) use values::{LONGEST_WAIT, Value};
pub(crate) use web_server::WebServer;

/// A setting that could not be used, and where it was written.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub(crate) struct SettingsError {
    place: String,
    problem: String,
}

/// Reads the settings of the package in `package_dir`.
pub(crate) fn load(
    package_dir: &Path,
    variables: impl IntoIterator<Item = (String, String)>,
) -> Result<Settings, SettingsError> {
    let variables: Vec<_> = variables.into_iter().collect();
    let mut settings = Settings::default();
    if variables
        .iter()
        .any(|(name, value)| name == "CI" && !["", "0", "false"].contains(&value.as_str()))
    {
        settings.memory = MemoryMode::Read;
    }
    for path in file::find(package_dir) {
        file::apply(&mut settings, &path)?;
    }
    environment::apply(&mut settings, variables, package_dir)?;
    Ok(settings)
}

/// The settings apart from their mistakes. A test that fails at a bad setting needs them to put
/// that failure into the right run and output folder.
pub(crate) fn load_ignoring_mistakes(package_dir: &Path) -> Settings {
    let mut settings = Settings::default();
    for path in file::find(package_dir) {
        let _ = file::apply(&mut settings, &path);
    }
    for variable in variables() {
        let _ = environment::apply(&mut settings, [variable], package_dir);
    }
    settings
}

/// This process's variables. One that is not Unicode is kept, so that it is refused and not missed.
pub(crate) fn variables() -> impl Iterator<Item = (String, String)> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    std::env::vars_os().map(move |(name, value)| (text(name), text(value)))
}

/// What `cargo mendwright` needs of a package's settings.
#[allow(missing_docs, reason = "each is the setting of its name")]
#[derive(Clone, Debug)]
pub struct CommandSettings {
    /// The settings files that apply, the nearest last.
    pub files: Vec<PathBuf>,
    pub memory_dir: PathBuf,
    pub output_dir: Option<PathBuf>,
    pub run_id: Option<String>,
    pub keep_runs: u32,
    pub identity: Option<PathBuf>,
    pub headful: bool,
    pub browsers_dir: Option<PathBuf>,
    pub install_mirror: Option<String>,
}

impl CommandSettings {
    /// Reads them as a test of the package in `package_dir` would.
    pub fn of(package_dir: &Path) -> Result<Self, String> {
        let settings = load(package_dir, variables()).map_err(|error| error.to_string())?;
        Ok(Self {
            files: file::find(package_dir),
            browsers_dir: settings.browsers_dir(),
            memory_dir: package_dir.join(settings.memory_dir),
            output_dir: settings.output_dir,
            run_id: settings.run_id,
            keep_runs: settings.keep_runs,
            identity: settings.identity,
            headful: settings.headful,
            install_mirror: settings.install_mirror.map(String::from),
        })
    }
}

/// Whether a package's settings name a provider, and let it be asked.
pub fn names_a_model(package_dir: &Path) -> Result<bool, String> {
    let settings = load(package_dir, variables()).map_err(|error| error.to_string())?;
    Ok(settings.ai.enabled && settings.ai.provider.is_some())
}

/// Applies settings that were written in code. `place` names a key as the user wrote it.
pub(crate) fn apply_all(
    settings: &mut Settings,
    given: &[(&str, Value)],
    base: &Path,
    place: fn(&str) -> String,
) -> Result<(), SettingsError> {
    let (device, others): (Vec<_>, Vec<_>) =
        given.iter().partition(|(key, _)| *key == keys::DEVICE);
    device.into_iter().chain(others).try_for_each(|(key, value)| {
        keys::set(settings, key, value, base)
            .map_err(|problem| SettingsError { place: place(key), problem })
    })
}

/// Applies the arguments of a test's attribute.
pub(crate) fn apply_arguments(
    settings: &mut Settings,
    arguments: &[(&str, String)],
    package_dir: &Path,
) -> Result<(), SettingsError> {
    let given: Vec<_> =
        arguments.iter().map(|(key, text)| (*key, Value::Text(text.clone()))).collect();
    apply_all(settings, &given, package_dir, |key| format!("#[resilient_test({key} = …)]"))
}
