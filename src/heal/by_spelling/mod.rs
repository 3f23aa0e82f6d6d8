//! Healing without memory: finding the element that a broken locator meant, when no passing run has
//! stored a description of that element. The only evidence is the locator's own words and the
//! description that the test gave with `.describe(…)`.
//!
//! The locator is read as a chain of links, one for each element on the way to the target. Each
//! link has conditions, such as a tag or a class. A condition that no element of the page meets is
//! stale, and may be respelled or left out. A condition that some element still meets is not
//! respelled. Start reading at `decide`.

pub(super) mod decide;
mod edit;
mod generated_codes;
mod locator_chain;
mod match_chain;
mod match_link;
mod match_name;
mod weight;
