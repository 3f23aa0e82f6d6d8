//! Describes the effect of a click: the requests that the click made the page send.
//!
//! A passing test stores the effect in its memory file, a committed file that describes the test's
//! elements. If the control's text changes later, a control that has the same effect can be
//! recognised as the same control. These types are part of the format of memory files, so their
//! serialized names must not change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::sorting;

/// The requests that one click caused.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClickEffect {
    /// The click's first requests that change state (any method but GET, HEAD and OPTIONS) or load
    /// a page: those that were sent before any of them was answered.
    pub requests: Vec<RequestShape>,
    /// The requests that only read data, from the same period as `requests`. A message from the
    /// server may have caused them instead of the click. So a later click counts as having the same
    /// effect whether it sends them or not.
    pub optional_reads: Vec<RequestShape>,
    /// The requests that change state or load a page, and that were sent after a response arrived.
    /// A page load among them is stored without fields, since its URL may contain the id of a
    /// record that the click has just created.
    pub later_requests: Vec<RequestShape>,
    /// Whether the click also did something that cannot be compared, such as sending a WebSocket
    /// message.
    pub is_opaque: bool,
    /// Short digests of the names of the controls near the clicked control, before and after the
    /// click. A control with one of these names is not new, so it is not taken for the clicked
    /// control under a new name.
    pub known_controls: Vec<String>,
}

/// A request, without the details that differ from run to run.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RequestShape {
    /// The HTTP method, in capitals.
    pub method: String,
    /// The URL's path. The host comes before it if the request goes to another host than the
    /// page's.
    pub route: String,
    /// The fields that the request sends, by name. A value is stored as `typed 1` if it is the
    /// first text that the test typed (and so on), as `page 1` if it is the first id in the page's
    /// URL (and so on), as `*` if it varies between runs, and otherwise as a digest.
    pub fields: BTreeMap<String, String>,
}

impl RequestShape {
    pub(crate) fn changes_state(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    /// Returns whether both requests have the same method, route and field names. The values of the
    /// fields are ignored.
    pub(crate) fn is_same_but_for_values(&self, other: &Self) -> bool {
        (&self.method, &self.route) == (&other.method, &other.route)
            && self.fields.keys().eq(other.fields.keys())
    }

    /// Returns the names of the fields that only one of the requests has, or whose values differ.
    pub(crate) fn differing_fields<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let mut names: Vec<&str> = Vec::new();
        for fields in [&self.fields, &other.fields] {
            for name in fields.keys() {
                if self.fields.get(name) != other.fields.get(name) {
                    names.push(name);
                }
            }
        }
        sorting::sort(&mut names);
        names.dedup();
        names
    }
}

impl std::fmt::Display for RequestShape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.route)
    }
}

impl ClickEffect {
    /// Returns the effect of a click that did something which cannot be compared.
    pub(crate) fn opaque() -> Self {
        Self { is_opaque: true, ..Self::default() }
    }

    /// Returns whether both effects have the same `requests`, ignoring the values of their fields,
    /// and agree in `is_opaque`.
    pub(crate) fn is_same_but_for_values(&self, other: &Self) -> bool {
        self.is_opaque == other.is_opaque
            && self.requests.len() == other.requests.len()
            && self
                .requests
                .iter()
                .zip(&other.requests)
                .all(|(one, other)| one.is_same_but_for_values(other))
    }

    /// Returns whether this effect can identify a control: it has requests, and nothing that cannot
    /// be compared.
    pub(crate) fn is_comparable(&self) -> bool {
        !self.is_opaque && !self.requests.is_empty()
    }

    /// Returns whether the click did nothing but load pages and read data.
    pub(crate) fn only_reads(&self) -> bool {
        !self.is_opaque && !self.all_requests().any(RequestShape::changes_state)
    }

    pub(crate) fn all_requests(&self) -> impl Iterator<Item = &RequestShape> {
        self.requests.iter().chain(&self.optional_reads).chain(&self.later_requests)
    }
}
