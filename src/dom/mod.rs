//! Plain data about pages, which can be used without a browser: parsed locators, copies of
//! documents ("captures"), and the descriptions of elements that are stored between runs
//! ("fingerprints").

mod capture;
mod clause;
mod css;
mod effect;
mod fingerprint;
mod frame_segments;
mod js_regex;
mod matcher;
mod role_selector;
mod selector;
mod selector_literals;
mod selector_syntax;
mod tokens;
mod tree;

pub use capture::{Capture, Node, NodeId};
pub(crate) use capture::{ElementCapture, MASKED};
pub(crate) use clause::{Clause, attribute_css, identifier_css};
pub(crate) use css::{Combinator, CompoundSelector, Css, SimpleSelector};
pub use effect::{ClickEffect, RequestShape};
pub use fingerprint::{ElementKind, Fingerprint, NameSource, RememberedElement};
pub use matcher::rust_literal;
pub(crate) use matcher::{Matcher, normalise};
pub(crate) use selector::{ClauseReplacement, Query, Selector, SelectorPart, TEST_ID};
pub(crate) use tokens::{is_token, without_tokens};
pub(crate) use tree::CaptureTree;
