//! The dialogs that a page can open: `alert`, `confirm`, `prompt`, the `beforeunload` question, and
//! the file chooser.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crate::driver::obstacle::{Attempt, Obstacle};
use crate::injected::calls::{RemoteObject, ScriptContext};
use crate::protocol::{Dialog, NodeReference, Reply};

/// The test's handler for dialogs. The function runs on the thread that reads the browser's events,
/// so it must only start its work and return.
pub(crate) type DialogHandler = Arc<dyn Fn(Arc<BrowserDialog>) + Send + Sync>;

/// A JavaScript dialog. The page is blocked until the dialog is answered.
pub(crate) struct BrowserDialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
    pub default_value: String,
    pub opened: Instant,
    /// Set when the dialog has closed: whether it was accepted, and the answer to a prompt.
    pub outcome: OnceLock<(bool, String)>,
    send_answer: Box<dyn Fn(bool, String) -> Reply<()> + Send + Sync>,
    is_answered: AtomicBool,
    /// The page's count of dismissed `beforeunload` dialogs, by which a navigation learns that it
    /// was cancelled.
    refusals: Arc<AtomicU64>,
}

impl BrowserDialog {
    pub(in crate::driver) fn new(dialog: Dialog, refusals: Arc<AtomicU64>) -> Self {
        let Dialog { kind, message, default_value, answer: send_answer } = dialog;
        let is_answered = AtomicBool::new(false);
        let (opened, outcome) = (Instant::now(), OnceLock::new());
        Self { kind, message, default_value, opened, outcome, send_answer, is_answered, refusals }
    }

    /// Accepts or dismisses the dialog. A `prompt` gets `text`, or its default value if `text` is
    /// `None`. Returns `None` if the dialog has been answered already.
    pub fn answer(&self, accept: bool, text: Option<String>) -> Option<Reply<()>> {
        if self.is_answered.swap(true, Ordering::SeqCst) {
            return None;
        }
        if self.kind == "beforeunload" && !accept {
            self.refusals.fetch_add(1, Ordering::SeqCst);
        }
        Some((self.send_answer)(accept, text.unwrap_or_else(|| self.default_value.clone())))
    }

    /// Accepts a `beforeunload` dialog, and dismisses any other. A dialog that stayed open would
    /// block the click that opened it.
    pub fn answer_by_default(&self) {
        drop(self.answer(self.kind == "beforeunload", None));
    }
}

/// The file input for which a page has tried to open the file chooser.
#[derive(Clone)]
pub(crate) struct FileChooserField {
    pub takes_several: bool,
    document: ScriptContext,
    field: NodeReference,
}

impl FileChooserField {
    pub(in crate::driver) fn new(
        document: ScriptContext,
        field: NodeReference,
        takes_several: bool,
    ) -> Self {
        Self { takes_several, document, field }
    }

    /// Returns the JavaScript context in which Mendwright's scripts run in the input's document.
    pub(in crate::driver) fn document(&self) -> &ScriptContext {
        &self.document
    }

    /// Returns a reference to the input element.
    pub(in crate::driver) async fn element(&self) -> Attempt<RemoteObject> {
        let realm = Arc::clone(&self.document.realm);
        match realm.resolve(&self.field).await {
            Ok(id) => Ok(RemoteObject { realm, id }),
            Err(_) => Err(Obstacle::mistake("the field that asked for files has gone")),
        }
    }
}
