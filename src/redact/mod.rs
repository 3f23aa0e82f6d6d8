//! Keeps secrets out of all text that is printed, written to a file or sent to a model.
//! [`Redactor`] masks the secrets, and all such text passes through it.

mod credentials;
mod escape;
mod redactor;
pub(crate) mod secret;
mod secret_list;
pub(crate) mod terminal;
mod urls;

pub(crate) use credentials::{
    CREDENTIAL_FIELD, find_tokens_in_field, has_credential_name, is_credential, is_distinctive,
    looks_like_token,
};
pub use escape::{controls_display, escape_commands};
pub(crate) use redactor::{JsonMasking, Redacted, Redactor};
pub(crate) use secret::MASK;
pub use secret::Secret;
pub(crate) use urls::{mask_all_url_values, mask_url_credentials};
