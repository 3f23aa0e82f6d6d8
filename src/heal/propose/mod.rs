//! Ranks a page's elements by their similarity to the element that a broken locator found in
//! passing runs. The ranking picks the element that a failed step proposes to the user, and orders
//! the list that an AI model is shown. The ranking alone never makes a step go on with an element
//! (a heal), since opposite actions such as "Publish" and "Unpublish" look as similar as rewordings
//! do.

pub(super) mod ranking;
mod score;
mod word_profile;
