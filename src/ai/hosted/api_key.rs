//! Which API key may be sent to an address.

use url::Url;

/// A company that serves a model API, and issues keys for it.
pub(super) struct Vendor {
    /// The host of its API. Subdomains, such as those of regions, are the vendor's too.
    pub domain: &'static str,
    /// The variables in which its key is usually kept.
    pub key_variables: &'static [&'static str],
}

impl Vendor {
    fn serves(&self, url: &Url) -> bool {
        let subdomain = url.domain().and_then(|host| host.strip_suffix(self.domain));
        url.scheme() == "https" && subdomain.is_some_and(|it| it.is_empty() || it.ends_with('.'))
    }
}

/// The key in the variable that the user has `named`, or else the key of the vendor at `url`.
/// `None` if the address is no vendor's. `read` gives the value of a variable.
pub(super) fn find(
    url: &Url,
    named: Option<&str>,
    vendors: &[Vendor],
    read: impl Fn(&str) -> Option<String>,
) -> Result<Option<String>, String> {
    let key_in = |name: &str| Some(read(name)?.trim().to_owned()).filter(|key| !key.is_empty());
    if let Some(name) = named {
        // The name is not shown, since the user may have written the key itself there.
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
        for (dialect, url, expected) in [
            (&openai::DIALECT, openai::DIALECT.base_url, Some("OPENAI_API_KEY")),
            (&anthropic::DIALECT, anthropic::DIALECT.base_url, Some("ANTHROPIC_API_KEY")),
            (&gemini::DIALECT, gemini::DIALECT.base_url, Some("GEMINI_API_KEY")),
            (&openai::DIALECT, "https://eu.api.openai.com", Some("OPENAI_API_KEY")),
            (&openai::DIALECT, "https://openrouter.ai/api/v1", Some("OPENROUTER_API_KEY")),
            (&openai::DIALECT, "http://api.openai.com", None),
            (&openai::DIALECT, "https://api.openai.com.example.test", None),
            (&openai::DIALECT, "https://api.openai.com@example.test", None),
            (&openai::DIALECT, "https://notopenrouter.ai", None),
            (&anthropic::DIALECT, "https://openrouter.ai/api/v1", None),
        ] {
            let key = find(&url.parse().unwrap(), None, dialect.vendors, |name| Some(name.into()));
            assert_eq!(key.unwrap().as_deref(), expected, "{url}");
        }
    }
}
