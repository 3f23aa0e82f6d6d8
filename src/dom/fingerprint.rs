//! What is remembered of an element. These types are part of the memory files' format.
#![allow(missing_docs, reason = "public only for the benchmarks")]

use serde::{Deserialize, Serialize};

/// An element as text and numbers. What it lacks is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fingerprint {
    pub tag: String,
    pub role: String,
    /// The broad sort of thing that it is, such as `press` or `field`.
    pub sort: String,
    /// An input's type.
    #[serde(rename = "type")]
    pub input_type: String,
    /// Its accessible name, or else its text, without any badge.
    pub name: String,
    /// Whether that name is the text within it, and so what a text assertion looks at.
    pub name_is_text: bool,
    /// Its title, placeholder and the like, where they differ from its name.
    pub hint: String,
    pub id: String,
    pub test_id: String,
    /// Its `name` attribute.
    pub field: String,
    pub href: String,
    /// What a checkbox, a radio button or a button submits. Never what was typed.
    pub value: String,
    pub class: String,
    /// The classes and file names of its icons.
    pub icon: String,
    /// The values of its other telling attributes.
    pub data: String,
    /// The text beside it, then beside each of its ancestors that has any.
    pub around: Vec<String>,
    /// The few words just before it, or its column's header.
    pub caption: String,
    /// The text of the row that it is in, but for its own.
    pub row: String,
    /// The place of that row among its siblings, from 1.
    pub row_number: usize,
    /// The heading that it comes under.
    pub heading: String,
    /// The ids and classes of its ancestors, nearest first.
    pub ancestors: String,
    /// The tags from it outwards.
    pub path: String,
    /// Left, top, width and height on the page.
    #[serde(rename = "box")]
    pub bounds: Vec<i32>,
}

/// An element, and how it differed from those most like it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Likeness {
    pub element: Fingerprint,
    pub look_alikes: Vec<Fingerprint>,
    /// Its place, from 1, among the elements of its sort and name, and their number.
    pub twins: Vec<usize>,
    /// The words near it that were near none of those twins; or, joined by `+`, words of which
    /// each twin lacked one, and then `#` if some lacked none.
    pub keys: String,
}
