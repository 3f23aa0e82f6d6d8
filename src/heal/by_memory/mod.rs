//! Healing from *memory*, which is what passing runs have recorded about each element. To heal is
//! to find the element that a broken locator meant. An element is the remembered one if a user
//! would see the same thing: the same kind, name and place on the page, and no other like it. No
//! similarity score takes part in that decision. A control with a new name can still be recognised
//! by the address that it links to, or by the requests that a click on it sends.
//!
//! A *twin* is another element with the same name and place. A *look-alike* is a nearby element of
//! the same kind with a different name. Start reading at `decide`.

pub(super) mod candidate;
pub(super) mod decide;
pub(super) mod element_change;
pub(super) mod identify;
pub(super) mod locator_constraints;
pub(super) mod look_alikes;
pub(super) mod remember;
pub(super) mod renamed_control;
mod repairs;
mod same_icon;
mod same_markup;
pub(super) mod same_name;
pub(super) mod same_place;
pub(super) mod twins;
