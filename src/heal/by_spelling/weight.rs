//! The weights and thresholds of healing by spelling, which finds the element that a broken locator
//! meant by making small changes to the locator. Each change has a weight, and the confidence in a
//! candidate element is the product of the weights of the changes that it needs.

/// An id or class has the same words in another spelling.
pub const RESPELLED: f64 = 0.95;
/// The element has the same id and another tag.
pub const TAG_CHANGED: f64 = 0.92;
/// A wrapper was added, or a container that only served layout was removed.
pub const LAYOUT_CHANGED: f64 = 0.92;
/// A text has another spelling.
pub const TEXT_RESPELLED: f64 = 0.9;
/// The generated number or hash in an identifier has changed.
pub const NEW_CODE: f64 = 0.9;
/// An identifier has moved to another attribute, such as from `id` to `data-testid`.
pub const MOVED_ATTRIBUTE: f64 = 0.92;
/// The description that the test gave with `.describe(…)` contains the element's name.
pub const DESCRIBED: f64 = 0.86;
/// An identifier has gained or lost a word for the kind of element, such as `btn`.
pub const KIND_WORD: f64 = 0.84;
/// A class or a meaningful container is gone, or a text has moved between a label and an attribute.
pub const PART_LEFT_OUT: f64 = 0.8;
/// The identifier in the locator spells the element's name, as `#login-btn` does "Log in".
pub const NAMED_BY_TEXT: f64 = 0.76;
/// The least confidence with which an action may go on with a candidate.
pub const ENOUGH_TO_ACT: f64 = 0.7;
/// The least confidence with which a read or an assertion may go on with a candidate. If an earlier
/// step of the test has healed the same locator, `ENOUGH_TO_ACT` applies instead.
pub const ENOUGH_TO_READ: f64 = 0.85;
/// How far the best candidate's confidence must be above that of the next.
pub const MARGIN: f64 = 0.15;
