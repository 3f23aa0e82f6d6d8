//! Splits and compares the texts and identifiers that healing works with.

pub(super) mod compare;
pub(super) mod identifier;
#[cfg(test)]
mod tests;
pub(super) mod words;
