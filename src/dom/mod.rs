//! Plain data about pages: parsed locators, and captured documents. No browser is involved.

mod capture;
mod clause;
mod css;
mod fingerprint;
mod js_regex;
mod matcher;
mod selector;

pub use capture::{Capture, Node, NodeId};
pub(crate) use capture::{Glance, Tree};
pub(crate) use clause::{Clause, attribute_css, identifier_css};
pub(crate) use css::{Combinator, Css, Simple};
pub use fingerprint::{Fingerprint, Likeness};
pub(crate) use matcher::{Matcher, normalise, rust_literal};
pub(crate) use selector::{Alias, Part, Query, Selector, TEST_ID};
