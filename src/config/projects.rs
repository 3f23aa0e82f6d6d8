//! Projects, which are named sets of settings such as a device or an engine. A project is a
//! `[projects.NAME]` table in a settings file, and the setting `project` selects one.

use super::values::{Value, closest_spelling};
use super::{Settings, SettingsError};

/// `cargo mendwright test` runs the projects of a whole workspace in turn, and a package may lack
/// some of them. It sets this variable to `first` or `later` to say that such a package's tests are
/// to be left out, and that those of a package with no projects are to run in the first turn only.
pub const PROJECT_TURN_VARIABLE: &str = "_MENDWRIGHT_PROJECT_TURN";

const LONGEST_NAME: usize = 40;

/// Checks a project's name, which becomes part of the names of files.
pub(super) fn parse_name(value: &Value) -> Result<String, String> {
    let name = value.non_empty_text()?;
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    if name.len() > LONGEST_NAME || !name.chars().all(is_allowed) {
        return Err(format!(
            "{name:?} cannot name a project; use at most {LONGEST_NAME} letters, digits, `-` and `_`"
        ));
    }
    Ok(name)
}

/// Chooses the project and stores it in `settings`, which hold what the files have set. The
/// variable `MENDWRIGHT_PROJECT` takes precedence over the files. Fails if no file defines it.
pub(super) fn select(
    settings: &mut Settings,
    variables: &[(String, String)],
) -> Result<(), SettingsError> {
    let variable = |wanted: &str| {
        let found = variables.iter().find(|(name, _)| name == wanted);
        found.map(|(_, text)| text.trim()).filter(|text| !text.is_empty())
    };
    let (name, place) = match (variable("MENDWRIGHT_PROJECT"), settings.project.take()) {
        (Some(name), _) => (name.to_owned(), "MENDWRIGHT_PROJECT"),
        (None, Some(name)) => (name, "`project` in mendwright.toml"),
        (None, None) => return Ok(()),
    };
    let known = &settings.project_names;
    match variable(PROJECT_TURN_VARIABLE) {
        _ if known.contains(&name) => settings.project = Some(name),
        Some("first") if known.is_empty() => {}
        Some(_) => settings.left_out_of_project = Some(name),
        None => {
            let problem = unknown_project(&name, known);
            return Err(SettingsError { place: place.to_owned(), problem });
        }
    }
    Ok(())
}

/// Returns the error message for a project that is not among the `known` ones.
pub fn unknown_project(name: &str, known: &[String]) -> String {
    if known.is_empty() {
        return format!(
            "there is no project {name:?}; mendwright.toml has no [projects.NAME] table"
        );
    }
    let nearest = closest_spelling(name, known.iter().map(String::as_str));
    let all = known.join(", ");
    format!("there is no project {name:?}; did you mean `{nearest}`? mendwright.toml defines {all}")
}
