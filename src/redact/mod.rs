//! Keeps secrets out of all text that is printed, written to a file or sent to a model.

mod scrubber;
pub(crate) mod secret;
pub(crate) mod terminal;
mod urls;

pub(crate) use scrubber::{
    Scrubber, has_credential_name, is_credential, is_telling, looks_like_token,
};
pub(crate) use secret::MASK;
pub use secret::Secret;
pub(crate) use urls::{mask_url_credentials, without_credentials, without_url_secrets};
