//! Keeps a separate clipboard for each context.
//!
//! A browser has only one clipboard, which tests that run side by side would share. So Mendwright's
//! scripts in each document report what a page copies, and make the page read and paste only the
//! content kept here.

use std::sync::Mutex;

use crate::injected::calls::{ScriptContext, clipboard};
use crate::sync::lock;

#[derive(Default)]
pub(in crate::driver) struct Clipboard {
    /// What a page of the context has copied last, as JSON text.
    content: Mutex<Option<String>>,
}

impl Clipboard {
    pub fn set(&self, content: &str) {
        *lock(&self.content) = Some(content.to_owned());
    }

    /// Sends the content, if there is any, to a document. Each document needs its own copy, since a
    /// paste event cannot wait for an answer from Rust.
    pub fn send_to(&self, document: &ScriptContext) {
        if let Some(content) = &*lock(&self.content) {
            clipboard::set_content(document, content);
        }
    }

    /// Answers a document that has asked to read the clipboard.
    pub fn answer_read(&self, document: &ScriptContext) {
        let content = lock(&self.content).clone();
        clipboard::answer_read(document, content.as_deref());
    }
}
