//! Imports point down the table in `docs/architecture.md`, never up or sideways.

use std::path::{Path, PathBuf};

use regex::Regex;

const FLOORS: &[&[&str]] = &[
    &["config", "error", "naming", "panic", "secret", "sync", "terminal", "web"],
    &["cdp", "dom", "image", "janitor", "record"],
    &["ai", "browser", "driver", "heal", "memory", "server"],
    &["ladder"],
    &["api"],
    &["runner"],
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => {
            Vec::from_iter(path.extension().filter(|kind| *kind == "rs").map(|_| path.to_owned()))
        }
    }
}

#[test]
fn imports_point_down() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let floor_of = |module: &str| FLOORS.iter().position(|floor| floor.contains(&module));
    let import = Regex::new(r"crate::(?:\{([^}]*)\}|(\w+))").unwrap();
    for file in sources(&root).into_iter().filter(|file| !file.ends_with("lib.rs")) {
        let top = file.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        let module = top.trim_end_matches(".rs");
        let floor = floor_of(module).unwrap_or_else(|| panic!("{module} has no floor"));
        let text = std::fs::read_to_string(&file).unwrap();
        for found in import.captures_iter(&text) {
            for used in found.extract::<1>().1[0].split(',').map(str::trim) {
                let is_allowed = used == module || floor_of(used).is_none_or(|other| other < floor);
                assert!(is_allowed, "{} imports {used}", file.display());
            }
        }
    }
}
