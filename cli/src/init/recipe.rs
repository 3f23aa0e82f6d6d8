//! The `[web_server]` table for each tool that builds a Rust front end. `docs/rust-front-ends.md`
//! shows the same tables, and gives the reasons for their options.

/// How to build and serve a front end.
#[derive(Debug, PartialEq)]
pub enum Recipe {
    CargoLeptos {
        /// The name to pass to `--project`. cargo-leptos needs one only if it has several projects.
        project: Option<String>,
        /// How many folders the package is below the workspace's root.
        depth: usize,
    },
    Dx,
    Trunk,
}

impl Recipe {
    /// Returns the name by which users know the tool.
    pub fn tool(&self) -> &'static str {
        match self {
            Self::CargoLeptos { .. } => "cargo-leptos",
            Self::Dx => "dx",
            Self::Trunk => "Trunk",
        }
    }

    pub fn crate_to_install(&self) -> &'static str {
        match self {
            Self::CargoLeptos { .. } => "cargo-leptos",
            Self::Dx => "dioxus-cli",
            Self::Trunk => "trunk",
        }
    }

    /// Returns the table, for a settings file in the package's folder.
    pub fn web_server(&self) -> String {
        let keys = match self {
            Self::CargoLeptos { project, depth } => cargo_leptos_keys(project.as_deref(), *depth),
            Self::Dx => DX_KEYS.to_owned(),
            Self::Trunk => TRUNK_KEYS.to_owned(),
        };
        format!("[web_server]\n{keys}# The first build can take minutes.\ntimeout = \"20m\"\n")
    }
}

const DX_KEYS: &str = r#"# dx answers requests while it is still building, so build first.
build = "dx build --platform web"
command = "dx run --platform web --addr 127.0.0.1 --port {port}"
"#;

const TRUNK_KEYS: &str = "\
# `trunk serve` serves the previous build if the new one fails, so build first.
build = \"trunk build\"
# By default, Trunk rebuilds the app and reloads the page whenever a test writes a file.
command = \"trunk serve --port {port} --public-url / --open=false --no-autoreload \
    --watch Cargo.toml\"
";

fn cargo_leptos_keys(project: Option<&str>, depth: usize) -> String {
    let option = project.map(|name| format!(" --project {name}")).unwrap_or_default();
    let mut keys = format!("command = \"cargo leptos serve{option}\"\n");
    keys += "env = { LEPTOS_SITE_ADDR = \"127.0.0.1:{port}\" }\n";
    // cargo-leptos finds a project's `.env` file only when it runs in the workspace's root.
    if depth > 0 {
        keys += &format!("cwd = \"{}\"\n", vec![".."; depth].join("/"));
    }
    keys
}

#[cfg(test)]
mod tests {
    use mendwright::__private::CommandSettings;

    use super::Recipe;

    const ONE_LEPTOS_PACKAGE: Recipe = Recipe::CargoLeptos { project: None, depth: 0 };

    #[test]
    fn a_leptos_project_in_a_workspace_is_named_and_run_from_the_root() {
        let table = Recipe::CargoLeptos { project: Some("shop".to_owned()), depth: 2 }.web_server();
        assert!(table.contains("command = \"cargo leptos serve --project shop\"\n"), "{table}");
        assert!(table.contains("cwd = \"../..\"\n"), "{table}");
    }

    #[test]
    fn the_library_accepts_every_recipe() {
        let in_workspace = Recipe::CargoLeptos { project: Some("shop".to_owned()), depth: 1 };
        for recipe in [ONE_LEPTOS_PACKAGE, in_workspace, Recipe::Dx, Recipe::Trunk] {
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join("mendwright.toml");
            std::fs::write(&file, recipe.web_server()).unwrap();
            let files = CommandSettings::of(folder.path()).map(|settings| settings.files);
            assert_eq!(files, Ok(vec![file]), "{recipe:?}");
        }
    }

    #[test]
    fn the_guide_shows_every_recipe_as_it_is_written() {
        let guide = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/rust-front-ends.md");
        let guide = std::fs::read_to_string(guide).unwrap().replace('\r', "");
        for recipe in [ONE_LEPTOS_PACKAGE, Recipe::Dx, Recipe::Trunk] {
            assert!(guide.contains(&recipe.web_server()), "missing:\n{}", recipe.web_server());
        }
    }
}
