//! The body of a request.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

type Decode = Box<dyn FnOnce() -> Vec<u8> + Send>;

/// Bytes that are decoded when they are first read. Most bodies never are, and a debug build takes
/// seconds for a large one. Clones share the bytes.
#[derive(Clone)]
pub(crate) struct RequestBody {
    bytes: Arc<LazyLock<Vec<u8>, Decode>>,
    /// How many bytes of memory it holds at most.
    pub(super) size: usize,
}

impl RequestBody {
    /// The body in the protocol's description of a request, as far as that has it.
    pub(super) fn of_request(request: &Value) -> Option<Self> {
        let Some(entries) = request["postDataEntries"].as_array() else {
            return request["postData"].as_str().map(|text| Vec::from(text).into());
        };
        let pieces = entries.iter().filter_map(|entry| entry["bytes"].as_str());
        let pieces: Vec<String> = pieces.map(str::to_owned).collect();
        let size = pieces.iter().map(String::len).sum();
        let decode = move || {
            let mut bytes = Vec::new();
            pieces.iter().for_each(|piece| drop(STANDARD.decode_vec(piece, &mut bytes)));
            bytes
        };
        Some(Self { bytes: Arc::new(LazyLock::new(Box::new(decode))), size })
    }

    /// Whether one is a clone of the other.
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
