//! Reads settings from `MENDWRIGHT_*` environment variables. A variable's name is the setting's key
//! in capitals with `_` for `.`, so `settle.timeout` is set by `MENDWRIGHT_SETTLE_TIMEOUT`.

use std::path::Path;

use super::values::{Value, closest_spelling};
use super::{Settings, SettingsError, keys};
use crate::sorting;

const PREFIX: &str = "MENDWRIGHT_";

/// Applies the variables to `settings`. Relative paths start from `base`. A variable that starts
/// with `MENDWRIGHT_` but names no setting is an error, unless its value is blank.
pub(super) fn apply(
    settings: &mut Settings,
    mut variables: Vec<(String, String)>,
    base: &Path,
) -> Result<(), SettingsError> {
    let keys_by_variable: Vec<(String, String)> = keys::all()
        .into_iter()
        .map(|key| (format!("{PREFIX}{}", key.replace('.', "_").to_uppercase()), key))
        .collect();
    // `device` is a preset for several settings. It goes first, so that the others can override it.
    sorting::sort_by_key(&mut variables, |(name, _)| name != "MENDWRIGHT_DEVICE");
    let had_servers = !settings.web_servers.is_empty();
    for (name, text) in variables {
        // An empty variable counts as unset, since CI systems pass undefined variables as empty.
        if !name.starts_with(PREFIX) || text.trim().is_empty() {
            continue;
        }
        let Some((_, key)) = keys_by_variable.iter().find(|(variable, _)| *variable == name) else {
            let nearest = closest_spelling(
                &name,
                keys_by_variable.iter().map(|(variable, _)| variable.as_str()),
            );
            let problem = format!("unknown variable; did you mean {nearest}? If not, unset it");
            return Err(SettingsError { place: name, problem });
        };
        // The project has been chosen before the variables, so that they can override its settings.
        if key == "project" {
            continue;
        }
        keys::set(settings, key, &Value::Text(text), base)
            .map_err(|problem| SettingsError { place: name, problem })?;
        // `heal` says whether broken locators may be replaced. When it comes from
        // `MENDWRIGHT_HEAL`, a test's attribute or code cannot choose a more permissive mode, such
        // as `on` when the variable says `strict`.
        if key == "heal" {
            settings.heal_at_least = Some(settings.heal);
        }
    }
    // If the settings had no servers, any server in the list was created above by a
    // `MENDWRIGHT_WEB_SERVER_*` variable. Unless that server has a command, the variable was meant
    // for another package of the workspace, and the server is dropped.
    settings.web_servers.retain(|server| had_servers || !server.command.is_empty());
    for server in &settings.web_servers {
        server.check(&[]).map_err(|problem| SettingsError {
            place: format!("{PREFIX}WEB_SERVER_*"),
            problem: problem.to_owned(),
        })?;
    }
    Ok(())
}
