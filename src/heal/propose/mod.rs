//! Ranks a page's elements by their similarity to a remembered one. The ranking picks the element
//! that a failed step proposes to the user, and orders the list that an AI model is shown. It never
//! decides a heal, since opposite actions look as similar as rewordings do.

pub(super) mod ranking;
mod score;
mod word_profile;
