//! The `record` and `pick` commands. Each opens the package's app in a window, with the inspector's
//! controls beside it. Nothing is compiled.

use std::io::Write;
use std::path::{Path, PathBuf};

use mendwright::__private::InspectedApp;
use proc_macro2::TokenStream;

use crate::error::{Error, Result};
use crate::outcome::Outcome;
use crate::terminal::{BOLD, display_path, safe_line};
use crate::workspace::{Workspace, settings_folder};

#[derive(clap::Args)]
pub struct PickOptions {
    /// The page to open: a whole URL, or a path on the `[web_server]` or the `base_url`
    #[arg(default_value = "/")]
    url: String,
    /// The package whose settings to use [default: the one in this folder]
    #[arg(long, short, value_name = "NAME")]
    package: Option<String>,
}

#[derive(clap::Args)]
pub struct RecordOptions {
    #[command(flatten)]
    app: PickOptions,
    /// The Rust file to add the test to [default: tests/recorded.rs in the package]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The name of the test's function. It gets a number if the file has that name already
    #[arg(long, default_value = "recorded", value_parser = function_name)]
    name: String,
}

pub fn function_name(name: &str) -> std::result::Result<String, &'static str> {
    let is_function_name = syn::parse_str::<syn::Ident>(name).is_ok_and(|it| it == name);
    is_function_name.then(|| name.to_owned()).ok_or("it must be a name such as `signs_in`")
}

/// Returns the folder of the package. Outside any package, that is the current folder.
fn package_folder(options: &PickOptions, manifest: Option<&Path>) -> Result<PathBuf> {
    let of_package = Workspace::find(manifest).and_then(|workspace| {
        Ok(workspace.package(options.package.as_deref(), manifest)?.folder().to_owned())
    });
    if options.package.is_some() {
        of_package
    } else {
        of_package.or_else(|_| settings_folder(manifest))
    }
}

/// Fails unless the file is missing or holds Rust, so that no other file is added to by mistake.
pub fn require_rust_file(path: &Path) -> Result<()> {
    let is_rust = path.extension().is_some_and(|extension| extension == "rs")
        && (!path.exists() || {
            let text = std::fs::read_to_string(path).map_err(Error::at(path))?;
            text.parse::<TokenStream>().is_ok()
        });
    if is_rust { Ok(()) } else { Err(Error::NotRust(path.to_owned())) }
}

pub fn record(options: &RecordOptions, manifest: Option<&Path>) -> Result<Outcome> {
    let package_dir = &package_folder(&options.app, manifest)?;
    let file =
        options.output.clone().unwrap_or_else(|| package_dir.join("tests").join("recorded.rs"));
    let file = std::path::absolute(&file).map_err(Error::at(&file))?;
    require_rust_file(&file)?;
    let on_ready = || {
        anstream::println!(
            "Recording. Each step is saved at once in {}. To stop, close the window or press Ctrl-C.",
            display_path(&file)
        )
    };
    let app = InspectedApp { package_dir, url: &options.app.url, on_ready: &on_ready };
    let test = app.record(file.clone(), &options.name).map_err(Error::Inspector)?;
    let mut out = anstream::stdout();
    writeln!(out, "{BOLD}Recorded {} in {}.{BOLD:#}", test.name, display_path(&file))?;
    let variables = String::from_iter(test.variables.iter().map(|name| format!("{name}=… ")));
    writeln!(out, "Run it with: {variables}cargo test {}", test.name)?;
    Ok(Outcome::Done)
}

pub fn pick(options: &PickOptions, manifest: Option<&Path>) -> Result<Outcome> {
    let on_ready = || {
        anstream::eprintln!(
            "Click an element to print its locator. To stop, close the window or press Ctrl-C."
        )
    };
    let app = InspectedApp {
        package_dir: &package_folder(options, manifest)?,
        url: &options.url,
        on_ready: &on_ready,
    };
    let print = |locator: &str| drop(writeln!(anstream::stdout(), "{}", safe_line(locator)));
    app.pick(print).map_err(Error::Inspector)?;
    Ok(Outcome::Done)
}
