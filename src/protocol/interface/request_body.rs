//! The body of a request that a page has sent, decoded from base64 only when something reads it.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

type Decode = Box<dyn FnOnce() -> Vec<u8> + Send>;

/// The bytes of a request's body, which are decoded when they are first read. Most bodies are never
/// read, and a debug build takes seconds to decode a large body. Clones share the bytes.
#[derive(Clone)]
pub(crate) struct RequestBody {
    bytes: Arc<LazyLock<Vec<u8>, Decode>>,
    /// An upper limit for the bytes of memory that the body takes.
    pub size: usize,
}

impl RequestBody {
    /// Returns the body that consists of these pieces, each of which is in base64.
    pub(in crate::protocol) fn from_base64(pieces: Vec<String>) -> Self {
        let size = pieces.iter().map(String::len).sum();
        let decode = move || {
            let mut bytes = Vec::new();
            pieces.iter().for_each(|piece| drop(STANDARD.decode_vec(piece, &mut bytes)));
            bytes
        };
        Self { bytes: Arc::new(LazyLock::new(Box::new(decode))), size }
    }

    /// Returns whether the two bodies are clones of each other. The bytes are not compared.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.bytes, &other.bytes)
    }
}

impl From<Vec<u8>> for RequestBody {
    fn from(bytes: Vec<u8>) -> Self {
        Self { size: bytes.len(), bytes: Arc::new(LazyLock::new(Box::new(move || bytes))) }
    }
}

impl Deref for RequestBody {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}
