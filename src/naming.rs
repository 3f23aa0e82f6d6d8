//! File names for tests.

/// A path such as `e2e::cart::adds` as `e2e__cart__adds`, with nothing in it that Windows refuses.
pub(crate) fn file_stem(path: &str) -> String {
    let is_refused = |letter: char| letter.is_control() || r#"<>:"/\|?*"#.contains(letter);
    path.replace("::", "__").replace("r#", "").replace(is_refused, "_")
}
