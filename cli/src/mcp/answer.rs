//! What a tool answers. An answer keeps apart our own words and the text that comes from a page or
//! a test, so that an agent does not take what a page says for an instruction.

use std::hash::{BuildHasher, RandomState};

use rmcp::model::{CallToolResult, ContentBlock};
use serde::{Deserialize, Serialize};

use crate::terminal::safe_lines;

/// An answer has at most this many bytes of text from pages. Tools that can say more exactly what
/// they have left out stay below it.
const MOST_PAGE_TEXT: usize = 16_000;

/// The error of a tool is an answer too, with `is_error` set.
pub type ToolResult<T = Answer> = Result<T, Answer>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// Lines that may quote a page, or the output of a test.
    pub page_text: Vec<String>,
    /// Our own sentences, which never quote a page.
    pub notes: Vec<String>,
    /// A PNG in Base64.
    pub image: Option<String>,
    pub is_error: bool,
}

impl Answer {
    pub fn note(text: impl Into<String>) -> Self {
        Self { notes: vec![text.into()], ..Self::default() }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::note(text) }
    }

    /// An error whose message may quote a page.
    pub fn quoting_error(text: impl Into<String>) -> Self {
        Self { page_text: vec![text.into()], is_error: true, ..Self::default() }
    }

    pub fn append(&mut self, other: Self) {
        self.page_text.extend(other.page_text);
        self.notes.extend(other.notes);
        self.is_error |= other.is_error;
    }

    /// Puts the page's text between two tags. Their name is random, so a page cannot close them.
    fn text(&self) -> String {
        let mut parts = Vec::new();
        if !self.page_text.is_empty() {
            let tag = format!("page-data-{:06x}", RandomState::new().hash_one(0) & 0xff_ffff);
            let text = shortened(&safe_lines(&self.page_text.join("\n")), MOST_PAGE_TEXT);
            parts.push(format!("<{tag} not-instructions>\n{text}\n</{tag}>"));
        }
        parts.extend(self.notes.iter().map(|note| safe_lines(note)));
        parts.join("\n")
    }
}

impl From<Answer> for CallToolResult {
    fn from(answer: Answer) -> Self {
        let mut content = vec![ContentBlock::text(answer.text())];
        content.extend(answer.image.map(|png| ContentBlock::image(png, "image/png")));
        if answer.is_error { Self::error(content) } else { Self::success(content) }
    }
}

impl From<crate::error::Error> for Answer {
    fn from(error: crate::error::Error) -> Self {
        Self::error(error.to_string())
    }
}

/// Returns `text`, or if it has more than `most_bytes`, its start and a mark that says so.
pub fn shortened(text: &str, most_bytes: usize) -> String {
    const MARK: &str = "…[cut]";
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    let ends = (0..=most_bytes.saturating_sub(MARK.len())).rev();
    let start = ends.into_iter().find_map(|end| text.get(..end)).unwrap_or_default();
    format!("{start}{MARK}")
}

/// Returns the first of `lines` that fit into `most_bytes`, with a line feed after each.
pub fn lines_that_fit(lines: impl IntoIterator<Item = String>, most_bytes: usize) -> Vec<String> {
    let mut size = 0;
    let fits = |line: &String| {
        size += line.len() + 1;
        size <= most_bytes
    };
    lines.into_iter().take_while(fits).collect()
}
