//! Reads the `[projects.NAME]` tables of settings files. A project is a named set of settings.

use std::path::PathBuf;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::settings_file::{SettingsFile, apply_layer, names_an_app};
use crate::config::values::Value;
use crate::config::{Settings, SettingsError, projects};
use crate::sorting;

/// The key of the table that holds the projects.
pub(super) const PROJECTS: &str = "projects";

/// The keys that a project cannot set, since they concern all projects or the run as a whole.
const KEYS_OUTSIDE_PROJECTS: [&str; 9] = [
    "inherit",
    "project",
    PROJECTS,
    "output_dir",
    "memory_dir",
    "run_id",
    "keep_runs",
    "identity",
    "install",
];

/// The keys whose values are meant for one app, and must not reach another.
const KEYS_OF_AN_APP: [&str; 5] =
    ["base_url", "web_server", "http_credentials", "extra_http_headers", "storage_state"];

/// Checks each project in a file's `projects` table, and adds its name to `settings`.
pub(super) fn check_and_list(
    settings: &mut Settings,
    file: &SettingsFile<'_>,
    projects: &Spanned<DeValue<'_>>,
) -> Result<(), SettingsError> {
    let not_a_table = |offset| {
        file.error_at(offset, "write each project as a table, such as [projects.mobile]".to_owned())
    };
    let projects =
        projects.get_ref().as_table().ok_or_else(|| not_a_table(projects.span().start))?;
    let mut projects = Vec::from_iter(projects);
    sorting::sort_by_key(&mut projects, |(name, _)| name.span().start);
    for (name, project) in projects {
        let offset = name.span().start;
        let project = project.get_ref().as_table().ok_or_else(|| not_a_table(offset))?;
        let name = projects::parse_name(&Value::Text(name.get_ref().to_string()))
            .map_err(|problem| file.error_at(offset, problem))?;
        // Every project is tried on a copy, so that a mistake shows whichever project is chosen.
        apply_project_table(&mut settings.clone(), file, project.clone())?;
        if !settings.project_names.contains(&name) {
            settings.project_names.push(name);
        }
    }
    Ok(())
}

/// Applies the table `[projects.NAME]` of each of the files at `paths` that has one.
pub(in crate::config) fn apply_project(
    settings: &mut Settings,
    paths: &[PathBuf],
    name: &str,
) -> Result<(), SettingsError> {
    let files = paths.iter().map(|path| SettingsFile::read(path)).collect::<Result<Vec<_>, _>>()?;
    let tables = files.iter().map(SettingsFile::parse).collect::<Result<Vec<_>, _>>()?;
    for (index, (file, table)) in files.iter().zip(&tables).enumerate() {
        let Some(mut project) = project_in(table, name).cloned() else { continue };
        // If a file further down names an app, what this file says of its own app does not apply.
        if let Some(member) = (index + 1..tables.len()).rfind(|at| names_an_app(&tables[*at])) {
            // Without these keys the tests would run under the project's name, but against another
            // server or as another user than the project says.
            let has_member_defined_it =
                tables[member..].iter().any(|it| project_in(it, name).is_some());
            let selects_server_or_user = |key: &str| ["base_url", "storage_state"].contains(&key);
            if let Some(key) = project
                .keys()
                .find(|key| selects_server_or_user(key.get_ref()))
                .filter(|_| !has_member_defined_it)
            {
                let problem = format!(
                    "the project's `{key}` is not for {}, which names an app of its own; add \
                     [projects.{name}] to that file, with the settings for its app",
                    paths[member].display()
                );
                return Err(file.error_at(key.span().start, problem));
            }
            for key in KEYS_OF_AN_APP {
                project.remove(key);
            }
        }
        // Likewise, this file's API key is not meant for a model that a file further down names.
        // The second model is on the first one's server unless it names its own.
        let names_server = |model: &str| {
            let keys = ["provider", "base_url"].map(|key| format!("{model}.{key}"));
            tables[index + 1..].iter().any(|table| keys.iter().any(|key| has_key(table, key)))
        };
        if names_server("ai") {
            remove_key(&mut project, "ai.api_key_env");
        }
        if names_server("ai") || names_server("ai.second") {
            remove_key(&mut project, "ai.second.api_key_env");
        }
        apply_project_table(settings, file, project)?;
    }
    Ok(())
}

fn project_in<'a, 'i>(file: &'a DeTable<'i>, name: &str) -> Option<&'a DeTable<'i>> {
    file.get(PROJECTS)?.get_ref().get(name)?.get_ref().as_table()
}

fn apply_project_table(
    settings: &mut Settings,
    file: &SettingsFile<'_>,
    mut project: DeTable<'_>,
) -> Result<(), SettingsError> {
    if let Some(key) = project.keys().find(|key| KEYS_OUTSIDE_PROJECTS.contains(&&**key.get_ref()))
    {
        let problem =
            format!("a project cannot set `{key}`; move it above the first [table] header");
        return Err(file.error_at(key.span().start, problem));
    }
    // Without a command, as in `web_server.enabled = false`, the project changes the servers that
    // the settings have already.
    let server = project.get("web_server").and_then(|server| server.get_ref().as_table());
    if let Some(changes) = server.filter(|server| !server.contains_key("command")).cloned() {
        project.remove("web_server");
        file.apply_table(settings, &changes, "web_server.")?;
        settings.web_servers.retain(|server| !server.command.is_empty());
    }
    apply_layer(settings, file, &project)
}

/// Whether the table has a dotted key such as `ai.base_url`, however that is split among tables.
fn has_key(table: &DeTable<'_>, key: &str) -> bool {
    let is_in_inner_table = |(dot, _): (usize, &str)| {
        let inner = table.get(&key[..dot]).and_then(|value| value.get_ref().as_table());
        inner.is_some_and(|inner| has_key(inner, &key[dot + 1..]))
    };
    table.contains_key(key) || key.match_indices('.').any(is_in_inner_table)
}

/// Removes a key that `has_key` would find.
fn remove_key(table: &mut DeTable<'_>, key: &str) {
    table.remove(key);
    for (dot, _) in key.match_indices('.') {
        if let Some(DeValue::Table(inner)) = table.get_mut(&key[..dot]).map(Spanned::get_mut) {
            remove_key(inner, &key[dot + 1..]);
        }
    }
}
