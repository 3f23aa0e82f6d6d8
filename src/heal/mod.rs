//! Healing: decides whether an element of the page is the one that a broken locator meant.
//!
//! This module uses no browser and no files. It works on a *capture*, which is a copy of the page's
//! DOM, and on *memory*, which is what passing runs recorded about each element. `docs/healing.md`
//! has the rules.
//!
//! Start reading at `decide`. It heals `by_memory` if the element was remembered, and `by_spelling`
//! (such as `#log-in` for `#logIn`) if not. `by_model` checks an AI model's choice. When nothing
//! heals, `propose` picks an element to suggest to the user. `replacement` writes the new locators,
//! both for a healed element and for a suggested one.

mod brittle_locator;
mod by_memory;
mod by_model;
mod by_spelling;
mod containers;
mod decide;
mod describe;
mod fingerprint;
mod geometry;
mod heal_request;
mod outcome;
mod propose;
mod recognize;
mod replacement;
mod request_shape;
mod similar_elements;
mod stale_check;
mod text;

pub use brittle_locator::MarkupUse;
pub(crate) use brittle_locator::{markup_drift, only_identifies};
pub(crate) use by_memory::element_change::{ElementChange, compare_with_remembered};
pub(crate) use by_memory::look_alikes::is_remembered_look_alike;
pub(crate) use by_memory::renamed_control::control_digest;
pub(crate) use by_model::allowed_moves::{check_move, open_dialogs};
pub(crate) use by_model::choice::ModelChoice;
pub(crate) use by_model::element_list::{
    are_same_peers, element_describer, elements_for_model, peer_texts,
};
pub(crate) use by_model::similar_names::has_variant_id;
pub(crate) use decide::{check_model_choice, closest_candidates, decide};
pub(crate) use describe::describe;
pub(crate) use heal_request::{HealRequest, Property, Purpose};
pub(crate) use outcome::{ClauseMeaning, Evidence, HealRefusal, ReplacementLocator, Substitute};
pub(crate) use recognize::{find_remembered, identifies_element, remember};
pub(crate) use replacement::locators::{by_role_and_name, locators_for, standalone_locators};
pub(crate) use request_shape::{OutgoingRequest, RunVariables, shape_of};
pub(crate) use similar_elements::describe_similar_elements;
pub(crate) use stale_check::{AbsenceLocator, text_digest};
#[cfg(feature = "benchmark-hooks")]
pub(crate) use {fingerprint::fingerprinter::Fingerprinter, propose::ranking::Shortlist};
