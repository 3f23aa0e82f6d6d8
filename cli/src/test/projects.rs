//! Chooses the projects that the `test` command runs. A project is a named set of settings, written
//! as a `[projects.NAME]` table.

use std::ffi::OsString;
use std::path::Path;

use mendwright::__private::unknown_project;

use crate::cargo_arguments::option_values;
use crate::error::{Error, Result};
use crate::workspace::{Package, Workspace};

/// Returns the projects to run, in order: the `named` ones, or else that of `MENDWRIGHT_PROJECT`,
/// or else all that the packages under test define. `arguments` are those for Cargo.
pub fn choose(
    workspace: &Workspace,
    named: &[OsString],
    arguments: &[OsString],
) -> Result<Vec<String>> {
    let packages = packages_under_test(workspace, arguments);
    let defined = without_repeats(packages.iter().flat_map(|package| package.projects.clone()));
    let mut chosen = without_repeats(named.iter().map(|name| name.display().to_string()));
    if chosen.is_empty() {
        let variable = std::env::var("MENDWRIGHT_PROJECT").unwrap_or_default();
        chosen.extend(Some(variable.trim().to_owned()).filter(|name| !name.is_empty()));
    }
    match chosen.iter().find(|name| !defined.contains(name)) {
        Some(unknown) => Err(Error::Settings(unknown_project(unknown, &defined))),
        None if chosen.is_empty() => Ok(defined),
        None => Ok(chosen),
    }
}

fn without_repeats(names: impl Iterator<Item = String>) -> Vec<String> {
    names.fold(Vec::new(), |mut kept, name| {
        if !kept.contains(&name) {
            kept.push(name);
        }
        kept
    })
}

/// Returns the packages that Cargo is going to test. When in doubt it returns all, which at worst
/// makes the command start Cargo for a project that none of the tested packages has.
fn packages_under_test<'a>(workspace: &'a Workspace, arguments: &[OsString]) -> Vec<&'a Package> {
    let all = Vec::from_iter(&workspace.packages);
    let may_select_any_package = |argument: &OsString| {
        let text = argument.to_string_lossy();
        // A package may be named within a group of short options, as in `-pNAME` or `-qp NAME`.
        let is_group = text.starts_with('-') && !text.starts_with("--") && text.len() > 2;
        text == "--workspace"
            || text == "--all"
            || text.starts_with("--archive-file")
            || (is_group && text.contains('p'))
    };
    if arguments.iter().any(may_select_any_package) {
        return all;
    }
    let names = [option_values(arguments, "--package"), option_values(arguments, "-p")].concat();
    if !names.is_empty() {
        let find = |name: &OsString| workspace.packages.iter().find(|it| *name == *it.name);
        return names.iter().map(find).collect::<Option<_>>().unwrap_or(all);
    }
    // At the workspace's root, Cargo tests the default members, which may be any.
    let manifest = option_values(arguments, "--manifest-path").pop();
    match workspace.package(None, manifest.as_deref().map(Path::new)) {
        Ok(package) if package.folder() != workspace.root => vec![package],
        _ => all,
    }
}
