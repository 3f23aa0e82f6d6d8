//! Looks for a test's definition in a crate's source by following the test's path through the
//! modules. `cfg` attributes are ignored, so `prune` can tell a deleted test from one that is only
//! left out of the current build.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::SourceFile;

/// What the source shows about a test. The variants are ordered from the weakest sign that the test
/// exists to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definition {
    Missing,
    /// A macro may generate the last `names` segments of the test's path, as rstest does for cases.
    Generated {
        names: usize,
    },
    /// The test's function is in the source, or the source cannot show that it is not.
    Possible,
}

/// Looks for a test in the crate whose root module is the file `root`. `path` is the test's path
/// without the crate's name.
pub fn definition_of(root: &Path, path: &[String]) -> Definition {
    in_file(root, folder_of(root), path)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Looks for `path` in a module's file. `children` is the folder that holds the module's
/// submodules.
fn in_file(file: &Path, children: &Path, path: &[String]) -> Definition {
    let source = std::fs::read_to_string(file).map(SourceFile::new);
    match source.as_ref().ok().and_then(SourceFile::tokens) {
        Some(tokens) => {
            ModuleFolders { path_base: folder_of(file), children }.find(tokens.clone(), path)
        }
        None => Definition::Possible,
    }
}

/// The folders in which the files of a module's submodules are.
struct ModuleFolders<'a> {
    /// The folder that a `#[path]` attribute is relative to.
    path_base: &'a Path,
    /// The folder of the submodules that have no `#[path]` attribute.
    children: &'a Path,
}

impl ModuleFolders<'_> {
    /// Looks for `path` in the module whose body is `tokens`.
    fn find(&self, tokens: TokenStream, path: &[String]) -> Definition {
        let tokens = Vec::from_iter(tokens);
        let ends_item = |token: &TokenTree| match token {
            TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
            TokenTree::Punct(sign) => sign.as_char() == ';',
            _ => false,
        };
        let found = tokens.split_inclusive(ends_item).map(|item| self.find_in_item(item, path));
        found.max().unwrap_or(Definition::Missing)
    }

    fn find_in_item(&self, item: &[TokenTree], path: &[String]) -> Definition {
        let Some((name, rest)) = path.split_first() else { return Definition::Missing };
        let declares = |keyword: &str| {
            item.windows(2).any(|pair| {
                matches!(pair, [TokenTree::Ident(first), TokenTree::Ident(second)]
                    if first == keyword && second.to_string().trim_start_matches("r#") == name)
            })
        };
        // With a `cfg` in the item, a macro may generate other names in another build, so the test
        // cannot be ruled out.
        let generated = |names| match has_cfg(item) {
            true => Definition::Possible,
            false => Definition::Generated { names },
        };
        if declares("mod") {
            self.find_in_submodule(item, name, rest)
        } else if declares("fn") {
            if rest.is_empty() { Definition::Possible } else { generated(rest.len()) }
        } else if is_macro_call(item) {
            generated(path.len())
        } else {
            Definition::Missing
        }
    }

    /// Looks for `rest` in the submodule that `item` declares, whether inline or in a file. Every
    /// place that the module may be in is searched, since a `#[path]` may depend on a `cfg`.
    fn find_in_submodule(&self, item: &[TokenTree], name: &str, rest: &[String]) -> Definition {
        let named_paths = path_attributes(item).into_iter().map(|path| self.path_base.join(path));
        let usual = self.children.join(name);
        if let Some(TokenTree::Group(body)) = item.last() {
            let find = |folder: PathBuf| {
                ModuleFolders { path_base: &folder, children: &folder }.find(body.stream(), rest)
            };
            return named_paths.map(find).fold(find(usual), Definition::max);
        }
        let named = named_paths.map(|file| in_file(&file, folder_of(&file), rest));
        let usual_files = [usual.with_extension("rs"), usual.join("mod.rs")];
        let usual_files = usual_files.iter().filter(|file| file.exists());
        let found = named.chain(usual_files.map(|file| in_file(file, &usual, rest)));
        found.max().unwrap_or(Definition::Possible)
    }
}

/// Returns whether the item has the form `name!(…);` or `name! {…}`.
fn is_macro_call(item: &[TokenTree]) -> bool {
    let has_value =
        item.iter().any(|token| matches!(token, TokenTree::Punct(sign) if sign.as_char() == '='));
    !has_value
        && item.windows(3).any(|tokens| {
            matches!(tokens, [TokenTree::Ident(_), TokenTree::Punct(sign), TokenTree::Group(_)]
                if sign.as_char() == '!')
        })
}

/// Returns whether a word such as `cfg` or `cfg_attr` is among the tokens, at any depth.
fn has_cfg(tokens: &[TokenTree]) -> bool {
    tokens.iter().any(|token| match token {
        TokenTree::Ident(word) => word.to_string().starts_with("cfg"),
        TokenTree::Group(group) => has_cfg(&Vec::from_iter(group.stream())),
        _ => false,
    })
}

/// Returns the value of each `path = "…"` in an item's attributes, including those in `cfg_attr`.
fn path_attributes(tokens: &[TokenTree]) -> Vec<String> {
    let value_at = |at: usize| match &tokens[at..] {
        [TokenTree::Group(group), ..] if group.delimiter() != Delimiter::Brace => {
            path_attributes(&Vec::from_iter(group.stream()))
        }
        [TokenTree::Ident(key), TokenTree::Punct(_), TokenTree::Literal(value), ..]
            if key == "path" =>
        {
            Vec::from_iter(
                syn::parse_str::<syn::LitStr>(&value.to_string()).map(|literal| literal.value()),
            )
        }
        _ => Vec::new(),
    };
    (0..tokens.len()).flat_map(value_at).collect()
}
