//! Reads the user's source code to learn what the insta crate does not report about a snapshot,
//! such as whether the user has named it. The answers decide whether a failed test can be retried
//! without comparing a snapshot with the wrong file.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use insta::Snapshot;
use regex::Regex;

use crate::naming::source_path;

/// The source code that asserts a snapshot. Both texts are empty if the file cannot be read.
pub(super) struct SnapshotCallSite {
    /// The text of the whole file.
    file_text: String,
    /// The text from the line of the outermost macro call to the end of the file.
    text_from_call: String,
}

impl SnapshotCallSite {
    pub fn of(snapshot: &Snapshot, package_dir: &Path) -> Self {
        let metadata = snapshot.metadata();
        let path = metadata.source().and_then(|file| source_path(package_dir, file));
        let file_text = path.and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
        let lines_before = metadata.assertion_line().unwrap_or(1).saturating_sub(1);
        let text_from_call = file_text.split_inclusive('\n').skip(lines_before as usize).collect();
        Self { file_text, text_from_call }
    }

    /// Whether the line that asserts the snapshot calls one of insta's macros, and not a macro of
    /// the user's that wraps one.
    pub fn calls_insta_macro_directly(&self) -> bool {
        static CALL: LazyLock<Regex> = LazyLock::new(|| {
            let formats = "debug|compact_debug|json|compact_json|yaml|csv|ron|toml|binary";
            Regex::new(&format!(r"(^|[^:\w]|\binsta::)assert_(({formats})_)?snapshot!"))
                .expect("a valid pattern")
        });
        CALL.is_match(self.text_from_call.lines().next().unwrap_or_default())
    }

    /// Whether the user has chosen the snapshot's `name`. Otherwise insta has made the name from
    /// the enclosing function's, as `function` or `function-2`. Returns false when in doubt, since
    /// a wrong `true` would let a retry compare with the wrong file.
    pub fn is_surely_named_by_user(&self, name: &str, test_path: &str) -> bool {
        // Mendwright names page snapshots and screenshots after a test's whole path, with `__`
        // between its parts. insta never numbers those names, so they count as chosen by the user.
        if name.contains("__") {
            return true;
        }
        // insta appends `@suffix` if its settings have a suffix.
        let name = name.split('@').next().unwrap_or(name);
        !self.may_be_name_of_function(name, test_path)
            || (self.calls_insta_macro_directly() && self.has_as_first_argument(name))
    }

    /// Whether insta could have made `name` from the name of a function.
    fn may_be_name_of_function(&self, name: &str, test_path: &str) -> bool {
        let function = match name.rsplit_once('-') {
            Some((function, number)) if number.parse::<u32>().is_ok() => function,
            _ => name,
        };
        // insta drops the prefix `test_`. A function that a macro defines (`fn $`) may have any
        // name.
        let definitions =
            [format!("fn {function}"), format!("fn test_{function}"), "fn $".to_owned()];
        self.file_text.is_empty()
            || test_path.contains(function)
            || definitions.iter().any(|definition| self.file_text.contains(definition))
    }

    /// Whether the macro's arguments start with `"name",` or, for a binary snapshot, with `"name.`
    /// and a file extension.
    fn has_as_first_argument(&self, name: &str) -> bool {
        let arguments =
            self.text_from_call.split_once("!(").map_or("", |(_, rest)| rest.trim_start());
        arguments.starts_with(&format!("\"{name}\","))
            || arguments.starts_with(&format!("\"{name}."))
    }
}

/// Returns a source file of the package that seems to create new insta settings, if there is one.
/// Mendwright sees a test's snapshots through a comparator that it puts into insta's settings, and
/// newly created settings lack that comparator.
pub(super) fn file_that_resets_settings(package_dir: &Path) -> Option<PathBuf> {
    let mut unvisited = vec![package_dir.join("src"), package_dir.join("tests")];
    while let Some(path) = unvisited.pop() {
        if path.extension().is_some_and(|extension| extension == "rs") {
            let source = fs::read_to_string(&path).unwrap_or_default();
            let contains_any = |texts: &[&str]| texts.iter().any(|text| source.contains(text));
            if contains_any(&["insta::Settings", "insta::{", "insta::*"])
                && contains_any(&["Settings::new()", "Settings::default()"])
            {
                return Some(path);
            }
        } else if !path.is_symlink()
            && !path.ends_with("node_modules")
            && let Ok(entries) = fs::read_dir(&path)
        {
            unvisited.extend(entries.flatten().map(|entry| entry.path()));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case(r#"assert_snapshot!("header", text);"#, "header", true)]
    #[case(r#"insta::assert_snapshot!(    "header",    text);"#, "header@dark", true)]
    #[case(r#"assert_binary_snapshot!("header.png", bytes);"#, "header", true)]
    #[case("assert_snapshot!(name, text);", "footer", true)]
    #[case(r#"filtered!("footer", text);"#, "footer", true)]
    #[case("assert_snapshot!(name_or_none, text);", "header-2", false)]
    #[case(r#"assert_snapshot!("header");"#, "header", false)]
    #[case(r#"assert_masked_snapshot!("header", text);"#, "header", false)]
    #[case(r#"crate::assert_snapshot!("header", text);"#, "header", false)]
    #[case(r#"filtered!(r"\d+", text);"#, "saves", false)]
    fn the_name_of_a_function_counts_as_the_users_only_as_a_literal_in_instas_macro(
        #[case] call: &str,
        #[case] name: &str,
        #[case] expected: bool,
    ) {
        let call_site = SnapshotCallSite {
            file_text: format!("fn header() {{ {call} }}"),
            text_from_call: call.to_owned(),
        };
        assert_eq!(call_site.is_surely_named_by_user(name, "e2e::test_saves"), expected);
    }
}
