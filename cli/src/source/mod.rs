//! Rewrites a chain of method calls in a user's Rust source, and leaves every other byte as it is,
//! including a byte order mark and the line ends.
//!
//! The code works on tokens and not on a syntax tree, so that it also finds calls within macro
//! calls such as `assert!`.

mod calls;
mod literals;
mod modules;
mod scope;

#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::ops::Range;

use mendwright::__private::Site;
use proc_macro2::{TokenStream, TokenTree};
use unicode_width::UnicodeWidthChar;

use calls::{Call, CallInFile};
pub use literals::StringLiteral;
pub use modules::{Definition, definition_of};

/// How many columns a call may be from the column that a test run recorded. Compiler versions
/// differ on how wide some characters are.
pub const COLUMN_TOLERANCE: u32 = 2;

/// The text of a Rust file. It is split into tokens when they are first needed.
pub struct SourceFile {
    pub text: String,
    tokens: OnceCell<Option<TokenStream>>,
}

/// A replacement of a range of bytes in a file.
#[derive(Clone, Debug)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// Why a fix for a locator cannot be written into the source. Each message says what to do instead.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum EditRefusal {
    #[error("the file has changed since the run. Run the test again")]
    FileChanged,
    #[error("the call is not at that place, so a macro may make it. Make the change by hand")]
    NotFound,
    #[error("its argument is a constant or is built at run time. Make the change where that is")]
    NotLiteral,
    #[error("the locator is built in several places. Make the change by hand")]
    Scattered,
    #[error("a comment or a description within the chain would be lost. Make the change by hand")]
    Annotated,
    #[error("the fix needs the page, which has no plain name here. Make the change by hand")]
    NoPage,
    #[error(
        "the call was healed to several elements, and no one fix finds each. Make the change by hand"
    )]
    SeveralElements,
    #[error(
        "the same call matched as written in the last run of {0}. Run that again, or give each use its own locator"
    )]
    StillMatches(String),
    #[error("{0} has a proposal for the same call. Decide that in `cargo mendwright review`")]
    AlsoProposed(String),
    #[error(
        "a count or a check of absence uses the same call, and the fix may find less than it did. Decide that in `cargo mendwright review`"
    )]
    MayWeakenCheck,
    #[error("a change that was just accepted replaces the same call. Run the test again")]
    AlreadyReplaced,
    #[error("no other locator is proposed. Fix the app, or change the test by hand")]
    NoReplacement,
    #[error("it is no change of locator, so {0}")]
    Detour(String),
}

impl SourceFile {
    pub fn new(text: String) -> Self {
        Self { text, tokens: OnceCell::new() }
    }

    /// Returns the edit that replaces the `old` calls with the calls in `new`. Each of `old` is the
    /// text and the position that a test run recorded. The calls must form one chain in the source,
    /// with the same literal arguments. `is_on_page` is true if the first call is made on the page
    /// itself, so that `new` can refer to the page by that receiver's name.
    pub fn edit(
        &self,
        old: &[(String, Site)],
        new: &str,
        is_on_page: bool,
    ) -> Result<Edit, EditRefusal> {
        let recorded: Vec<Vec<Call>> =
            old.iter().map(|(recorded, _)| calls::parse(recorded)).collect();
        let find = |at: usize| self.find(&old[at]).ok_or(EditRefusal::NotFound);
        let found = find(0)?;
        let mut chain = found.chain.iter();
        // The offset at which the calls compared so far end.
        let mut end = 0;
        // A run does not record `describe` calls. They are kept, and go after the new calls.
        let mut descriptions = Vec::new();
        for (at, calls) in recorded.iter().enumerate() {
            for (nth, expected) in calls.iter().enumerate() {
                let mut call = chain.next().ok_or(EditRefusal::Scattered)?;
                while call.name == "describe" {
                    descriptions.push(self.text[call.range.clone()].to_owned());
                    call = chain.next().ok_or(EditRefusal::Scattered)?;
                }
                if call.name != expected.name
                    || (nth == 0 && find(at)?.chain[0].range != call.range)
                {
                    return Err(EditRefusal::Scattered);
                }
                if !call.has_arguments_of(expected) {
                    return Err(EditRefusal::NotLiteral);
                }
                // A description that is followed by a new search describes an element on the way,
                // and would be wrong at the end of the new calls.
                let is_of_another_element = !descriptions.is_empty() && call.starts_new_search();
                if is_of_another_element || call.has_comment(&self.text, end) {
                    return Err(EditRefusal::Annotated);
                }
                end = call.range.end;
            }
        }
        let range = found.chain[0].range.start..end;
        let page = found.receiver.as_deref().filter(|_| is_on_page);
        let role = scope::name_of_role(&found.module);
        let new =
            calls::parse(new).into_iter().map(|call| with_local_names(new, &call, page, role));
        let calls = new.chain(descriptions.into_iter().map(Ok)).collect::<Result<Vec<_>, _>>()?;
        Ok(Edit { text: calls.join(&self.call_separator(&range)), range })
    }

    /// Returns the edit that inserts `steps`, each as a statement, before the statement that starts
    /// with `call` on the page. Returns `None` unless that statement starts its line, and is one
    /// chain of calls followed by `.await?`.
    pub fn insert_before(&self, call: &(String, Site), steps: &[String]) -> Option<Edit> {
        let found = self.find(call).filter(|_| !steps.is_empty())?;
        let page = found.receiver.as_deref()?;
        let role = scope::name_of_role(&found.module);
        let start = found.statement_start?;
        let rest = self.text[found.chain.last()?.range.end..].trim_start();
        let indent = self.text[..start]
            .rsplit('\n')
            .next()
            .filter(|line_start| line_start.trim().is_empty())?;
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let statement = |step: &String| {
            let calls = calls::parse(step)
                .into_iter()
                .map(|call| with_local_names(step, &call, Some(page), role).ok());
            Some(format!(
                "{page}.{}.await?;{line_end}{indent}",
                calls.collect::<Option<Vec<_>>>()?.join(".")
            ))
        };
        let text = steps.iter().map(statement).collect::<Option<String>>()?;
        rest.starts_with(".await?").then_some(Edit { range: start..start, text })
    }

    /// Returns the file's string literals. Doc comments are left out, although they become string
    /// literals as tokens.
    pub fn string_literals(&self) -> Vec<StringLiteral> {
        let mut found = self.tokens().cloned().map(literals::find).unwrap_or_default();
        found.retain(|literal| !self.text[literal.range.start..].starts_with('/'));
        found
    }

    /// Returns the file's tokens, or `None` if the text is not valid Rust tokens.
    fn tokens(&self) -> Option<&TokenStream> {
        // A byte order mark is three bytes long, so three spaces in its place keep every offset.
        let parse = || match self.text.strip_prefix('\u{feff}') {
            Some(rest) => format!("   {rest}").parse().ok(),
            None => self.text.parse().ok(),
        };
        self.tokens.get_or_init(parse).as_ref()
    }

    /// Finds the call that a test run recorded with this text and position.
    fn find(&self, (recorded, site): &(String, Site)) -> Option<CallInFile> {
        let distance =
            |found: &CallInFile| self.position(found.chain[0].range.start).1.abs_diff(site.column);
        let on_line =
            calls::find(self.tokens()?, &calls::parse(recorded).first()?.name, site.line as usize);
        on_line.into_iter().min_by_key(distance).filter(|found| distance(found) <= COLUMN_TOLERANCE)
    }

    /// Returns the text to put between two new calls that replace `range`: a dot, with a line break
    /// and indentation before it if the chain has each call on a line of its own.
    fn call_separator(&self, range: &Range<usize>) -> String {
        let through_span = &self.text[..range.end];
        let line_start =
            through_span.rfind('\n').map(|at| &through_span[at + 1..]).unwrap_or_default();
        let indent = &line_start[..line_start.len() - line_start.trim_start().len()];
        match (line_start.trim_start().starts_with('.'), self.text.contains("\r\n")) {
            (true, true) => format!("\r\n{indent}."),
            (true, false) => format!("\n{indent}."),
            (false, _) => ".".to_owned(),
        }
    }

    /// Converts a byte offset to a line and a column, both from 1, as the compiler counts them.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let before = self.text[..offset].trim_start_matches('\u{feff}');
        let line = before.rsplit('\n').next().unwrap_or_default();
        let width =
            |character: char| if character == '\t' { 4 } else { character.width().unwrap_or(1) };
        (before.matches('\n').count() as u32 + 1, line.chars().map(width).sum::<usize>() as u32 + 1)
    }

    /// Returns the byte offset of the method name at a line and a column: that of the first ASCII
    /// letter at or after the column.
    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        let lines = self.text.split_inclusive('\n').take(line.checked_sub(1)? as usize);
        let start: usize = lines.map(str::len).sum();
        let characters =
            self.text[start..].char_indices().take_while(|(_, character)| *character != '\n');
        let names = characters
            .filter(|(_, character)| character.is_ascii_alphabetic())
            .map(|(at, _)| start + at);
        names.into_iter().find(|offset| self.position(*offset).1 >= column)
    }

    /// Returns a copy of the file with the edits applied. The edits must not overlap.
    #[must_use]
    pub fn with_edits(&self, edits: &[&Edit]) -> Self {
        let mut edits = edits.to_vec();
        edits.sort_by_key(|edit| std::cmp::Reverse((edit.range.start, edit.range.end)));
        let mut text = self.text.clone();
        for edit in edits {
            text.replace_range(edit.range.clone(), &edit.text);
        }
        Self::new(text)
    }
}

/// Returns the text of one new `call`, which was parsed from `source`. The identifiers `page` and
/// `Role` in its arguments are replaced with the names that they have in the user's code.
fn with_local_names(
    source: &str,
    call: &Call,
    page: Option<&str>,
    role: &str,
) -> Result<String, EditRefusal> {
    let mut text = source[call.range.clone()].to_owned();
    for token in call.argument_tokens().iter().rev() {
        let name = match token {
            TokenTree::Ident(name) if name == "page" => page.ok_or(EditRefusal::NoPage)?,
            TokenTree::Ident(name) if name == "Role" => role,
            _ => continue,
        };
        let range = token.span().byte_range();
        text.replace_range(range.start - call.range.start..range.end - call.range.start, name);
    }
    Ok(text)
}
