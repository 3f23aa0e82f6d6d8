//! The oldest browser that works.

/// The first Chromium whose `Network.enable` has `enableDurableMessages`, the newest part of the
/// protocol that we use. A browser ignores a parameter that it does not know, so an older one would
/// not refuse to work, but misbehave. Raise it when a newer command, event or web API is used.
pub(super) const OLDEST_MAJOR_VERSION: u32 = 141;

/// Whether a product such as `HeadlessChrome/141.0.7390.37` is older than that. Edge has Chromium's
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
        for product in ["HeadlessChrome/140.0.7339.207", "Chrome/99.0.4844.51", "Edg/120.0.1.2"] {
            assert!(is_too_old(product), "{product}");
        }
        for product in ["Chrome/141.0.7390.37", "Edg/1000.0.0.0", "Custom", ""] {
            assert!(!is_too_old(product), "{product}");
        }
    }
}
