//! Healing, which is finding the element that a broken locator meant, with the help of an AI model.
//! This module holds the list of elements that the model is shown, and the checks on what it
//! chooses. The model is trusted with little more than judging whether two names, such as "Log in"
//! and "Sign in", mean the same. Every other rule of healing still applies: for example, the
//! element must be of the right kind and in the right place.

pub(super) mod allowed_moves;
pub(super) mod choice;
mod choice_rules;
pub(super) mod element_list;
pub(super) mod similar_names;
