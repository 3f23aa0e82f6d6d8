//! Small helpers that many modules share: file names and paths, digests and random ids, media
//! types, and timestamps.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

// File names and paths

/// Turns a Rust path such as `e2e::cart::adds` into a file name such as `e2e__cart__adds`. The `r#`
/// of a raw identifier is dropped, and characters that Windows does not allow in file names become
/// `_`.
pub(crate) fn file_stem(path: &str) -> String {
    let is_refused = |letter: char| letter.is_control() || r#"<>:"/\|?*"#.contains(letter);
    path.replace("::", "__").replace("r#", "").replace(is_refused, "_")
}

/// Appends the project's name to the stem of a test's file, so that each project has its own file.
pub(crate) fn with_project(stem: String, project: Option<&str>) -> String {
    match project {
        Some(project) => format!("{stem}@{project}"),
        None => stem,
    }
}

/// Returns `name` if it has at most `longest` bytes. Otherwise cuts it, and appends a digest of the
/// whole name so that different names stay different.
pub(crate) fn shortened(name: &str, longest: usize) -> String {
    if name.len() <= longest {
        return name.to_owned();
    }
    let end = format!("-{}", digest(name.as_bytes()));
    let start = name
        .char_indices()
        .take_while(|(at, letter)| at + letter.len_utf8() + end.len() <= longest);
    start.map(|(_, letter)| letter).chain(end.chars()).collect()
}

/// Finds a source file on disk from the name that the compiler gives it, as in `file!()`. That name
/// is relative to the workspace's root, which is `package_dir` or a folder above it.
pub(crate) fn source_path(package_dir: &Path, file: &str) -> Option<PathBuf> {
    let found = package_dir.ancestors().map(|root| root.join(file)).filter(|path| path.is_file());
    let found: Vec<PathBuf> = found.collect();
    // Several ancestors may have such a file. A workspace member's files are named with the
    // member's folder, as in `app/tests/e2e.rs`, so such a name joined to the workspace's root is a
    // path inside `package_dir`. Take the outermost ancestor that gives such a path. If none does,
    // take the nearest ancestor that has the file.
    found.iter().rfind(|path| path.starts_with(package_dir)).or(found.first()).cloned()
}

// Digests and random ids

/// Hashes `bytes` with FNV-1a into twelve hex digits. Digests are stored in users' files, so this
/// function must never change.
pub fn digest(bytes: &[u8]) -> String {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    let hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{:012x}", (hash ^ (hash >> 48)) & 0xffff_ffff_ffff)
}

/// Returns sixteen random hex digits, which differ between calls, threads and processes.
pub fn unique_id() -> String {
    format!("{:016x}", random_generator().u64(..))
}

/// Returns a new random number generator, seeded with randomness from the operating system.
///
/// Use this and not fastrand's free functions or `Rng::new`. Those draw on a thread-local generator
/// that a user's test may have seeded with `fastrand::seed`. Our values would then repeat between
/// tests, and our draws would change the sequence that the test expects. That generator's default
/// seed is also only the time and the thread's id, which two processes can share.
pub(crate) fn random_generator() -> fastrand::Rng {
    // Each `RandomState` has different keys, which derive from the system's random source.
    fastrand::Rng::with_seed(RandomState::new().hash_one(std::process::id()))
}

// Media types

/// Returns the `Content-Type` for a file, by its extension.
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

// Time

/// Returns the current time in milliseconds since 1970, the form in which times are saved in a
/// test's results.
pub fn timestamp() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_neither_depend_on_nor_disturb_a_generator_that_a_test_has_seeded() {
        let [first, second] = [(); 2].map(|()| {
            fastrand::seed(7);
            unique_id()
        });
        assert_ne!(first, second);
        assert_eq!(fastrand::u64(..), fastrand::Rng::with_seed(7).u64(..));
    }
}
