//! Chooses the API key to send to a model's URL. A vendor's usual key, such as `OPENAI_API_KEY`, is
//! sent only to that vendor's own hosts, and only over HTTPS, unless the user names that variable
//! in the setting `ai.api_key_env`.

use url::Url;

/// A company that serves a model API, and issues keys for it.
pub(super) struct Vendor {
    /// The host of the vendor's API. Its subdomains, such as regional ones, count as the vendor's
    /// too.
    pub domain: &'static str,
    /// The environment variables in which users usually keep the vendor's key.
    pub key_variables: &'static [&'static str],
}

impl Vendor {
    /// Returns whether `url` is an HTTPS URL on one of the vendor's hosts.
    fn serves(&self, url: &Url) -> bool {
        let subdomain = url.domain().and_then(|host| host.strip_suffix(self.domain));
        url.scheme() == "https"
            && subdomain.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    }
}

/// Returns the API key for `url`. `read` returns the value of an environment variable.
///
/// If the user has set `ai.api_key_env`, then `key_variable` holds that name, and its key is used
/// for any URL. Otherwise the key is that of the vendor that serves `url`, or `None` if no vendor
/// does. Fails if the variable that should hold the key is not set.
pub(super) fn find(
    url: &Url,
    key_variable: Option<&str>,
    vendors: &[Vendor],
    read: impl Fn(&str) -> Option<String>,
) -> Result<Option<String>, String> {
    let key_in = |name: &str| Some(read(name)?.trim().to_owned()).filter(|key| !key.is_empty());
    if let Some(name) = key_variable {
        // The error does not show the name, since the user may have written the key itself there.
        let unset = "`ai.api_key_env` names a variable that is not set. It takes a name, not a key";
        return key_in(name).map(Some).ok_or_else(|| unset.to_owned());
    }
    let Some(vendor) = vendors.iter().find(|vendor| vendor.serves(url)) else { return Ok(None) };
    let key = vendor.key_variables.iter().find_map(|name| key_in(name));
    key.map(Some).ok_or_else(|| format!("{} is not set", vendor.key_variables[0]))
}

#[cfg(test)]
mod tests {
    use super::super::{anthropic, gemini, openai};
    use super::*;

    #[test]
    fn a_vendors_key_goes_only_to_that_vendor_and_over_tls() {
        for (api, url, expected) in [
            (&openai::FORMAT, openai::FORMAT.base_url, Some("OPENAI_API_KEY")),
            (&anthropic::FORMAT, anthropic::FORMAT.base_url, Some("ANTHROPIC_API_KEY")),
            (&gemini::FORMAT, gemini::FORMAT.base_url, Some("GEMINI_API_KEY")),
            (&openai::FORMAT, "https://eu.api.openai.com", Some("OPENAI_API_KEY")),
            (&openai::FORMAT, "https://openrouter.ai/api/v1", Some("OPENROUTER_API_KEY")),
            (&openai::FORMAT, "http://api.openai.com", None),
            (&openai::FORMAT, "https://api.openai.com.example.test", None),
            (&openai::FORMAT, "https://api.openai.com@example.test", None),
            (&openai::FORMAT, "https://notopenrouter.ai", None),
            (&anthropic::FORMAT, "https://openrouter.ai/api/v1", None),
        ] {
            let key = find(&url.parse().unwrap(), None, api.vendors, |name| Some(name.into()));
            assert_eq!(key.unwrap().as_deref(), expected, "{url}");
        }
    }
}
