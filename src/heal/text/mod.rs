//! Splits and compares the texts and identifiers that healing works with. Healing is finding the
//! element that a broken locator meant.

pub(super) mod compare;
pub(super) mod identifier;
#[cfg(test)]
mod tests;
pub(super) mod words;
