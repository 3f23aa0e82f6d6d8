//! The options that only some steps take.

use super::{Chord, MouseButton};

/// What the user has said about how a step is to be done.
#[derive(Clone, Debug, Default)]
pub(crate) struct Handling {
    /// The action does not check that its element is visible, enabled, still and uncovered.
    pub force: bool,
    pub button: MouseButton,
    pub click_count: Option<u32>,
    /// The number of moves in which the mouse travels to its target.
    pub steps: Option<u32>,
    /// The only modifiers that are down during the gesture.
    pub modifiers: Option<Chord>,
    /// The point to act at, in pixels from the top left corner of the element's padding.
    pub position: Option<[f64; 2]>,
    /// The point at which a drag ends, measured in the same way on the element that it is dropped on.
    pub drop_position: Option<[f64; 2]>,
    /// An assertion reads text as it is drawn.
    pub uses_inner_text: bool,
    /// The `Referer` header that a navigation sends.
    pub referer: Option<String>,
}
