//! Holds the source to the layout in `docs/architecture.md`.

mod output;
mod protocols;
mod source_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use source_tree::{ModulePath, SourceTree, files_in};

/// The library's modules, lowest layer first. A module imports only from lower layers.
const LAYERS: &[&[&str]] = &[
    &["error", "naming", "panic", "sorting", "sync", "text_file"],
    &["process", "redact", "web"],
    &["config", "dom", "har", "image"],
    &["record"],
    &["ai", "heal", "memory", "server"],
    &["protocol"],
    &["injected", "pool"],
    &["driver"],
    &["operation"],
    &["session"],
    &["step"],
    &["assertions", "inspector"],
    &["api"],
    &["runner"],
];

const MOST_FILES_IN_A_FOLDER: usize = 15;
const MOST_FILES_WITH_METHODS_OF_A_TYPE: usize = 3;

const SOURCE_FOLDERS: [&str; 3] = ["src", "cli/src", "macros/src"];

fn in_repository(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap()).join(path)
}

fn assert_no_problems(problems: &[String]) {
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

fn imports_that_do_not_point_down(tree: &SourceTree) -> Vec<String> {
    let layer_of = |module: &ModulePath| {
        let name = module[0].as_str();
        let layer = LAYERS.iter().position(|layer| layer.contains(&name));
        layer.unwrap_or_else(|| panic!("`{name}` is in no layer"))
    };
    let mut problems = Vec::new();
    for (module, used_modules) in tree.dependencies().iter().filter(|(it, _)| !it.is_empty()) {
        for used in used_modules.iter().filter(|used| !used.is_empty() && used[0] != module[0]) {
            if layer_of(used) >= layer_of(module) {
                problems.push(format!("{} imports {}", module.join("::"), used.join("::")));
            }
        }
    }
    problems
}

/// Each group of modules in which every one depends on every other, directly or not.
fn circles(tree: &SourceTree) -> BTreeSet<Vec<String>> {
    let dependencies = tree.dependencies();
    let reachable_from = |start: &ModulePath| {
        let mut reached = BTreeSet::new();
        let mut to_visit = Vec::from_iter(&dependencies[start]);
        while let Some(module) = to_visit.pop() {
            if reached.insert(module) {
                to_visit.extend(&dependencies[module]);
            }
        }
        reached
    };
    let reachable: BTreeMap<_, _> =
        dependencies.keys().map(|it| (it, reachable_from(it))).collect();
    let circle_through = |module: &ModulePath| -> Vec<String> {
        let members = reachable[module].iter().filter(|other| reachable[**other].contains(module));
        members.map(|member| member.join("::")).collect()
    };
    dependencies.keys().map(circle_through).filter(|circle| !circle.is_empty()).collect()
}

fn types_that_are_spread_too_far(tree: &SourceTree) -> Vec<String> {
    let mut types = tree.modules_with_methods();
    types.retain(|_, modules| modules.len() > MOST_FILES_WITH_METHODS_OF_A_TYPE);
    let describe = |(name, modules): (String, BTreeSet<ModulePath>)| {
        let modules: Vec<_> = modules.iter().map(|module| module.join("::")).collect();
        format!("{name} has methods in {}", modules.join(", "))
    };
    types.into_iter().map(describe).collect()
}

#[test]
fn imports_point_down() {
    assert_no_problems(&imports_that_do_not_point_down(&SourceTree::read(&in_repository("src"))));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut problems = Vec::new();
    for folder in SOURCE_FOLDERS {
        for circle in circles(&SourceTree::read(&in_repository(folder))) {
            // Public types that belong together, such as `Page` and `Locator`, refer to each other.
            if !circle.iter().all(|module| module.starts_with("api::")) {
                problems.push(format!("a circle in {folder}: {}", circle.join(", ")));
            }
        }
    }
    assert_no_problems(&problems);
}

#[test]
fn the_methods_of_a_type_are_in_few_files() {
    let trees = SOURCE_FOLDERS.map(|folder| SourceTree::read(&in_repository(folder)));
    assert_no_problems(&trees.iter().flat_map(types_that_are_spread_too_far).collect::<Vec<_>>());
}

#[test]
fn no_folder_has_too_many_source_files() {
    let folders = SOURCE_FOLDERS.into_iter().chain(["benches", "cli/tests", "tests"]);
    let mut counts = BTreeMap::<PathBuf, usize>::new();
    for file in folders.flat_map(|folder| files_in(&in_repository(folder))) {
        if file.extension().is_some_and(|extension| extension == "rs" || extension == "js") {
            *counts.entry(file.parent().unwrap().to_owned()).or_default() += 1;
        }
    }
    counts.retain(|_, count| *count > MOST_FILES_IN_A_FOLDER);
    let describe = |(folder, count): (&PathBuf, _)| format!("{} has {count}", folder.display());
    assert_no_problems(&counts.iter().map(describe).collect::<Vec<_>>());
}

/// A tree that breaks each rule, so that the checks above are known to be able to fail.
#[test]
fn the_checks_find_what_breaks_the_rules() {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in [
        ("lib.rs", "mod driver;\nmod step;"),
        ("step.rs", "pub struct Plan;"),
        ("driver/mod.rs", "mod a;\nmod b;\npub use a::A;\npub use b::make;"),
        ("driver/a.rs", "use super::{b::{self}};\npub struct A;\nimpl A { fn f() { b::make() } }"),
        ("driver/b.rs", "use crate::driver::A;\npub fn make() {}\nimpl A {}"),
        ("driver/c.rs", "use super::A;\nimpl A { fn g(_: crate::step::Plan) {} }"),
        ("driver/d.rs", "use super::a::A;\nimpl<T> A<T> {}"),
        ("driver/e.rs", "use super::A;\n// crate::step::Plan\nimpl Clone for A {}"),
    ] {
        let file = folder.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let tree = SourceTree::read(folder.path());
    assert_eq!(imports_that_do_not_point_down(&tree), ["driver::c imports step"]);
    assert_eq!(Vec::from_iter(circles(&tree)), [["driver::a", "driver::b"]]);
    assert_eq!(
        types_that_are_spread_too_far(&tree),
        ["driver::a::A has methods in driver::a, driver::b, driver::c, driver::d"]
    );
}
