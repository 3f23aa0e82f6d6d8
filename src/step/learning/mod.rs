//! Teaches a test's memory about the elements that its steps use. Memory is a committed file for each
//! test, from which a later run can recognise an element whose locator has broken.

pub mod click_effects;
pub mod observer;
