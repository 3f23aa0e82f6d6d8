//! Reads the text files that users edit or save.

use std::io;
use std::path::Path;

/// Reads a file as UTF-8, or as UTF-16 if its byte order mark says so. Notepad and PowerShell write
/// such marks. Bytes that are not valid in the file's encoding become U+FFFD.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    let bytes = std::fs::read(path)?;
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}
