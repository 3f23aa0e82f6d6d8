//! Ranks a page's elements by their similarity to the element that a broken locator found in
//! passing runs. The ranking picks the element that is proposed to the user when a step (a call of
//! the test, such as a click) fails. It also orders the list of elements that an AI model is shown.
//! The ranking alone never makes a step go on with an element (a heal), since opposite actions such
//! as "Publish" and "Unpublish" look as similar as two wordings of one action do.

pub(super) mod ranking;
mod score;
mod word_profile;
