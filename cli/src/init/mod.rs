//! The `init` command: adds the `mendwright` dependency, a settings file and a first test to a
//! package. It keeps whichever of these the package already has. For a Leptos, Dioxus or Yew
//! app, the settings start the app and the first test opens it.

mod front_end;
mod mcp_client;
mod recipe;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use mendwright::__private::CommandSettings;

use crate::error::{Error, Result};
use crate::outcome::Outcome;
use crate::terminal::{GOOD, display_path};
use crate::workspace::{self, Package, Workspace};
use front_end::FrontEnd;
use recipe::Recipe;

/// The `cfg` condition that keeps the library and the tests out of a front end's WebAssembly
/// builds, for which the library does not compile.
const HOST_ONLY: &str = r#"cfg(not(target_arch = "wasm32"))"#;

#[derive(clap::Args)]
pub struct InitOptions {
    /// The package to set up [default: the one in this folder]
    #[arg(long, short, value_name = "NAME")]
    package: Option<String>,
    /// Take the library from this folder [default: from where this command came]
    #[arg(long, value_name = "FOLDER")]
    path: Option<PathBuf>,
    /// Take the library from this git repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Also add `cargo mendwright mcp` to this client's servers for the project
    #[arg(long, value_name = "CLIENT")]
    mcp: Option<mcp_client::McpClient>,
}

pub fn run(options: &InitOptions, manifest: Option<&Path>) -> Result<Outcome> {
    let workspace = Workspace::find(manifest)?;
    let package = workspace.package(options.package.as_deref(), manifest)?;
    let mut out = anstream::stdout();
    let front_end = FrontEnd::recognise(&workspace, package);
    if let Some(front_end) = &front_end {
        writeln!(out, "{GOOD}Found{GOOD:#} {front_end}")?;
    }
    if !package.depends_on_mendwright {
        let mut add = workspace::cargo(&["add", "--dev", "--quiet"], Some(&package.manifest));
        if front_end.is_some() {
            add.args(["--target", HOST_ONLY]);
        }
        workspace::output_of(add.args(library_source(options)))?;
        writeln!(out, "{GOOD}Added{GOOD:#} mendwright to {}", display_path(&package.manifest))?;
    }
    let recipe = front_end.as_ref().and_then(|front_end| front_end.recipe.as_ref());
    add_settings(package, recipe)?;
    add_first_test(package, front_end.as_ref())?;
    if let Some(client) = options.mcp {
        mcp_client::add_entry(client, &workspace.root, &package.name)?;
    }
    if let Some(recipe) = recipe {
        writeln!(out, "\nTo build the app, install these if you do not have them:")?;
        writeln!(out, "  rustup target add wasm32-unknown-unknown")?;
        writeln!(out, "  cargo install --locked {}", recipe.crate_to_install())?;
    }
    let package_option =
        if workspace.packages.len() > 1 { format!(" -p {}", package.name) } else { String::new() };
    writeln!(
        out,
        "\nNow run `cargo mendwright test{package_option} --test e2e`. Add --headful to watch."
    )?;
    Ok(Outcome::Done)
}

/// Writes `mendwright.toml`, unless a settings file already applies to the package. In that case it
/// prints the recipe for the user to add, unless the settings already name a server.
fn add_settings(package: &Package, recipe: Option<&Recipe>) -> Result<()> {
    let files = CommandSettings::of(package.folder()).map_err(Error::Settings)?.files;
    let own_file = package.folder().join("mendwright.toml");
    let Some(nearest) = files.last() else {
        let app = recipe.map_or(include_str!("any_app.toml").to_owned(), Recipe::web_server);
        return create(&own_file, &format!("{}\n{app}", include_str!("settings.toml")));
    };
    let mut out = anstream::stdout();
    writeln!(out, "Kept {}", display_path(nearest))?;
    let has_server = |file| std::fs::read_to_string(file).is_ok_and(|text| names_server(&text));
    if let Some(recipe) = recipe.filter(|_| !files.iter().any(has_server)) {
        let (file, table) = (display_path(&own_file), recipe.web_server());
        writeln!(out, "\nTo let the tests start the app, put this in {file}:\n\n{table}")?;
    }
    Ok(())
}

/// Returns whether the text of a settings file has a `web_server` table or key.
fn names_server(settings: &str) -> bool {
    let mut lines = settings.lines();
    lines.any(|line| line.trim_start_matches(['[', ' ', '\t']).starts_with("web_server"))
}

/// Writes `tests/e2e.rs`, unless the package has a test of that name.
fn add_first_test(package: &Package, front_end: Option<&FrontEnd>) -> Result<()> {
    let tests = package.folder().join("tests");
    let files = ["e2e.rs", "e2e/main.rs"].map(|name| tests.join(name));
    if let Some(file) = files.iter().find(|file| file.exists()) {
        return Ok(writeln!(anstream::stdout(), "Kept {}", display_path(file))?);
    }
    let mut text = String::new();
    if front_end.is_some() {
        text = format!("// Mendwright does not build for WebAssembly.\n#![{HOST_ONLY}]\n");
    }
    text += match front_end {
        Some(FrontEnd { recipe: Some(_), .. }) => include_str!("first_front_end_test.rs"),
        _ => include_str!("first_test.rs"),
    };
    create(&files[0], &text)
}

/// Writes a new file and says so. Fails if the file exists.
fn create(path: &Path, text: &str) -> Result<()> {
    let write = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::File::create_new(path)?.write_all(text.as_bytes())
    };
    write().map_err(Error::at(path))?;
    Ok(writeln!(anstream::stdout(), "{GOOD}Created{GOOD:#} {}", display_path(path))?)
}

/// Returns the arguments that tell `cargo add` where to get the library. The library should be of
/// the same release as this command, so unless the user names a source, the choice is: the git
/// commit that the command was installed from, the checkout that it was built in, or its version in
/// the registry.
fn library_source(options: &InitOptions) -> Vec<OsString> {
    let from = |option: &str, value: OsString| vec!["mendwright".into(), option.into(), value];
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent();
    let checkout = checkout.filter(|folder| folder.join("macros/Cargo.toml").is_file());
    let installed_from = install_list().and_then(|install_list| repository_in(&install_list));
    match (&options.path, &options.git, installed_from, checkout) {
        (Some(path), ..) => from("--path", path.into()),
        (_, Some(url), ..) => from("--git", url.into()),
        (_, _, Some((url, commit)), _) => {
            [from("--git", url.into()), vec!["--rev".into(), commit.into()]].concat()
        }
        (.., Some(checkout)) => from("--path", checkout.into()),
        _ => vec![concat!("mendwright@", env!("CARGO_PKG_VERSION")).into()],
    }
}

/// Reads `.crates.toml`, the list of installed crates that `cargo install` keeps beside its `bin`
/// folder.
fn install_list() -> Option<String> {
    let program = std::env::current_exe().ok()?;
    std::fs::read_to_string(program.parent()?.parent()?.join(".crates.toml")).ok()
}

/// Finds the URL and the commit that this command was installed from, in the text of
/// `.crates.toml`. Returns `None` if the command was not installed from git.
fn repository_in(install_list: &str) -> Option<(String, String)> {
    let line = install_list.lines().find(|line| line.starts_with("\"cargo-mendwright "))?;
    let (url, commit) = line.split_once("(git+")?.1.rsplit_once(")\"")?.0.rsplit_once('#')?;
    Some((url.split('?').next()?.to_owned(), commit.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::{names_server, repository_in};

    #[test]
    fn a_server_in_a_comment_does_not_count() {
        for settings in ["[web_server]", "a = 1\r\n  [[ web_server ]]", "web_server.command = 'x'"]
        {
            assert!(names_server(settings), "{settings}");
        }
        assert!(!names_server(include_str!("any_app.toml")));
    }

    #[test]
    fn the_repository_and_commit_of_a_git_install_are_found() {
        let other = "[v1]\n\"other 1.0.0 (git+file:///other#111)\" = [\"other\"]\n";
        let ours = |source| format!("{other}\"cargo-mendwright 0.1.0 ({source})\" = [\"x\"]\n");
        let found = repository_in(&ours("git+https://example.test/m?branch=main#abc"));
        assert_eq!(found, Some(("https://example.test/m".to_owned(), "abc".to_owned())));
        assert_eq!(repository_in(&ours("path+file:///m/cli")), None);
    }
}
