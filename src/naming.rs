//! Names for files and for content.

use std::path::{Path, PathBuf};

/// A path such as `e2e::cart::adds` as `e2e__cart__adds`, with nothing in it that Windows refuses.
pub(crate) fn file_stem(path: &str) -> String {
    let is_refused = |letter: char| letter.is_control() || r#"<>:"/\|?*"#.contains(letter);
    path.replace("::", "__").replace("r#", "").replace(is_refused, "_")
}

/// `name` if it has at most `longest` bytes, and otherwise its start with a digest of all of it.
pub(crate) fn shortened(name: &str, longest: usize) -> String {
    if name.len() <= longest {
        return name.to_owned();
    }
    let end = format!("-{}", digest(name.as_bytes()));
    let start =
        name.char_indices().take_while(|(at, it)| at + it.len_utf8() + end.len() <= longest);
    start.map(|(_, letter)| letter).chain(end.chars()).collect()
}

/// Twelve hex digits of FNV-1a. Digests are stored, so the function may never change.
pub fn digest(bytes: &[u8]) -> String {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    let hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{:012x}", (hash ^ (hash >> 48)) & 0xffff_ffff_ffff)
}

/// The media type that goes with a file's name.
pub(crate) fn media_type(path: &Path) -> &'static str {
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "html" | "htm" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "txt" | "md" => "text/plain; charset=utf-8",
        "csv" => "text/csv",
        "json" | "map" => "application/json",
        "webmanifest" => "application/manifest+json",
        "wasm" => "application/wasm",
        "xml" => "application/xml",
        "pdf" => "application/pdf",
        "zip" => "application/zip",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "ico" => "image/x-icon",
        "woff" => "font/woff",
        "woff2" => "font/woff2",
        "ttf" => "font/ttf",
        "otf" => "font/otf",
        "mp3" => "audio/mpeg",
        "wav" => "audio/wav",
        "ogg" => "audio/ogg",
        "mp4" => "video/mp4",
        "webm" => "video/webm",
        _ => "application/octet-stream",
    }
}

/// The time as records keep it: in milliseconds since 1970.
pub fn timestamp() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// Sixteen random hex digits.
pub fn unique_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!(
        "{:016x}",
        RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now()))
    )
}

/// The compiler names a file from the workspace's root, which is the package's folder or above it.
pub(crate) fn source_path(package_dir: &Path, file: &str) -> Option<PathBuf> {
    let found = package_dir.ancestors().map(|root| root.join(file)).filter(|path| path.is_file());
    let found: Vec<PathBuf> = found.collect();
    // A member's `tests/e2e.rs` is named with the member's folder, so the package itself is the
    // root only if nothing above leads into it.
    found.iter().rfind(|path| path.starts_with(package_dir)).or(found.first()).cloned()
}
