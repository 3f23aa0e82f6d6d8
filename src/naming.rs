//! Names for files and for content.

/// A path such as `e2e::cart::adds` as `e2e__cart__adds`, with nothing in it that Windows refuses.
pub(crate) fn file_stem(path: &str) -> String {
    let is_refused = |letter: char| letter.is_control() || r#"<>:"/\|?*"#.contains(letter);
    path.replace("::", "__").replace("r#", "").replace(is_refused, "_")
}

/// Twelve hex digits of FNV-1a. Digests are stored, so the function may never change.
pub fn digest(bytes: &[u8]) -> String {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    let hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{:012x}", (hash ^ (hash >> 48)) & 0xffff_ffff_ffff)
}
