//! The dialogs that a page can open: `alert`, `confirm`, `prompt`, the `beforeunload` question, and
//! the file chooser.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde_json::Value;

use crate::driver::json::text_at;
use crate::driver::{Attempt, Obstacle};
use crate::injected::calls::{RemoteObject, ScriptContext};
use crate::protocol::cdp::commands::dom::{BackendNodeId, ResolveNodeParams};
use crate::protocol::cdp::commands::page::HandleJavaScriptDialogParams;
use crate::protocol::cdp::runtime::ExecutionContextId;
use crate::protocol::cdp::{PendingReply, Session};

/// The test's handler for dialogs. The function runs on the thread that reads the browser's events,
/// so it must only start its work and return.
pub(crate) type DialogHandler = Arc<dyn Fn(Arc<BrowserDialog>) + Send + Sync>;

/// A JavaScript dialog. The page is blocked until the dialog is answered.
pub(crate) struct BrowserDialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
    pub default_value: String,
    session: Session,
    is_answered: AtomicBool,
    /// The page's count of dismissed `beforeunload` dialogs, by which a navigation learns that it
    /// was cancelled.
    refusals: Arc<AtomicU64>,
}

impl BrowserDialog {
    /// Reads the event `Page.javascriptDialogOpening`.
    pub(in crate::driver) fn new(
        session: Session,
        params: &Value,
        refusals: Arc<AtomicU64>,
    ) -> Self {
        Self {
            kind: text_at(params, "/type"),
            message: text_at(params, "/message"),
            default_value: text_at(params, "/defaultPrompt"),
            session,
            is_answered: AtomicBool::new(false),
            refusals,
        }
    }

    /// Accepts or dismisses the dialog. A `prompt` gets `text`, or its default value if `text` is
    /// `None`. Returns `None` if the dialog has been answered already.
    pub fn answer(&self, accept: bool, text: Option<String>) -> Option<PendingReply> {
        if self.is_answered.swap(true, Ordering::SeqCst) {
            return None;
        }
        if self.kind == "beforeunload" && !accept {
            self.refusals.fetch_add(1, Ordering::SeqCst);
        }
        let prompt_text = text.or_else(|| Some(self.default_value.clone()));
        Some(self.session.call(HandleJavaScriptDialogParams { accept, prompt_text }))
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
    /// The browser's id for the input element.
    node: i64,
}

impl FileChooserField {
    /// Reads the event `Page.fileChooserOpened`. Returns `None` if the chooser has no input
    /// element.
    pub(in crate::driver) fn new(document: ScriptContext, params: &Value) -> Option<Self> {
        let takes_several = params["mode"] == "selectMultiple";
        Some(Self { takes_several, document, node: params["backendNodeId"].as_i64()? })
    }

    /// Returns the JavaScript context in which Mendwright's scripts run in the input's document.
    pub(in crate::driver) fn document(&self) -> &ScriptContext {
        &self.document
    }

    /// Returns a reference to the input element.
    pub(in crate::driver) async fn element(&self) -> Attempt<RemoteObject> {
        let session = self.document.session.clone();
        let resolve = ResolveNodeParams {
            backend_node_id: Some(BackendNodeId::new(self.node)),
            execution_context_id: Some(ExecutionContextId::new(self.document.id)),
            ..Default::default()
        };
        match session.call(resolve).await {
            Ok(found) => Ok(RemoteObject { session, id: text_at(&found, "/object/objectId") }),
            Err(_) => Err(Obstacle::mistake("the field that asked for files has gone")),
        }
    }
}
