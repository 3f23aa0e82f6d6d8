//! Settings from `MENDWRIGHT_*` variables.

use std::path::Path;

use super::values::{Value, nearest};
use super::{Settings, SettingsError, keys};

const PREFIX: &str = "MENDWRIGHT_";

/// Applies the variables. One that has our prefix and names no setting is an error.
pub(super) fn apply(
    settings: &mut Settings,
    variables: impl IntoIterator<Item = (String, String)>,
    base: &Path,
) -> Result<(), SettingsError> {
    let known: Vec<(String, String)> = keys::all()
        .into_iter()
        .map(|key| (format!("{PREFIX}{}", key.replace('.', "_").to_uppercase()), key))
        .collect();
    let mut variables: Vec<_> = variables.into_iter().collect();
    variables.sort_by_key(|(name, _)| name != "MENDWRIGHT_DEVICE");
    let has_servers = !settings.web_servers.is_empty();
    for (name, text) in variables {
        // CI systems set a variable to nothing when they mean to leave it unset.
        if !name.starts_with(PREFIX) || text.trim().is_empty() {
            continue;
        }
        let Some((_, key)) = known.iter().find(|(variable, _)| *variable == name) else {
            let nearest = nearest(&name, known.iter().map(|(variable, _)| variable.as_str()));
            let problem = format!("unknown variable; did you mean {nearest}? If not, unset it");
            return Err(SettingsError { place: name, problem });
        };
        keys::set(settings, key, &Value::Text(text), base)
            .map_err(|problem| SettingsError { place: name, problem })?;
        if key == "heal" {
            settings.heal_at_least = Some(settings.heal);
        }
    }
    // A variable meant for another package's server makes none here.
    settings.web_servers.retain(|server| has_servers || !server.command.is_empty());
    for server in &settings.web_servers {
        server.check(&[]).map_err(|problem| SettingsError {
            place: format!("{PREFIX}WEB_SERVER_*"),
            problem: problem.to_owned(),
        })?;
    }
    Ok(())
}
