//! Plain data about pages: parsed locators, and captured documents. No browser is involved.

mod capture;
mod clause;
mod css;
mod effect;
mod fingerprint;
mod js_regex;
mod matcher;
mod role_selector;
mod selector;
mod selector_syntax;
mod tokens;

pub use capture::{Capture, Node, NodeId};
pub(crate) use capture::{Glance, MASKED, Tree};
pub(crate) use clause::{Clause, attribute_css, identifier_css};
pub(crate) use css::{Combinator, Compound, Css, Simple};
pub use effect::{Effect, RequestShape};
pub use fingerprint::{Fingerprint, Likeness, NameSource, Sort};
pub(crate) use matcher::{Matcher, normalise, rust_literal};
pub(crate) use selector::{Alias, Part, Query, Selector, TEST_ID};
pub(crate) use tokens::{is_token, without_tokens};
