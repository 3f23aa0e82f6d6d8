//! The state and the operations of a page as a whole: its frames, navigation, pending work,
//! console, dialogs and scripts.

pub(super) mod console;
pub(super) mod dialogs;
pub(super) mod document;
pub(super) mod evaluate;
pub(super) mod exposed;
pub(super) mod frames;
mod inspect;
pub(super) mod navigate;
pub(super) mod pending_work;
pub(super) mod settle_state;
pub(super) mod tracker;
pub(super) mod wait_until;
mod workers;

pub(crate) use document::{
    install_missing_scripts, require_loaded_document, require_loaded_document_of,
    require_not_navigating_away, unconfirmed_error_documents,
};
pub(crate) use evaluate::{evaluate, evaluate_in_worker};
pub(crate) use inspect::{
    bring_to_front, content, diagnostics, distinct_errors, document_state, has_had_input,
    last_input_effects, pdf, raw_command, take_last_point, title, url,
};
pub(crate) use navigate::{
    check_current_document_loaded, check_loaded, go_back, go_forward, has_first_document, navigate,
    reload, request_of_last_navigation, write_document,
};
pub(crate) use pending_work::{has_timer_within, next_frame, recent_change};
