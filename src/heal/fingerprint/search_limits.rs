//! Limits on how much of the page around an element is read to describe where the element is, for
//! example under which heading or beside which text. If the element's locator breaks, a later run
//! of the test uses that description to find the element again.
//!
//! The description is made from a partial copy of the page, which the script `surroundings.js`
//! takes in the browser. That copy must include everything that these limits allow to be read.

/// How many siblings before and after an element are searched for text. The page script
/// `surroundings.js` must capture at least as many.
pub(super) const SIBLINGS_ON_EACH_SIDE: usize = 5;

/// How many elements within one sibling or heading are searched for text. The page script
/// `surroundings.js` must capture at least as many.
pub(super) const ELEMENTS_OF_A_SIBLING: usize = 30;

/// How many elements within one row, such as a table row or a card in a list, are searched for
/// text. The page script `surroundings.js` must capture at least as many.
pub(super) const ELEMENTS_OF_A_ROW: usize = 80;
