//! Takes screenshots: plain ones, ones that are the same from run to run, and ones in which secrets
//! are blanked out. Also highlights an element for a person who is watching the test.

pub(super) mod highlight;
mod plain;
pub(super) mod privacy;
pub(super) mod stable;

pub(crate) use highlight::{highlight, mark, remove_marks};
pub(crate) use plain::{place_on_screen, viewport, viewport_without_caret};
pub(crate) use privacy::{apply_masks, masked_viewport};
pub(crate) use stable::take_stable;
