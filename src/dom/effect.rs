//! What a click set off. These types are part of the memory files' format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The requests by which a click can be recognised when its control has been reworded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Effect {
    /// The requests that change state or load a page, sent before any of them was answered.
    pub requests: Vec<RequestShape>,
    /// The reads of data in the same time. The server may have prompted them by a message,
    /// so a control may send them and need not.
    pub optional_reads: Vec<RequestShape>,
    /// The requests that change state or load a page, and that followed an answer. Those for a page
    /// have no fields, since its address may hold the id of what has just been made.
    pub later_requests: Vec<RequestShape>,
    /// It also did something that cannot be compared, such as sending a socket message.
    pub is_opaque: bool,
    /// Short digests of the names of the controls around it, before the click and after.
    pub known_controls: Vec<String>,
}

/// A request without what differs from run to run.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RequestShape {
    /// In capitals.
    pub method: String,
    /// Its path, after its host if that is not the page's.
    pub route: String,
    /// Each field's name, with a digest of its value, or `typed 1` for the first text that the test
    /// typed, or `*` for a value that varies.
    pub fields: BTreeMap<String, String>,
}

impl RequestShape {
    pub(crate) fn changes_state(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    /// Whether both go to one place with the same fields, whatever their values.
    pub(crate) fn has_form_of(&self, other: &Self) -> bool {
        (&self.method, &self.route) == (&other.method, &other.route)
            && self.fields.keys().eq(other.fields.keys())
    }

    /// The names of the fields that only one of the two has, or whose values differ.
    pub(crate) fn fields_unlike<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let mut names: Vec<&str> =
            self.fields.keys().chain(other.fields.keys()).map(String::as_str).collect();
        names.retain(|name| self.fields.get(*name) != other.fields.get(*name));
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl std::fmt::Display for RequestShape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.route)
    }
}

impl Effect {
    /// The effect of a click that did something which cannot be compared.
    pub(crate) fn opaque() -> Self {
        Self { is_opaque: true, ..Self::default() }
    }

    /// Whether both send the same requests, whatever the values of their fields.
    pub(crate) fn has_form_of(&self, other: &Self) -> bool {
        self.is_opaque == other.is_opaque
            && self.requests.len() == other.requests.len()
            && self.requests.iter().zip(&other.requests).all(|(one, other)| one.has_form_of(other))
    }

    /// Whether another control can be held to it.
    pub(crate) fn is_comparable(&self) -> bool {
        !self.is_opaque && !self.requests.is_empty()
    }

    /// Whether it did no more than ask for pages and data.
    pub(crate) fn only_reads(&self) -> bool {
        !self.is_opaque && !self.all_requests().any(RequestShape::changes_state)
    }

    pub(crate) fn all_requests(&self) -> impl Iterator<Item = &RequestShape> {
        self.requests.iter().chain(&self.optional_reads).chain(&self.later_requests)
    }
}
