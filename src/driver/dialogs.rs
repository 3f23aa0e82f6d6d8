//! `alert`, `confirm`, `prompt` and the question before leaving a page.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde_json::Value;

use super::journal::Happening;
use super::tab::Tracker;
use super::world::text_at;
use crate::protocol::cdp::commands::page::HandleJavaScriptDialogParams;
use crate::protocol::cdp::{Answer, Session};

/// Called on the connection's thread, so it must only start the work.
pub(crate) type DialogHandler = Arc<dyn Fn(Arc<Prompt>) + Send + Sync>;

pub(crate) struct Prompt {
    pub kind: String,
    pub message: String,
    pub default_value: String,
    session: Session,
    is_answered: AtomicBool,
    refusals: Arc<AtomicU64>,
}

impl Prompt {
    /// `None` if it has had its answer already.
    pub fn answer(&self, accept: bool, text: Option<String>) -> Option<Answer> {
        let prompt_text = text.or_else(|| Some(self.default_value.clone()));
        (!self.is_answered.swap(true, Ordering::SeqCst)).then(|| {
            self.refusals
                .fetch_add(u64::from(self.kind == "beforeunload" && !accept), Ordering::SeqCst);
            self.session.call(HandleJavaScriptDialogParams { accept, prompt_text })
        })
    }

    /// An open dialog would block the click that opened it.
    pub fn answer_by_default(&self) {
        drop(self.answer(self.kind == "beforeunload", None));
    }
}

impl Tracker {
    pub fn dialog_opened(&self, session: &Session, params: &Value) {
        let prompt = Arc::new(Prompt {
            kind: text_at(params, "/type"),
            message: text_at(params, "/message"),
            default_value: text_at(params, "/defaultPrompt"),
            session: session.clone(),
            is_answered: AtomicBool::new(false),
            refusals: Arc::clone(&self.state().frames.refusals),
        });
        match self.ruled(|rules| rules.on_dialog.clone()) {
            Some(handler) => handler(Arc::clone(&prompt)),
            None => prompt.answer_by_default(),
        }
        self.group.note(&self.id, Happening::Dialog(prompt));
    }
}
