//! Writes recorded code into a Rust file: as a new test at its end, or into a paused test. The rest
//! of the file stays as it is. The file is replaced whole at each change, so it is never half
//! written.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use super::code::unused_name;
use crate::error::{Error, ErrorKind, Result};
use crate::record::replace_file;
use crate::sync::lock;

const IMPORT: &str = "use mendwright::prelude::*;";
const INDENT: &str = "    ";

/// A recording that has gone into a test of this process. It has moved the test's later lines.
struct Insertion {
    path: PathBuf,
    /// The line of the compiled source that the recording went before.
    line: u32,
    line_count: usize,
}

static INSERTIONS: Mutex<Vec<Insertion>> = Mutex::new(Vec::new());

pub(crate) struct SourceFile {
    path: PathBuf,
    place: Place,
    /// The file's text as it was last read or written.
    text: String,
    /// Where the recorded code is in `text`.
    recorded: Range<usize>,
}

enum Place {
    NewTest {
        name: String,
    },
    /// Before the statement that has this line of the compiled source.
    InTest {
        line: u32,
        depth: usize,
        /// The variable that holds the page there, if the source shows that.
        page: Option<String>,
    },
}

fn file_error(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Other, format!("{} cannot be added to: {problem}", path.display()))
}

/// Reads a file. A missing one is empty.
fn read(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        other => other.map_err(|error| file_error(path, error)),
    }
}

/// Formats `code` with the settings that apply to `path`. Returns `None` if rustfmt is not
/// installed.
fn rustfmt(code: &str, path: &Path) -> Option<String> {
    let mut command = Command::new("rustfmt");
    command.args(["--edition", "2024"]).current_dir(path.ancestors().find(|it| it.is_dir())?);
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = piped.spawn().ok()?;
    child.stdin.take()?.write_all(code.as_bytes()).ok()?;
    let output = child.wait_with_output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.replace("\r\n", "\n"))
}

/// Returns the variable on which `statement` calls `pause`, or else the nearest parameter of the
/// type `Page` in the source `before` it.
fn page_variable(before: &str, statement: &str) -> Option<String> {
    let last_name = |pattern: &str, code: &str| {
        let regex = regex::Regex::new(pattern).ok()?;
        regex.captures_iter(code).last().map(|found| found[1].to_owned())
    };
    if statement.contains(".pause(") {
        return last_name(r"(?:^|[\s{(])(\w[\w.]*)\s*\.pause\(", statement);
    }
    let function = &before[before.rfind("fn ")?..];
    last_name(r"(\w+): &?(?:mendwright::)?Page\b", function)
}

/// Adds a test with these lines to the end of a file, which need not exist. Returns the test's
/// name, which is `name` with a number if the file has that word already.
pub fn append_test(path: PathBuf, name: &str, lines: &[String]) -> Result<String> {
    let mut file = SourceFile::for_new_test(path, name)?;
    file.write(lines)?;
    Ok(file.test_name().unwrap_or(name).to_owned())
}

impl SourceFile {
    /// Prepares to add a test to the file, which need not exist. The test is called `name`, with a
    /// number if the file has that word already.
    pub fn for_new_test(path: PathBuf, name: &str) -> Result<Self> {
        let text = read(&path)?;
        // A function called `expect` would hide the one that assertions use.
        let place = Place::NewTest { name: unused_name(name, &format!("{text} expect")) };
        Ok(Self { path, place, recorded: text.len()..text.len(), text })
    }

    /// Prepares to add code before the statement that calls `method` on this line of the compiled
    /// source.
    pub(super) fn before_call(path: PathBuf, line: u32, method: &str) -> Result<Self> {
        let text = read(&path)?;
        let is_above = |it: &&Insertion| it.path == path && it.line <= line;
        let added: usize = lock(&INSERTIONS).iter().filter(is_above).map(|it| it.line_count).sum();
        let lines = Vec::from_iter(text.split_inclusive('\n').take(line as usize + added));
        let Some((_, before)) = lines.split_last().filter(|(own, _)| own.contains(method)) else {
            return Err(file_error(&path, "it has changed since the test was compiled"));
        };
        let ends_statement = |line: &&str| {
            let code = line.split(" // ").next().unwrap_or_default().trim();
            code.ends_with([';', '{', '}']) || code.is_empty() || code.starts_with("//")
        };
        let first = before.iter().rposition(ends_statement).map_or(0, |at| at + 1);
        let indent = lines[first].chars().take_while(|letter| letter.is_whitespace());
        let width: usize = indent.map(|letter| if letter == '\t' { INDENT.len() } else { 1 }).sum();
        let offset = lines[..first].iter().map(|line| line.len()).sum();
        // The line may be an arm of a `match`, or a field of a struct.
        let with_statement = format!("{}let _ = 0;\n{}", &text[..offset], &text[offset..]);
        if rustfmt(&with_statement, &path).is_none() && rustfmt(&text, &path).is_some() {
            return Err(file_error(&path, format!("no statement can go before line {line}")));
        }
        let page = page_variable(&text[..offset], &lines[first..].concat());
        let place = Place::InTest { line, depth: (width / INDENT.len()).max(1), page };
        Ok(Self { path, place, text, recorded: offset..offset })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the new test's name, or `None` if the code goes into a paused test.
    pub fn test_name(&self) -> Option<&str> {
        match &self.place {
            Place::NewTest { name } => Some(name),
            Place::InTest { .. } => None,
        }
    }

    /// Returns the variable that holds the page, and the source whose variables the code can see.
    pub(super) fn surroundings(&self) -> (Option<&str>, &str) {
        match &self.place {
            Place::NewTest { .. } => (None, ""),
            Place::InTest { page, .. } => (page.as_deref(), &self.text),
        }
    }

    /// Replaces the recorded code in the file with these lines.
    pub(super) fn write(&mut self, lines: &[String]) -> Result {
        self.follow_edits()?;
        let mut code = self.code_for(lines);
        if self.text.contains("\r\n") {
            code = code.replace('\n', "\r\n");
        }
        let mut text = self.text.clone();
        text.replace_range(self.recorded.clone(), &code);
        if text != self.text {
            replace_file(&self.path, text.as_bytes(), None)
                .map_err(|error| file_error(&self.path, error))?;
        }
        (self.text, self.recorded.end) = (text, self.recorded.start + code.len());
        Ok(())
    }

    /// Finds the recorded code again if someone has edited the file meanwhile. If that code itself
    /// was edited, a new test is written once more beside it, so that neither version is lost.
    fn follow_edits(&mut self) -> Result {
        let text = read(&self.path)?;
        if text == self.text {
            return Ok(());
        }
        let code = &self.text[self.recorded.clone()];
        // Code within a test may still be empty, so it is sought together with the line after it.
        let next_line = match self.place {
            Place::InTest { .. } => self.text[self.recorded.end..].lines().next(),
            Place::NewTest { .. } => None,
        };
        let sought = format!("{code}{}", next_line.unwrap_or_default());
        let places = Vec::from_iter(text.match_indices(&sought).take(2).map(|(at, _)| at));
        self.recorded = match (&places[..], &mut self.place) {
            ([start], _) => *start..start + code.len(),
            (_, Place::NewTest { name }) => {
                *name = unused_name(name, &text);
                text.len()..text.len()
            }
            _ => return Err(file_error(&self.path, "it was edited during the recording")),
        };
        self.text = text;
        Ok(())
    }

    fn code_for(&self, lines: &[String]) -> String {
        let indented = |depth: usize| {
            String::from_iter(lines.iter().map(|line| format!("{}{line}\n", INDENT.repeat(depth))))
        };
        match &self.place {
            Place::InTest { depth, .. } => {
                // The blocks around the code make rustfmt indent it as the test is indented.
                let block = format!(
                    "async fn test() {}{}{}",
                    "{\n".repeat(*depth),
                    indented(0),
                    "}\n".repeat(*depth)
                );
                let Some(formatted) = rustfmt(&block, &self.path).filter(|_| !lines.is_empty())
                else {
                    return indented(*depth);
                };
                let all = Vec::from_iter(formatted.split_inclusive('\n'));
                all.get(*depth..all.len().saturating_sub(*depth))
                    .map_or(indented(*depth), <[_]>::concat)
            }
            Place::NewTest { name } => {
                let before = &self.text[..self.recorded.start];
                let lines_before = || before.trim_start_matches('\u{feff}').lines();
                let has_own_result = lines_before().any(|line| {
                    line.contains("type Result")
                        || (line.starts_with("use ") && line.contains("Result"))
                });
                let result = if has_own_result { "mendwright::Result" } else { "Result" };
                let has_import = lines_before().any(|line| line.starts_with(IMPORT));
                let import = if has_import { String::new() } else { format!("{IMPORT}\n\n") };
                let test = format!(
                    "{import}#[resilient_test]\nasync fn {name}(page: Page) -> {result} {{\n{}{INDENT}Ok(())\n}}\n",
                    indented(1)
                );
                let gap = match before.replace('\r', "") {
                    text if text.is_empty() || text.ends_with("\n\n") => "",
                    text if text.ends_with('\n') => "\n",
                    _ => "\n\n",
                };
                format!("{gap}{}", rustfmt(&test, &self.path).unwrap_or(test))
            }
        }
    }
}

impl Drop for SourceFile {
    fn drop(&mut self) {
        if let Place::InTest { line, .. } = self.place {
            let line_count = self.text[self.recorded.clone()].lines().count();
            lock(&INSERTIONS).push(Insertion { path: self.path.clone(), line, line_count });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file_with(text: &str) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("e2e.rs");
        std::fs::write(&path, text).unwrap();
        (folder, path)
    }

    #[test]
    fn a_new_test_is_added_to_a_file_in_its_own_style_and_survives_edits() {
        let existing = "\u{feff}use anyhow::Result;\r\nfn recorded() {}";
        let (_folder, path) = file_with(existing);
        let mut file = SourceFile::for_new_test(path.clone(), "recorded").unwrap();
        file.write(&["one();".to_owned()]).unwrap();
        std::fs::write(&path, read(&path).unwrap() + "// mine\r\n").unwrap();
        file.write(&["two();".to_owned()]).unwrap();
        let added = "\n\nuse mendwright::prelude::*;\n\n#[resilient_test]\n\
            async fn recorded_2(page: Page) -> mendwright::Result {\n    two();\n    Ok(())\n}\n// mine\n";
        assert_eq!(read(&path).unwrap(), format!("{existing}{}", added.replace('\n', "\r\n")));

        std::fs::write(&path, read(&path).unwrap().replace("two", "edited")).unwrap();
        file.write(&["three();".to_owned()]).unwrap();
        let text = read(&path).unwrap();
        assert!(text.contains("edited();") && text.contains("three();"), "{text}");
    }

    #[test]
    fn code_goes_before_the_whole_statement_even_after_an_earlier_recording() {
        let source = |first: &str, second: &str| {
            format!(
                "fn t() {{\n{first}    tab.pause().await?;\n    if a {{\n{second}        page\n            .click();\n    }}\n}}\n"
            )
        };
        let (_folder, path) = file_with(&source("", ""));
        let mut file = SourceFile::before_call(path.clone(), 2, "pause").unwrap();
        assert_eq!(file.surroundings().0, Some("tab"));
        file.write(&["one();".to_owned(), "two();".to_owned()]).unwrap();
        drop(file);
        SourceFile::before_call(path.clone(), 5, "click")
            .unwrap()
            .write(&["three();".to_owned()])
            .unwrap();
        assert_eq!(read(&path).unwrap(), source("    one();\n    two();\n", "        three();\n"));
        assert!(SourceFile::before_call(path, 1, "pause").is_err());
    }

    #[test]
    fn the_page_is_a_parameter_and_an_arm_of_a_match_is_refused() {
        let source = "async fn t(tab: &Page) {\n    row.click();\n    match a {\n        1 => tab.pause(),\n    }\n}\n";
        let (_folder, path) = file_with(source);
        let mut file = SourceFile::before_call(path.clone(), 2, "click").unwrap();
        assert_eq!(file.surroundings().0, Some("tab"));
        assert!(SourceFile::before_call(path.clone(), 4, "pause").is_err());

        std::fs::write(&path, format!("// Edited meanwhile.\n{source}")).unwrap();
        file.write(&["one();".to_owned()]).unwrap();
        assert!(read(&path).unwrap().contains("{\n    one();\n    row.click();"));
    }
}
