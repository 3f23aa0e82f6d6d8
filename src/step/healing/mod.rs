//! Heals a locator that no longer matches its element. A step tries this when waiting and retrying
//! have not found the element.
//!
//! The `heal` module decides which element is meant, from a copy of the page. This module decides
//! when to ask that module, checks its answer in the live page, and reports the result.
//! `heal_stage.rs` is the entry point. `docs/healing.md` has the rules for users.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find.

mod ask_healer;
pub mod empty_counts;
mod fixes;
pub mod heal_stage;
pub mod model_choice;
pub mod other_element;
mod prepare;
mod proposal;
pub mod results;
pub mod stale_check;
pub mod state;
pub mod timing;
pub mod trace;
pub mod trial;

pub(super) use fixes::{fix_without_replacements, holds_secret};
pub(super) use prepare::with_heal_request;
