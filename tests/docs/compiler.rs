//! Type-checks the manual's examples with `rustc`, against the libraries that Cargo has built for
//! this test. Nothing is built a second time, and no code is generated.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

use crate::markdown::Module;

/// The crates that an example may name.
const EXAMPLE_CRATES: &[&str] = &["mendwright", "axum", "tokio"];

/// The `--extern` and `-L` arguments with which `rustc` finds those crates and their dependencies.
static LIBRARY_ARGUMENTS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let mut arguments = BTreeSet::new();
    for line in list_built_files().lines() {
        let message: Value = serde_json::from_str(line).unwrap();
        let name = message["target"]["name"].as_str().unwrap_or_default();
        for file in message["filenames"].as_array().into_iter().flatten() {
            let file = PathBuf::from(file.as_str().unwrap());
            arguments.insert(format!("-Ldependency={}", file.parent().unwrap().display()));
            if EXAMPLE_CRATES.contains(&name) && file.extension() == Some("rlib".as_ref()) {
                arguments.insert(format!("--extern={name}={}", file.display()));
            }
        }
    }
    arguments
});

/// Returns Cargo's JSON messages for a build of this test, which name the file of each library. The
/// target folder may hold several builds of a library, and only Cargo knows which is the current
/// one.
fn list_built_files() -> String {
    let mut cargo = Command::new(env!("CARGO"));
    // With `--workspace`, the features are those of `scripts/test`, so all is up to date.
    cargo.args(["test", "--workspace", "--test", "docs", "--no-run", "--message-format=json"]);
    // Cargo sets these variables for a test. Build scripts that watch them would run again.
    for (name, _) in std::env::vars() {
        if name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MANIFEST") {
            cargo.env_remove(name);
        }
    }
    let output = cargo.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "Cargo could not build the libraries");
    String::from_utf8(output.stdout).unwrap()
}

/// Type-checks the modules as one crate. Returns the compiler's messages if that fails.
pub fn type_check(modules: &[Module]) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    let mut crate_root = "mod stand_ins;\n".to_owned();
    for (index, module) in modules.iter().enumerate() {
        // The module's file has the page's own path, so that the compiler's messages name the page.
        write(&module.path, &module.source);
        crate_root += &format!("#[path = {:?}] mod page_{index};\n", module.path);
    }
    write("stand_ins.rs", include_str!("stand_ins.rs"));
    write("examples.rs", &crate_root);

    let output = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .current_dir(folder.path())
        // Our macros and insta's read this variable when they are expanded.
        .env("CARGO_MANIFEST_DIR", folder.path())
        // Without `--test`, the compiler would drop each test function before checking its body.
        .args(["examples.rs", "--edition=2024", "--test", "--emit=metadata"])
        .args(["--allow=unused", "--allow=unnameable_test_items"])
        .args(["--deny=unused_must_use", "--deny=deprecated"])
        .args(&*LIBRARY_ARGUMENTS)
        .output()
        .unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}
