//! Recognises a Leptos, Dioxus or Yew package and the tool that builds it, from what Cargo says
//! about the package and from which files are beside its manifest.

use std::fmt;

use cargo_metadata::{Dependency, DependencyKind, Target};
use serde_json::Value;

use super::recipe::Recipe;
use crate::workspace::{Package, Workspace};

/// The names under which Trunk looks for its settings file.
const TRUNK_SETTINGS: [&str; 6] =
    ["Trunk.toml", ".trunk.toml", "Trunk.yaml", ".trunk.yaml", "Trunk.json", ".trunk.json"];

/// A package that uses a Rust front-end framework.
#[derive(Debug, PartialEq)]
pub struct FrontEnd {
    framework: Framework,
    /// `None` if the package is not a web app of a known layout, such as a library of components.
    pub recipe: Option<Recipe>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Framework {
    Leptos,
    Dioxus,
    Yew,
}

impl FrontEnd {
    /// Returns `None` if the package uses none of the frameworks.
    pub fn recognise(workspace: &Workspace, package: &Package) -> Option<Self> {
        if let Some(recipe) = cargo_leptos_recipe(workspace, package) {
            return Some(Self { framework: Framework::Leptos, recipe: Some(recipe) });
        }
        let frameworks =
            [("leptos", Framework::Leptos), ("dioxus", Framework::Dioxus), ("yew", Framework::Yew)];
        let (_, framework) =
            frameworks.into_iter().find(|(name, _)| dependencies_on(package, name).count() > 0)?;
        let has_file = |name: &str| package.folder().join(name).is_file();
        let has_trunk_settings =
            TRUNK_SETTINGS.into_iter().any(has_file) || package.metadata.get("trunk").is_some();
        let recipe = match framework {
            _ if has_trunk_settings => Some(Recipe::Trunk),
            // dx also reads an `index.html`, so that file is no sign of Trunk here.
            Framework::Dioxus => is_dioxus_web_app(package).then_some(Recipe::Dx),
            Framework::Leptos | Framework::Yew => has_file("index.html").then_some(Recipe::Trunk),
        };
        Some(Self { framework, recipe })
    }
}

impl fmt::Display for FrontEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let framework = self.framework;
        match &self.recipe {
            Some(recipe) => write!(f, "a {framework:?} app that {} builds", recipe.tool()),
            None => write!(
                f,
                "{framework:?}, but no web app that cargo-leptos, dx or Trunk builds. Run `init` \
                 in the app's package, or set `web_server` in mendwright.toml yourself"
            ),
        }
    }
}

/// Returns the package's dependencies on a crate, for any target. Dev-dependencies and build
/// dependencies are left out.
fn dependencies_on<'a>(package: &'a Package, name: &str) -> impl Iterator<Item = &'a Dependency> {
    let dependencies = package.dependencies.iter();
    dependencies.filter(move |it| it.name == name && it.kind == DependencyKind::Normal)
}

/// Returns a recipe if the package belongs to a cargo-leptos project. A project is declared either
/// by its only package, or by the workspace.
fn cargo_leptos_recipe(workspace: &Workspace, package: &Package) -> Option<Recipe> {
    let declares_project = |package: &Package| package.metadata["leptos"].is_object();
    let in_workspace = workspace.metadata["leptos"].as_array().map_or(&[][..], Vec::as_slice);
    let names_package = |project: &&Value| {
        project["bin-package"] == package.name || project["lib-package"] == package.name
    };
    let name = match (in_workspace.iter().find(names_package), in_workspace) {
        _ if declares_project(package) => Some(package.name.as_str()),
        (Some(project), _) => project["name"].as_str(),
        // The components are often in a third package, which both halves of the project use.
        (None, [project]) if is_used_by(project, workspace, package) => project["name"].as_str(),
        (None, _) => return None,
    };
    let in_packages = workspace.packages.iter().filter(|member| declares_project(member));
    let has_several = in_workspace.len() + in_packages.count() > 1;
    // A name that would need quoting is left out. cargo-leptos then asks for `--project` itself.
    let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let below_root = package.folder().strip_prefix(&workspace.root);
    Some(Recipe::CargoLeptos {
        project: name.filter(|name| has_several && is_plain(name)).map(str::to_owned),
        depth: below_root.map_or(0, |path| path.components().count()),
    })
}

/// Returns whether the browser's half of a cargo-leptos project depends on `package`.
fn is_used_by(project: &Value, workspace: &Workspace, package: &Package) -> bool {
    let client = workspace.packages.iter().find(|member| project["lib-package"] == member.name);
    client.is_some_and(|client| dependencies_on(client, &package.name).count() > 0)
}

/// Returns whether a Dioxus package is a program that can render in a browser, and not a library
/// or an app only for desktops or phones.
fn is_dioxus_web_app(package: &Package) -> bool {
    let always = dependencies_on(package, "dioxus").flat_map(|dioxus| &dioxus.features);
    let optional = package.features.values().flatten();
    let optional = optional.filter_map(|entry| {
        entry.strip_prefix("dioxus/").or_else(|| entry.strip_prefix("dioxus?/"))
    });
    package.targets.iter().any(Target::is_bin)
        && always.map(String::as_str).chain(optional).any(|feature| feature == "web")
}

#[cfg(test)]
mod tests {
    use super::Framework::{Dioxus, Leptos, Yew};
    use super::*;

    /// Writes `files` to a new folder, and recognises the package that is named `app`. Each folder
    /// with a `[package]` also gets a `src/main.rs`, unless the package has a `[lib]`.
    fn recognise_among(files: &[(&str, &str)]) -> Option<(Framework, Option<Recipe>)> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = root.path().join(name);
            let source = file.with_file_name("src");
            std::fs::create_dir_all(&source).unwrap();
            std::fs::write(&file, text).unwrap();
            if text.contains("[package]") {
                let name = if text.contains("[lib]") { "lib.rs" } else { "main.rs" };
                std::fs::write(source.join(name), "").unwrap();
            }
        }
        let workspace = Workspace::find(Some(&root.path().join("Cargo.toml"))).unwrap();
        let front_end =
            FrontEnd::recognise(&workspace, workspace.package(Some("app"), None).unwrap());
        front_end.map(|front_end| (front_end.framework, front_end.recipe))
    }

    fn manifest(name: &str, tables: &str) -> String {
        format!("[package]\nname = '{name}'\nedition = '2024'\n{tables}")
    }

    /// Recognises a single package that has these tables in its manifest, and these empty files.
    fn recognise(tables: &str, files: &[&str]) -> Option<(Framework, Option<Recipe>)> {
        let manifest = manifest("app", &format!("[workspace]\n{tables}"));
        let mut files: Vec<_> = files.iter().map(|name| (*name, "")).collect();
        files.push(("Cargo.toml", &manifest));
        recognise_among(&files)
    }

    /// Recognises `crates/app` in a workspace with these `[[workspace.metadata.leptos]]` projects.
    /// The workspace also has a package `client` that depends on `app`, and a package `other`.
    fn recognise_in_workspace(projects: &str) -> Option<(Framework, Option<Recipe>)> {
        let root = format!(
            "[workspace]\nresolver = '3'\nmembers = ['crates/*']\nmetadata.leptos = {projects}"
        );
        recognise_among(&[
            ("Cargo.toml", &root),
            ("crates/app/Cargo.toml", &manifest("app", "[lib]")),
            (
                "crates/client/Cargo.toml",
                &manifest("client", "[dependencies]\napp.path = '../app'"),
            ),
            ("crates/other/Cargo.toml", &manifest("other", "")),
        ])
    }

    fn cargo_leptos(project: Option<&str>, depth: usize) -> Option<(Framework, Option<Recipe>)> {
        Some((Leptos, Some(Recipe::CargoLeptos { project: project.map(str::to_owned), depth })))
    }

    #[test]
    fn an_index_page_or_trunk_settings_mean_trunk() {
        for (tables, file, framework) in [
            ("[dependencies]\nleptos = '0.8'", "index.html", Leptos),
            ("[dependencies]\nyew = '0.23'", "index.html", Yew),
            ("[dependencies]\nui = { package = 'yew', version = '0.23' }", "Trunk.toml", Yew),
            ("[target.wasm32-unknown-unknown.dependencies]\nyew = '0.23'", ".trunk.yaml", Yew),
            ("[dependencies]\nyew = '0.23'\n[package.metadata.trunk]", "README.md", Yew),
            (
                "[dependencies]\ndioxus = { version = '0.7', features = ['web'] }",
                "Trunk.toml",
                Dioxus,
            ),
        ] {
            let found = recognise(tables, &[file]);
            assert_eq!(found, Some((framework, Some(Recipe::Trunk))), "{tables}");
        }
    }

    #[test]
    fn a_dioxus_program_with_the_web_renderer_means_dx() {
        for tables in [
            "[dependencies]\ndioxus = { version = '0.7', features = ['web'] }",
            "[dependencies]\ndioxus = '0.7'\n[features]\nweb = ['dioxus/web']",
        ] {
            let found = recognise(tables, &["index.html"]);
            assert_eq!(found, Some((Dioxus, Some(Recipe::Dx))), "{tables}");
        }
    }

    #[test]
    fn leptos_metadata_means_cargo_leptos_even_beside_an_index_page() {
        let tables = "[dependencies]\nleptos = '0.8'\n[package.metadata.leptos]";
        assert_eq!(recognise(tables, &["index.html"]), cargo_leptos(None, 0));
    }

    #[test]
    fn each_package_of_a_leptos_project_in_a_workspace_is_recognised() {
        for projects in [
            "[{ name = 'shop', bin-package = 'app', lib-package = 'other' }]",
            "[{ name = 'shop', bin-package = 'other', lib-package = 'app' }]",
            "[{ name = 'shop', bin-package = 'other', lib-package = 'client' }]",
        ] {
            assert_eq!(recognise_in_workspace(projects), cargo_leptos(None, 2), "{projects}");
        }
    }

    #[test]
    fn one_of_several_leptos_projects_is_named_unless_its_name_needs_quoting() {
        for (name, project) in [("'shop'", Some("shop")), ("'a \"b\"'", None), ("7", None)] {
            let projects =
                format!("[{{ name = 'blog' }}, {{ name = {name}, bin-package = 'app' }}]");
            assert_eq!(recognise_in_workspace(&projects), cargo_leptos(project, 2), "{name}");
        }
    }

    #[test]
    fn an_unrelated_or_malformed_leptos_project_is_ignored() {
        for projects in ["[{ name = 'blog', lib-package = 'other' }]", "[1]", "'text'"] {
            assert_eq!(recognise_in_workspace(projects), None, "{projects}");
        }
    }

    #[test]
    fn a_library_or_a_desktop_app_gets_no_recipe() {
        for (tables, framework) in [
            ("[lib]\n[dependencies]\nleptos = '0.8'", Leptos),
            ("[lib]\n[dependencies]\ndioxus = { version = '0.7', features = ['web'] }", Dioxus),
            ("[dependencies]\ndioxus = { version = '0.7', features = ['desktop'] }", Dioxus),
        ] {
            assert_eq!(recognise(tables, &[]), Some((framework, None)), "{tables}");
        }
    }

    #[test]
    fn a_package_that_does_not_build_with_a_framework_is_no_front_end() {
        let tables = "[dependencies]\naxum = '0.8'\n[dev-dependencies]\nyew = '0.23'";
        assert_eq!(recognise(tables, &["index.html"]), None);
    }
}
