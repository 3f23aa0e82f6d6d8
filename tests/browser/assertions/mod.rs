//! Tests of `expect`, page snapshots and screenshots.

mod page_snapshots;
mod properties_and_error_parts;
mod screenshots;
mod states_lists_and_polling;
mod text_and_visibility;
