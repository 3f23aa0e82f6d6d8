//! Healing, which is finding the element that a broken locator meant, with the help of an AI model.
//! This module holds the list of elements that the model is shown, and the checks on what it
//! chooses. The model only judges whether two names mean the same. Every other rule of healing
//! still applies.

pub(super) mod allowed_moves;
pub(super) mod choice;
mod choice_rules;
pub(super) mod element_list;
pub(super) mod similar_names;
