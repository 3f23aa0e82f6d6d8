//! Rewrites a chain of calls in Rust source. It works on tokens, so that it sees into macro calls.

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

use calls::{Call, Found};
pub use literals::StringLiteral;
pub use modules::{Definition, definition_of};

/// How far a call may be from its column: compilers differ on how wide some characters are.
pub const COLUMN_TOLERANCE: u32 = 2;

pub struct SourceFile {
    pub text: String,
    tokens: OnceCell<Option<TokenStream>>,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// Why a fix is not written, and what to do instead.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Doubt {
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

    /// The edit that puts `new` in place of the `old` calls, if they stand in one chain as written.
    pub fn edit(&self, old: &[(String, Site)], new: &str, is_on_page: bool) -> Result<Edit, Doubt> {
        let written: Vec<Vec<Call>> =
            old.iter().map(|(written, _)| calls::parse(written)).collect();
        let find = |at: usize| self.find(&old[at]).ok_or(Doubt::NotFound);
        let found = find(0)?;
        let (mut chain, mut end, mut descriptions) = (found.chain.iter(), 0, Vec::new());
        for (at, calls) in written.iter().enumerate() {
            for (nth, wanted) in calls.iter().enumerate() {
                let mut call = chain.next().ok_or(Doubt::Scattered)?;
                while call.name == "describe" {
                    descriptions.push(self.text[call.range.clone()].to_owned());
                    call = chain.next().ok_or(Doubt::Scattered)?;
                }
                if call.name != wanted.name || (nth == 0 && find(at)?.chain[0].range != call.range)
                {
                    return Err(Doubt::Scattered);
                }
                if !call.has_arguments_of(wanted) {
                    return Err(Doubt::NotLiteral);
                }
                let is_of_another_element = !descriptions.is_empty() && call.starts_link();
                if is_of_another_element || call.has_comment(&self.text, end) {
                    return Err(Doubt::Annotated);
                }
                end = call.range.end;
            }
        }
        let range = found.chain[0].range.start..end;
        let page = found.receiver.as_deref().filter(|_| is_on_page);
        let role = scope::name_of_role(&found.module);
        let new = calls::parse(new).into_iter().map(|call| with_names(new, &call, page, role));
        let calls = new.chain(descriptions.into_iter().map(Ok)).collect::<Result<Vec<_>, _>>()?;
        Ok(Edit { text: calls.join(&self.joint(&range)), range })
    }

    /// The edit that adds `steps` before the statement that starts with a call on the page, if
    /// that statement is one step, awaited with `?`.
    pub fn insert_before(&self, call: &(String, Site), steps: &[String]) -> Option<Edit> {
        let found = self.find(call).filter(|_| !steps.is_empty())?;
        let (page, role) = (found.receiver.as_deref()?, scope::name_of_role(&found.module));
        let start = found.statement_start?;
        let rest = self.text[found.chain.last()?.range.end..].trim_start();
        let indent =
            self.text[..start].rsplit('\n').next().filter(|lead| lead.trim().is_empty())?;
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let statement = |step: &String| {
            let calls = calls::parse(step)
                .into_iter()
                .map(|call| with_names(step, &call, Some(page), role).ok());
            Some(format!(
                "{page}.{}.await?;{line_end}{indent}",
                calls.collect::<Option<Vec<_>>>()?.join(".")
            ))
        };
        let text = steps.iter().map(statement).collect::<Option<String>>()?;
        rest.starts_with(".await?").then_some(Edit { range: start..start, text })
    }

    /// Its string literals, without the doc comments, which are string literals as tokens.
    pub fn string_literals(&self) -> Vec<StringLiteral> {
        let mut found = self.tokens().cloned().map(literals::find).unwrap_or_default();
        found.retain(|literal| !self.text[literal.range.start..].starts_with('/'));
        found
    }

    /// `None` if the text is not Rust.
    fn tokens(&self) -> Option<&TokenStream> {
        // Spaces in place of a byte order mark keep every offset.
        let parse = || match self.text.strip_prefix('\u{feff}') {
            Some(rest) => format!("   {rest}").parse().ok(),
            None => self.text.parse().ok(),
        };
        self.tokens.get_or_init(parse).as_ref()
    }

    /// The call that a run saw at a site.
    fn find(&self, (written, site): &(String, Site)) -> Option<Found> {
        let distance =
            |found: &Found| self.position(found.chain[0].range.start).1.abs_diff(site.column);
        let on_line =
            calls::find(self.tokens()?, &calls::parse(written).first()?.name, site.line as usize);
        on_line.into_iter().min_by_key(distance).filter(|found| distance(found) <= COLUMN_TOLERANCE)
    }

    /// What stands between two calls: a dot, on a line of its own if the chain is written that way.
    fn joint(&self, range: &Range<usize>) -> String {
        let through_span = &self.text[..range.end];
        let lead = through_span.rfind('\n').map(|at| &through_span[at + 1..]).unwrap_or_default();
        let indent = &lead[..lead.len() - lead.trim_start().len()];
        match (lead.trim_start().starts_with('.'), self.text.contains("\r\n")) {
            (true, true) => format!("\r\n{indent}."),
            (true, false) => format!("\n{indent}."),
            (false, _) => ".".to_owned(),
        }
    }

    /// The line and the column of an offset, as the compiler counts them.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let before = self.text[..offset].trim_start_matches('\u{feff}');
        let line = before.rsplit('\n').next().unwrap_or_default();
        let width = |letter: char| if letter == '\t' { 4 } else { letter.width().unwrap_or(1) };
        (before.matches('\n').count() as u32 + 1, line.chars().map(width).sum::<usize>() as u32 + 1)
    }

    /// The offset of the call at a line and a column.
    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        let lines = self.text.split_inclusive('\n').take(line.checked_sub(1)? as usize);
        let start: usize = lines.map(str::len).sum();
        let letters = self.text[start..].char_indices().take_while(|(_, letter)| *letter != '\n');
        let names =
            letters.filter(|(_, letter)| letter.is_ascii_alphabetic()).map(|(at, _)| start + at);
        names.into_iter().find(|offset| self.position(*offset).1 >= column)
    }

    /// The file with edits that do not overlap.
    #[must_use]
    pub fn with(&self, edits: &[&Edit]) -> Self {
        let mut edits = edits.to_vec();
        edits.sort_by_key(|edit| std::cmp::Reverse((edit.range.start, edit.range.end)));
        let mut text = self.text.clone();
        edits.iter().for_each(|edit| text.replace_range(edit.range.clone(), &edit.text));
        Self::new(text)
    }
}

/// One call of a replacement, with `page` and `Role` as the user's code can name them.
fn with_names(source: &str, call: &Call, page: Option<&str>, role: &str) -> Result<String, Doubt> {
    let mut text = source[call.range.clone()].to_owned();
    for token in call.leaves().iter().rev() {
        let name = match token {
            TokenTree::Ident(name) if name == "page" => page.ok_or(Doubt::NoPage)?,
            TokenTree::Ident(name) if name == "Role" => role,
            _ => continue,
        };
        let range = token.span().byte_range();
        text.replace_range(range.start - call.range.start..range.end - call.range.start, name);
    }
    Ok(text)
}
