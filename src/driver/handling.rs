//! The options that only some steps take.

use super::{Chord, MouseButton};

/// What the user has said about how a step is to be done.
#[derive(Clone, Debug, Default)]
pub(crate) struct Handling {
    /// Without the checks that the element can take it.
    pub force: bool,
    pub button: MouseButton,
    pub click_count: Option<u32>,
    /// In how many moves the mouse goes its way.
    pub steps: Option<u32>,
    /// The only modifiers that are down during the gesture.
    pub modifiers: Option<Chord>,
    /// From the top left corner of the element's padding.
    pub position: Option<[f64; 2]>,
    /// The same where a drag ends.
    pub drop_position: Option<[f64; 2]>,
    /// An assertion reads text as it is drawn.
    pub uses_inner_text: bool,
    /// For a navigation.
    pub referer: Option<String>,
}
