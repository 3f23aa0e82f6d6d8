//! [`Dialog`], one of the browser's own dialogs.

use std::fmt;
use std::sync::Arc;

use crate::driver::BrowserDialog;
use crate::error::{Error, ErrorKind, Result};

/// An `alert`, a `confirm`, a `prompt`, or a `beforeunload` dialog, which asks whether to leave the
/// page.
///
/// A dialog blocks its page. So if no [`on_dialog`](crate::Page::on_dialog) handler answers the
/// dialog, it is dismissed at once, except that a `beforeunload` dialog is accepted.
pub struct Dialog {
    pub(crate) prompt: Arc<BrowserDialog>,
    /// True for the dialog that a handler gets. The one from `wait_for_dialog` can only be read.
    pub(crate) can_answer: bool,
}

impl Dialog {
    /// Returns `alert`, `confirm`, `prompt` or `beforeunload`.
    pub fn kind(&self) -> &str {
        &self.prompt.kind
    }

    /// Returns the text that the dialog shows.
    pub fn message(&self) -> &str {
        &self.prompt.message
    }

    /// Returns the text that a prompt's field holds at first.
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
        let answer = if self.can_answer { self.prompt.answer(accept, text) } else { None };
        let too_late = "the dialog has had its answer; to choose that, call on_dialog(…) before the step that opens it";
        // A failure to deliver the answer is ignored: the page may have gone, and the dialog with
        // it.
        let _ = answer.ok_or_else(|| Error::new(ErrorKind::Usage, too_late))?.await;
        Ok(())
    }
}

impl Drop for Dialog {
    fn drop(&mut self) {
        if self.can_answer {
            self.prompt.answer_by_default();
        }
    }
}

impl fmt::Debug for Dialog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dialog({})", self.kind())
    }
}
