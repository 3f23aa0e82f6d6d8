//! Reads the text files that users edit or save.
//!
//! A file is read as UTF-8, or as UTF-16 if its byte order mark says so. Notepad and PowerShell
//! write such marks.

use std::io;
use std::path::Path;

/// Reads a file. It is an error of the kind `InvalidData` if some bytes are not valid text.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    match decode(path)? {
        (text, false) => Ok(text),
        (_, true) => Err(io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8")),
    }
}

/// Reads a file, and turns bytes that are not valid text into U+FFFD. This suits a file in which
/// such bytes may do no harm, as in a comment.
pub(crate) fn read_lossy(path: &Path) -> io::Result<String> {
    Ok(decode(path)?.0)
}

/// Returns the file's text, and whether some of its bytes were not valid.
fn decode(path: &Path) -> io::Result<(String, bool)> {
    let bytes = std::fs::read(path)?;
    let (text, _encoding, has_invalid_bytes) = encoding_rs::UTF_8.decode(&bytes);
    Ok((text.into_owned(), has_invalid_bytes))
}

/// Returns serde's message for a JSON file, without the value that it may quote, which could be a
/// session token. `wanted_form` completes the sentence "it is not …".
pub(crate) fn describe_json_error(error: &serde_json::Error, wanted_form: &str) -> String {
    let message = error.to_string();
    match message.rsplit_once(", expected ").filter(|_| error.is_data()) {
        Some((_, wanted)) => format!("it is not {wanted_form}: expected {wanted}"),
        None => message,
    }
}
