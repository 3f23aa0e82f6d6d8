//! What a context's pages have logged and fetched, and the credentials that they have used.

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::console::printed_message;
use super::journal::Happening;
use super::world::text_at;
use super::{Exchange, Group};
use crate::redact::is_credential;

const MESSAGES_KEPT: usize = 1000;
const LONGEST_MESSAGE: usize = 2000;
const TOKENS_KEPT: usize = 500;

#[derive(Clone)]
pub(crate) struct Message {
    pub at: Instant,
    pub level: String,
    pub text: String,
}

impl Group {
    pub(super) fn note_message(&self, method: &str, params: &Value) {
        let (level, mut text) = printed_message(method, params);
        if let Some((end, _)) = text.char_indices().nth(LONGEST_MESSAGE) {
            text.replace_range(end.., "…");
        }
        let messages = &mut self.state().messages;
        if messages.len() == MESSAGES_KEPT {
            messages.pop_front();
        }
        messages.push_back(Message { at: Instant::now(), level, text });
    }

    /// `headers` are those of a request as it went out.
    pub(super) fn note_credentials(&self, headers: &Value) {
        let mut tokens = Vec::new();
        for (name, value) in headers.as_object().into_iter().flatten() {
            let value = value.as_str().unwrap_or_default();
            match name.to_lowercase().as_str() {
                "authorization"
                | "proxy-authorization"
                | "x-api-key"
                | "x-auth-token"
                | "x-csrf-token"
                | "x-xsrf-token" => {
                    tokens.push(value.split_once(' ').map_or(value, |(_scheme, token)| token));
                }
                "cookie" => {
                    let cookies = value.split("; ").filter_map(|cookie| cookie.split_once('='));
                    tokens.extend(
                        cookies
                            .filter(|(name, value)| is_credential(name, value))
                            .map(|(_, value)| value),
                    );
                }
                _ => {}
            }
        }
        if !tokens.is_empty() {
            let known = &mut self.state().tokens;
            known.extend(
                tokens.into_iter().map(str::to_owned).take(TOKENS_KEPT.saturating_sub(known.len())),
            );
        }
    }

    /// The credentials that have been sent since this was last asked.
    pub fn sent_tokens(&self) -> Vec<String> {
        std::mem::take(&mut self.state().tokens).into_iter().collect()
    }

    /// Those among its cookies, which need never have been sent.
    pub async fn stored_tokens(&self) -> Vec<String> {
        let cookies = self.cookies().await.unwrap_or_default();
        let pairs =
            cookies.iter().map(|cookie| (text_at(cookie, "/name"), text_at(cookie, "/value")));
        pairs.filter(|(name, value)| is_credential(name, value)).map(|(_, value)| value).collect()
    }

    pub fn messages(&self) -> Vec<Message> {
        self.state().messages.iter().cloned().collect()
    }

    pub fn exchanges(&self) -> Vec<Arc<Exchange>> {
        let request = |happening: &Happening| match happening {
            Happening::Request(exchange) => Some(Arc::clone(exchange)),
            _ => None,
        };
        self.state().journal.all().filter_map(request).collect()
    }
}
