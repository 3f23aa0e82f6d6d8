//! The browser's own dialogs.

use std::fmt;
use std::sync::Arc;

use crate::driver::BrowserDialog;
use crate::error::{Error, ErrorKind, Result};

/// An `alert`, a `confirm`, a `prompt`, or the question before a page is left.
///
/// A dialog stops its page, so one that no [`on_dialog`](crate::Page::on_dialog) handler answers
/// is dismissed at once; the question before leaving is accepted.
pub struct Dialog {
    pub(super) prompt: Arc<BrowserDialog>,
    /// A handler has it, rather than a wait that only looks on.
    pub(super) is_in_charge: bool,
}

impl Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub fn kind(&self) -> &str {
        &self.prompt.kind
    }

    /// What it says.
    pub fn message(&self) -> &str {
        &self.prompt.message
    }

    /// What a prompt's field holds at first.
    pub fn default_value(&self) -> &str {
        &self.prompt.default_value
    }

    /// Presses OK.
    pub async fn accept(self) -> Result {
        self.answer(true, None).await
    }

    /// Enters `text` in a prompt, and presses OK.
    pub async fn accept_with(self, text: impl Into<String>) -> Result {
        self.answer(true, Some(text.into())).await
    }

    /// Presses Cancel.
    pub async fn dismiss(self) -> Result {
        self.answer(false, None).await
    }

    async fn answer(&self, accept: bool, text: Option<String>) -> Result {
        let answer = self.is_in_charge.then(|| self.prompt.answer(accept, text)).flatten();
        let too_late = "the dialog has had its answer; to choose that, call on_dialog(…) before the step that opens it";
        // The page may have gone, and the dialog with it.
        let _ = answer.ok_or_else(|| Error::new(ErrorKind::Usage, too_late))?.await;
        Ok(())
    }
}

impl Drop for Dialog {
    fn drop(&mut self) {
        if self.is_in_charge {
            self.prompt.answer_by_default();
        }
    }
}

impl fmt::Debug for Dialog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dialog({})", self.kind())
    }
}
