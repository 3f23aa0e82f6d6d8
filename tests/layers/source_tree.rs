//! Reads the Rust files of a crate, and works out which file uses an item of which other file.
//!
//! A name that is imported through a `pub use` counts for the file that defines it, so an index
//! such as `mod.rs` hides no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

/// A module's path within its crate, such as `["driver", "page"]`.
pub type ModulePath = Vec<String>;

pub struct SourceTree {
    files: BTreeMap<ModulePath, SourceFile>,
}

struct SourceFile {
    /// The path that each imported name stands for, as it is written.
    imports: BTreeMap<String, ModulePath>,
    /// Every path that the file's code uses, as it is written.
    used_paths: Vec<ModulePath>,
    /// The types for which the file has an `impl` block that is not for a trait.
    types_with_methods: Vec<String>,
}

/// All files in `folder` and in the folders within it.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(folder) {
        Ok(entries) => entries.flat_map(|entry| files_in(&entry.unwrap().path())).collect(),
        Err(_) => vec![folder.to_owned()],
    }
}

impl SourceTree {
    /// Reads the modules in `source_folder`, but for unit tests.
    pub fn read(source_folder: &Path) -> Self {
        let patterns = Patterns::new();
        let mut files = BTreeMap::new();
        for file in files_in(source_folder) {
            let relative = file.strip_prefix(source_folder).unwrap().with_extension("");
            let names = relative.iter().map(|name| name.to_str().unwrap().to_owned());
            let module: ModulePath =
                names.filter(|name| !["mod", "lib", "main"].contains(&name.as_str())).collect();
            let is_test = module.iter().any(|name| name.ends_with("tests"));
            if file.extension().is_some_and(|extension| extension == "rs") && !is_test {
                let text = std::fs::read_to_string(&file).unwrap();
                files.insert(module, patterns.parse(&text));
            }
        }
        Self { files }
    }

    /// For each module, the other modules whose items it uses.
    pub fn dependencies(&self) -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
        let dependencies_of = |module: &ModulePath, file: &SourceFile| {
            let items = file.used_paths.iter().filter_map(|path| self.resolve(module, path));
            // A path that ends at a module uses nothing yet. The paths that go on from it do.
            let items = items.filter(|(_, item)| item.is_some());
            items.map(|(home, _)| home).filter(|home| home != module).collect()
        };
        self.files.iter().map(|(it, file)| (it.clone(), dependencies_of(it, file))).collect()
    }

    /// For each type, the modules that hold methods of it.
    pub fn modules_with_methods(&self) -> BTreeMap<String, BTreeSet<ModulePath>> {
        let mut found = BTreeMap::<String, BTreeSet<ModulePath>>::new();
        for (module, file) in &self.files {
            for name in &file.types_with_methods {
                let resolved = self.resolve(module, std::slice::from_ref(name));
                let home = resolved.map_or(module.clone(), |(home, _)| home);
                let full_name = format!("{}::{name}", home.join("::"));
                found.entry(full_name).or_default().insert(module.clone());
            }
        }
        found
    }

    /// Follows `path`, as written in `module`, to the module that defines it, and gives the item's
    /// name there. Gives `None` for a path into another crate.
    fn resolve(&self, module: &[String], path: &[String]) -> Option<(ModulePath, Option<String>)> {
        let mut current = module.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&current[..], std::slice::from_ref(name)].concat();
            let imported = self.files.get(&current)?.imports.get(name);
            let rest = &path[index + 1..];
            match (name.as_str(), imported) {
                ("crate", _) => current.clear(),
                ("super", _) => _ = current.pop(),
                ("self", _) => {}
                // A module and a function that it exports may have the same name.
                _ if self.files.contains_key(&child)
                    && (imported.is_none() || !rest.is_empty()) =>
                {
                    current = child;
                }
                (_, Some(imported)) if imported[0] != *name || self.files.contains_key(&child) => {
                    return self.resolve(&current, &[imported, rest].concat());
                }
                _ if index == 0 => return None,
                _ => return Some((current, Some(name.clone()))),
            }
        }
        Some((current, None))
    }
}

struct Patterns {
    comment: Regex,
    import: Regex,
    path: Regex,
    word: Regex,
    impl_block: Regex,
}

impl Patterns {
    fn new() -> Self {
        let pattern = |text| Regex::new(text).unwrap();
        Self {
            comment: pattern(r"(?m)^\s*//.*$"),
            // An indented `pub use` is in an inline module, such as `prelude`, and is left out.
            import: pattern(r"(?m)^(?:(pub(?:\([\w: ]+\))? )| *)use ([^;]+);"),
            // A path from `$crate` is what a macro writes into a user's crate. It resolves to nothing.
            path: pattern(r"\$?[A-Za-z_0-9]+(?:::[A-Za-z_0-9]+)+"),
            word: pattern(r"[A-Za-z_0-9]+"),
            impl_block: pattern(
                r"(?m)^\s*impl(?:<[^{]*?>)? ([A-Z]\w*)(?:<[^{\n]*>)?(?: \{|\nwhere)",
            ),
        }
    }

    fn parse(&self, text: &str) -> SourceFile {
        let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = self.comment.replace_all(before_tests, "");
        let body = self.import.replace_all(&code, "");
        let words: BTreeSet<&str> = self.word.find_iter(&body).map(|it| it.as_str()).collect();
        let mut imports = BTreeMap::new();
        let mut used_paths: Vec<ModulePath> =
            self.path.find_iter(&body).map(|path| segments(path.as_str())).collect();
        for import in self.import.captures_iter(&code) {
            let is_export = import.get(1).is_some();
            for leaf in without_braces(&import[2]) {
                let (path, alias) = leaf.split_once(" as ").unwrap_or((&leaf, ""));
                let path = segments(path.trim_end_matches("::self"));
                let name = if alias.is_empty() { path.last().unwrap() } else { alias };
                let is_only_exported =
                    is_export && (!words.contains(name) || body.contains(&format!("mod {name};")));
                if !is_only_exported {
                    used_paths.push(path.clone());
                }
                imports.insert(name.to_owned(), path);
            }
        }
        let impl_blocks = self.impl_block.captures_iter(&body);
        let types_with_methods = impl_blocks.map(|found| found[1].to_owned()).collect();
        SourceFile { imports, used_paths, types_with_methods }
    }
}

fn segments(path: &str) -> ModulePath {
    path.split("::").map(str::to_owned).collect()
}

/// Turns `a::{b, c::{d, e}}` into `a::b`, `a::c::d` and `a::c::e`.
fn without_braces(tree: &str) -> Vec<String> {
    let mut leaves = Vec::new();
    let mut prefixes: Vec<&str> = Vec::new();
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let text = piece.trim_end_matches(['{', '}', ',']).trim();
        if piece.ends_with('{') {
            prefixes.push(text);
        } else if !text.is_empty() {
            leaves.push(prefixes.concat() + text);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    leaves
}
