//! Reads from the user's source what insta does not say about a snapshot.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use insta::Snapshot;
use regex::Regex;

/// The place where a snapshot is asserted. Its texts are empty if the source cannot be read.
pub(super) struct Assertion {
    /// The whole file.
    file: String,
    /// The file from the line of the outermost macro call on.
    call: String,
}

impl Assertion {
    pub fn of(snapshot: &Snapshot, package_dir: &Path) -> Self {
        let metadata = snapshot.metadata();
        let path = metadata.source().and_then(|file| crate::naming::source_path(package_dir, file));
        let file = path.and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
        let lines_before = metadata.assertion_line().unwrap_or(1).saturating_sub(1);
        Self { call: file.split_inclusive('\n').skip(lines_before as usize).collect(), file }
    }

    /// Whether the line calls one of insta's macros, and not one of the user's that wraps it.
    pub fn is_instas_own_macro(&self) -> bool {
        static CALL: LazyLock<Regex> = LazyLock::new(|| {
            let formats = "debug|compact_debug|json|compact_json|yaml|csv|ron|toml|binary";
            Regex::new(&format!(r"(^|[^:\w]|\binsta::)assert_(({formats})_)?snapshot!"))
                .expect("a valid pattern")
        });
        CALL.is_match(self.call.lines().next().unwrap_or_default())
    }

    /// Whether the snapshot's `name` is the user's choice and not insta's, which is the name of a
    /// function. A wrong `true` would let a retry compare with the wrong file, so doubt gives `false`.
    pub fn is_known_to_give_the_name(&self, name: &str, test_path: &str) -> bool {
        // Our page snapshots and screenshots are named after a test's whole path.
        if name.contains("__") {
            return true;
        }
        let name = name.split('@').next().unwrap_or(name);
        let arguments = self.call.split_once("!(").map_or("", |(_, rest)| rest.trim_start());
        let is_spelt_out =
            ["\",", "."].iter().any(|end| arguments.starts_with(&format!("\"{name}{end}")));

        let function = name.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok());
        let function = function.map_or(name, |(function, _)| function);
        let may_be_a_function = self.file.is_empty()
            || test_path.contains(function)
            || [format!("fn {function}"), format!("fn test_{function}"), "fn $".to_owned()]
                .iter()
                .any(|definition| self.file.contains(definition));
        !may_be_a_function || (self.is_instas_own_macro() && is_spelt_out)
    }
}

/// A source file of the package that makes new insta settings, and so drops the current ones.
pub(super) fn file_that_resets_settings(package_dir: &Path) -> Option<PathBuf> {
    let mut paths = vec![package_dir.join("src"), package_dir.join("tests")];
    while let Some(path) = paths.pop() {
        if path.extension().is_some_and(|extension| extension == "rs") {
            let source = fs::read_to_string(&path).unwrap_or_default();
            let uses_insta =
                ["insta::Settings", "insta::{", "insta::*"].map(|it| source.contains(it));
            let resets = ["Settings::new()", "Settings::default()"].map(|it| source.contains(it));
            if uses_insta.contains(&true) && resets.contains(&true) {
                return Some(path);
            }
        } else if !path.is_symlink() && !path.ends_with("node_modules") {
            paths.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|it| it.path()));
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
    fn a_name_that_a_function_has_must_be_spelt_out_for_insta(
        #[case] call: &str,
        #[case] name: &str,
        #[case] expected: bool,
    ) {
        let assertion =
            Assertion { file: format!("fn header() {{ {call} }}"), call: call.to_owned() };
        assert_eq!(assertion.is_known_to_give_the_name(name, "e2e::test_saves"), expected);
    }
}
