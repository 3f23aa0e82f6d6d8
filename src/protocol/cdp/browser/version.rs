//! Checks that a browser is recent enough for Mendwright.

/// The oldest major version of Chromium that works.
///
/// In version 147, request interception misses a worker's requests, which then reach the real
/// server. Earlier versions also fail to run our scripts in frames. Review this number whenever the
/// code starts to use a new protocol command, parameter, event or web API. An older browser may
/// give no error: it silently ignores parameters that it does not know.
pub(super) const OLDEST_MAJOR_VERSION: u32 = 148;

/// Returns whether a product such as `HeadlessChrome/148.0.7778.97` is older than
/// [`OLDEST_MAJOR_VERSION`]. This works for Edge too, which has the same major version as its
/// Chromium. Returns false for a product without a version number.
pub(super) fn is_too_old(product: &str) -> bool {
    let major =
        product.rsplit_once('/').and_then(|(_, version)| version.split('.').next()?.parse().ok());
    major.is_some_and(|major: u32| major < OLDEST_MAJOR_VERSION)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_major_version_decides() {
        for product in ["HeadlessChrome/147.0.7727.0", "Chrome/99.0.4844.51", "Edg/120.0.1.2"] {
            assert!(is_too_old(product), "{product}");
        }
        for product in ["Chrome/148.0.7778.97", "Edg/1000.0.0.0", "Custom", ""] {
            assert!(!is_too_old(product), "{product}");
        }
    }
}
