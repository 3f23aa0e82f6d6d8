//! Copies lines of the test's source into the trace, so that a report can show them on a machine
//! that does not have the source.
//!
//! The *trace* holds the screenshots and other details that the report shows for a test. A *fix* is
//! a change to a locator in the test's source.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use crate::naming::source_path;
use crate::record::stored::format::SourceEdit;
use crate::record::stored::run::Fix;

/// Reads source files, each once.
pub(super) struct SourceLines {
    package_dir: PathBuf,
    /// The lines of each file, by the name that the compiler gave it.
    files: HashMap<String, Vec<String>>,
}

/// In each line that calls `fill` or a similar method, replaces with `"…"` every string literal
/// that follows the method's name. Such a text may be a password. Mendwright cannot know to mask it
/// if the call failed before it found the password field.
fn without_typed_text(source: &str) -> String {
    static TYPED: LazyLock<Regex> = LazyLock::new(|| {
        let methods = "fill|press_sequentially|type_text|insert_text|Secret::new|Cookie::new|\
                      (?:set_)?http_credentials|(?:set_)?extra_http_headers|header";
        Regex::new(&format!(r"\b(?:{methods})\(")).expect("a valid pattern")
    });
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r##"r#+".*"#+|"(?:[^"\\]|\\.)*(?:"|\\?$)"##).expect("a valid pattern")
    });
    let hide = |line: &str| match TYPED.find(line) {
        Some(call) => {
            line[..call.start()].to_owned() + &LITERAL.replace_all(&line[call.start()..], "\"…\"")
        }
        None => line.to_owned(),
    };
    source.lines().map(hide).collect::<Vec<_>>().join("\n")
}

impl SourceLines {
    pub fn new(package_dir: PathBuf) -> Self {
        Self { package_dir, files: HashMap::new() }
    }

    /// The lines from `first` to `last`, counted from 1, without the indentation that they share.
    fn lines(&mut self, file: &str, first: u32, last: u32) -> Option<String> {
        let lines = self.files.entry(file.to_owned()).or_insert_with(|| {
            let text = source_path(&self.package_dir, file)
                .and_then(|path| std::fs::read_to_string(path).ok());
            text.iter().flat_map(|text| text.lines()).map(str::to_owned).collect()
        });
        let lines = lines.get((first as usize).checked_sub(1)?..last as usize)?;
        let margin = lines
            .iter()
            .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len())
            .min()?;
        Some(lines.iter().map(|line| &line[margin..]).collect::<Vec<_>>().join("\n"))
    }

    /// One line of a file, with the texts that it passes to `fill` and similar calls hidden.
    pub fn line(&mut self, file: &str, line: u32) -> Option<String> {
        self.lines(file, line, line).map(|line| without_typed_text(&line))
    }

    /// Returns the source lines that a fix changes, as they are now and as they would be with the
    /// fix. If the lines do not contain the locator literally, as when it is built from variables,
    /// only the old and new locators are returned. Either way, the texts that are passed to `fill`
    /// and similar calls are hidden.
    pub fn edit_for(&mut self, fix: &Fix) -> Option<SourceEdit> {
        let replacement = fix.replacements.first()?;
        let replaced = &fix.calls[fix.replaced_range(replacement)];
        let (first, last) = (&replaced.first()?.1, &replaced.last()?.1);
        let calls: Vec<_> = replaced.iter().map(|(call, _)| regex::escape(call)).collect();
        let written = Regex::new(&calls.join(r"\s*\.")).ok()?;
        let lines =
            self.lines(&first.file, first.line, last.line).filter(|lines| written.is_match(lines));
        let (before, after) = match lines {
            Some(lines) => (
                lines.clone(),
                written.replace(&lines, regex::NoExpand(&replacement.calls)).into_owned(),
            ),
            None => (fix.old(), fix.proposal()),
        };
        let (before, after) = (without_typed_text(&before), without_typed_text(&after));
        Some(SourceEdit { file: first.file.clone(), source_line: first.line, before, after })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_typed_is_left_out_of_a_line() {
        for (line, expected) in [
            (r#"page.locator("a").fill("p\"w").await?;"#, r#"page.locator("a").fill("…").await?;"#),
            (r##"f.fill(Secret::new(r#"p"w"#))"##, r#"f.fill(Secret::new("…"))"#),
            (r#"c.set_http_credentials("ada", "pw")"#, r#"c.set_http_credentials("…", "…")"#),
            (r#".fill(format!("pw{n}"#, r#".fill(format!("…""#),
            (r#"page.locator("a").fill(text)"#, r#"page.locator("a").fill(text)"#),
        ] {
            assert_eq!(without_typed_text(line), expected);
        }
    }
}
