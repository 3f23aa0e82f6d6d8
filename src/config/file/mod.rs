//! Finds the `mendwright.toml` files that apply to a package, and applies them to its settings.

mod project_tables;
mod settings_file;

use std::path::{Path, PathBuf};

use toml::de::DeTable;

use self::settings_file::{INHERIT, SettingsFile, apply_layer, parse_inherit};
use super::{Settings, SettingsError};
use crate::text_file;

pub(super) use project_tables::apply_project;

const FILE_NAME: &str = "mendwright.toml";

/// Returns the settings files that apply to a package, from the workspace root's down to the
/// package's own. The files above one that has `inherit = false` are left out.
pub(super) fn find(package_dir: &Path) -> Vec<PathBuf> {
    let levels_to_root = package_dir.ancestors().position(is_workspace_root).unwrap_or(0);
    let folders = package_dir.ancestors().take(levels_to_root + 1);
    let paths = folders.map(|folder| folder.join(FILE_NAME));
    // A symbolic link whose target is missing is kept, so that reading it reports an error.
    let mut paths: Vec<_> = paths.filter(|path| path.symlink_metadata().is_ok()).collect();
    if let Some(last) = paths.iter().position(|path| refuses_to_inherit(path)) {
        paths.truncate(last + 1);
    }
    paths.reverse();
    paths
}

/// Returns whether the file has `inherit = false`. Returns false for a file that cannot be read or
/// parsed, since [`apply`] reports that error later.
fn refuses_to_inherit(path: &Path) -> bool {
    let Ok(file) = SettingsFile::read(path) else { return false };
    let Ok(table) = file.parse() else { return false };
    table.get(INHERIT).is_some_and(|value| parse_inherit(value.get_ref()) == Ok(false))
}

fn is_workspace_root(folder: &Path) -> bool {
    text_file::read_lossy(&folder.join("Cargo.toml")).is_ok_and(|manifest| {
        DeTable::parse(&manifest).is_ok_and(|table| table.get_ref().contains_key("workspace"))
    })
}

/// Applies the file at `path` to `settings`, which already hold what the files in the folders above
/// it have set. Its projects are checked and listed, but not applied.
pub(super) fn apply(settings: &mut Settings, path: &Path) -> Result<(), SettingsError> {
    let file = SettingsFile::read(path)?;
    let mut table = file.parse()?;
    let projects = table.remove(project_tables::PROJECTS);
    apply_layer(settings, &file, &table)?;
    projects.map_or(Ok(()), |projects| project_tables::check_and_list(settings, &file, &projects))
}
