//! The oldest browser that works.

/// In 147, a route misses a worker's request, which then reaches the real server. Earlier versions
/// also fail to run our scripts in frames. A browser ignores a parameter of the protocol that it does
/// not know, so check this number whenever a new command, event or web API is used.
pub(super) const OLDEST_MAJOR_VERSION: u32 = 148;

/// Whether a product such as `HeadlessChrome/148.0.7778.97` is older than that. Edge has Chromium's
/// major version. A product without a version number is not refused.
pub(super) fn is_too_old(product: &str) -> bool {
    let major = product.rsplit_once('/').and_then(|(_, it)| it.split('.').next()?.parse().ok());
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
