//! Loads the settings that a test runs with.
//!
//! Settings come in layers, and a later layer overrides an earlier one: the defaults, each
//! `mendwright.toml` from the workspace root down to the package, the chosen project's
//! `[projects.NAME]` table in each of those files, the `MENDWRIGHT_*` environment variables, and
//! the arguments of the test's `#[resilient_test]` attribute.
//!
//! The *memory files*, which the `memory` and `memory_dir` settings are about, describe the
//! elements that each test's passing runs used.

mod ai;
mod browser_args;
mod devices;
mod environment;
mod file;
mod hosts;
mod keys;
mod profile;
mod profile_values;
mod projects;
mod recipients;
mod settings;
mod values;
mod web_server;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub(crate) use ai::{AiSettings, ModelApi, ModelSettings};
pub(crate) use hosts::{OriginPattern, Proxy, host_and_port, is_host_listed, parse_origin};
pub use profile::ColorScheme;
pub(crate) use profile::{ContextSettings, check_geolocation, check_header};
pub use projects::{PROJECT_TURN_VARIABLE, unknown_project};
pub(crate) use recipients::encryptor;
pub(crate) use settings::{
    ActionKind, Engine, HealMode, Isolation, MemoryMode, RetrySettings, Settings, SettingsError,
    SettleSettings, TraceMode, ViewportSize,
};
pub(crate) use values::{LONGEST_WAIT, Value};
pub(crate) use web_server::WebServer;

/// Reads the settings of the package in `package_dir` from its settings files and from the given
/// environment variables. Fails at the first setting that is unknown or has a bad value.
pub(crate) fn load(
    package_dir: &Path,
    variables: impl IntoIterator<Item = (String, String)>,
) -> Result<Settings, SettingsError> {
    load_from(package_dir, variables.into_iter().collect())
}

fn load_from(
    package_dir: &Path,
    variables: Vec<(String, String)>,
) -> Result<Settings, SettingsError> {
    let mut settings = Settings::default();
    let is_on_ci = variables
        .iter()
        .any(|(name, value)| name == "CI" && !["", "0", "false"].contains(&value.as_str()));
    // On CI, memory files are not written unless a settings file or an environment variable, which
    // are applied next, asks for that.
    if is_on_ci {
        settings.memory = MemoryMode::Read;
    }
    let paths = file::find(package_dir);
    for path in &paths {
        file::apply(&mut settings, path)?;
    }
    projects::select(&mut settings, &variables)?;
    if let Some(project) = settings.project.clone() {
        file::apply_project(&mut settings, &paths, &project)?;
    }
    environment::apply(&mut settings, variables, package_dir)?;
    Ok(settings)
}

/// Like [`load`] with this process's environment variables, but after an error it goes on with the
/// next file or variable, and it does not change the default of `memory` on CI. A test that fails
/// because of a bad setting still needs the other settings, to record its failure under the right
/// run id and output folder.
pub(crate) fn load_ignoring_mistakes(package_dir: &Path) -> Settings {
    let mut settings = Settings::default();
    for path in file::find(package_dir) {
        let _ = file::apply(&mut settings, &path);
    }
    let _ = projects::select(&mut settings, &Vec::from_iter(variables()));
    for variable in variables() {
        let _ = environment::apply(&mut settings, vec![variable], package_dir);
    }
    settings
}

/// Returns the environment variables of this process. A variable that is not valid Unicode is
/// converted lossily instead of being skipped, so that a bad setting is reported and not ignored.
pub(crate) fn variables() -> impl Iterator<Item = (String, String)> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    std::env::vars_os().map(move |(name, value)| (text(name), text(value)))
}

/// The settings of a package that the `cargo mendwright` command needs.
#[allow(missing_docs, reason = "each field holds the setting of the same name")]
#[derive(Clone, Debug)]
pub struct CommandSettings {
    /// The settings files that apply to the package, from the workspace root's down to its own.
    pub files: Vec<PathBuf>,
    /// The names of the `[projects.NAME]` tables.
    pub projects: Vec<String>,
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
    /// Reads the same files and variables that a test of the package in `package_dir` would read.
    pub fn of(package_dir: &Path) -> Result<Self, String> {
        // The project in this variable may exist only in other packages.
        let variables = variables().filter(|(name, _)| name != "MENDWRIGHT_PROJECT");
        let settings = load(package_dir, variables).map_err(|error| error.to_string())?;
        Ok(Self {
            projects: settings.project_names.clone(),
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

/// Returns whether the package's settings set `ai.provider` and leave `ai.enabled` on.
pub fn is_model_configured(package_dir: &Path) -> Result<bool, String> {
    let settings = load(package_dir, variables()).map_err(|error| error.to_string())?;
    Ok(settings.ai.enabled && settings.ai.first.provider.is_some())
}

/// Applies settings that were written in Rust code, as pairs of a key and a value. Relative paths
/// start from `base`. `place` turns a key into the text that tells the user, in an error, where the
/// bad setting is.
pub(crate) fn apply_all(
    settings: &mut Settings,
    given: &[(&str, Value)],
    base: &Path,
    place: fn(&str) -> String,
) -> Result<(), SettingsError> {
    // `device` is a preset for several settings. It goes first, so that the others can override it.
    let (device, others): (Vec<_>, Vec<_>) =
        given.iter().partition(|(key, _)| *key == keys::DEVICE);
    for (key, value) in device.into_iter().chain(others) {
        keys::set(settings, key, value, base)
            .map_err(|problem| SettingsError { place: place(key), problem })?;
    }
    Ok(())
}

/// Applies the arguments of a test's `#[resilient_test]` attribute.
pub(crate) fn apply_arguments(
    settings: &mut Settings,
    arguments: &[(&str, String)],
    package_dir: &Path,
) -> Result<(), SettingsError> {
    let given: Vec<_> =
        arguments.iter().map(|(key, text)| (*key, Value::Text(text.clone()))).collect();
    apply_all(settings, &given, package_dir, |key| format!("#[resilient_test({key} = …)]"))
}
