//! Parses the `encrypt_to` setting: the public keys ("recipients") to which traces are encrypted
//! with [age](https://age-encryption.org).
//!
//! The *trace* holds the screenshots and other details that the report shows for a test.

/// Returns an encryptor for all of `keys`. The error for a bad key never shows that key, since the
/// user may have pasted a secret key by mistake.
#[cfg(feature = "age")]
#[allow(deprecated, reason = "most keys in use are X25519 ones")]
pub(crate) fn encryptor(keys: &[String]) -> Result<age::Encryptor, String> {
    let parse = |key: &String| -> Option<Box<dyn age::Recipient>> {
        match key.parse::<age::x25519::Recipient>() {
            Ok(classic) => Some(Box::new(classic)),
            Err(_) => Some(Box::new(key.parse::<age::pq::Recipient>().ok()?)),
        }
    };
    let recipients: Vec<_> = (keys.iter().map(parse).collect::<Option<_>>())
        .ok_or("expected the public key of an age identity, which starts with age1")?;
    age::Encryptor::with_recipients(recipients.iter().map(|recipient| &**recipient))
        .map_err(|_| "post-quantum keys and others cannot be used together".to_owned())
}

/// Always fails, since the crate was built without encryption.
#[cfg(not(feature = "age"))]
pub(crate) fn encryptor(_: &[String]) -> Result<std::convert::Infallible, String> {
    Err("this needs Mendwright's `age` feature; add it in Cargo.toml".to_owned())
}
