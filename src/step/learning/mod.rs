//! Notes in a test's memory the elements that its steps (clicks, assertions and so on) use. Memory
//! is a committed file for each test, from which a later run can recognise an element whose locator
//! has broken.

pub mod click_effects;
pub mod observer;
