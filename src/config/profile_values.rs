//! Parses the values of the settings that configure a browser context, such as `device`, `locale`
//! and `extra_http_headers`. The parsers for other settings are in `values.rs`.

use super::devices::{DEVICES, Device};
use super::hosts::OriginPattern;
use super::profile::{PERMISSIONS, check_geolocation, check_header};
use super::values::{Value, ValueResult};

impl Value {
    /// Returns the named device preset, and whether the name ends in ` landscape`.
    pub(super) fn device(&self) -> ValueResult<(Device, bool)> {
        let text = self.text()?;
        let without_suffix = text.strip_suffix(" landscape");
        Ok((
            Self::Text(without_suffix.unwrap_or(text).to_owned()).one_of(DEVICES)?,
            without_suffix.is_some(),
        ))
    }

    pub(super) fn scale_factor(&self) -> ValueResult<f64> {
        let text = self.text()?;
        let scale = text.parse().ok().filter(|scale| (0.25..=8.0).contains(scale));
        scale.ok_or_else(|| format!("`{text}` is not a number from 0.25 to 8"))
    }

    pub(super) fn user_agent(&self) -> ValueResult<String> {
        check_header("User-Agent", self.text()?).and_then(|()| self.non_empty_text())
    }

    /// Parses a language tag such as `de-DE`. Only the tag's shape is checked.
    pub(super) fn locale(&self) -> ValueResult<String> {
        let text = self.text()?;
        let is_subtag = |tag: &str| {
            (1..=8).contains(&tag.len()) && tag.chars().all(|c| c.is_ascii_alphanumeric())
        };
        let language = text.split('-').next().unwrap_or_default();
        match text.split('-').all(is_subtag) && (2..=3).contains(&language.len()) {
            true => Ok(text.to_owned()),
            false => Err(format!("`{text}` is not a language tag such as \"de-DE\"")),
        }
    }

    /// Parses one or more names of HTML attributes. Returns them in lowercase, joined by commas.
    pub(super) fn attribute_names(&self) -> ValueResult<String> {
        let names = self.items()?;
        let is_name = |name: &str| {
            name.chars().all(|letter| letter.is_alphanumeric() || "-_:.".contains(letter))
        };
        match names.iter().find(|name| !is_name(name)) {
            Some(name) => {
                Err(format!("`{name}` is not the name of an attribute, such as \"data-test\""))
            }
            None => Self::Text(names.join(",").to_lowercase()).non_empty_text(),
        }
    }

    pub(super) fn geolocation(&self) -> ValueResult<[f64; 2]> {
        let numbers: Result<Vec<f64>, _> = self.items()?.into_iter().map(str::parse).collect();
        match numbers.as_deref() {
            Ok([latitude, longitude]) => check_geolocation(*latitude, *longitude),
            _ => Err("expected a latitude and a longitude, such as [48.86, 2.35]".to_owned()),
        }
    }

    /// Parses a list of permissions, and returns their names in the web's Permissions API.
    pub(crate) fn permissions(&self) -> ValueResult<Vec<&'static str>> {
        let choices = Vec::from_iter(PERMISSIONS.iter().map(|name| (*name, *name)));
        let permission = |name: &str| Self::Text(name.to_owned()).one_of(&choices);
        self.items()?.into_iter().map(permission).collect()
    }

    pub(super) fn headers(&self) -> ValueResult<Vec<(String, String)>> {
        let headers = self.pairs()?;
        headers.iter().try_for_each(|(name, value)| check_header(name, value))?;
        Ok(headers)
    }

    /// Splits `user:password` at the first colon. The text is not trimmed, since a password may end
    /// in a space.
    pub(super) fn credentials(&self) -> ValueResult<(String, String)> {
        let pair = if let Self::Text(text) = self { text.split_once(':') } else { None };
        let (user, password) = pair.ok_or("expected \"user:password\"")?;
        Ok((user.to_owned(), password.to_owned()))
    }

    /// Parses a list of hosts. A host may have a port, and may start with `*.` to cover all
    /// subdomains.
    pub(super) fn hosts(&self) -> ValueResult<Vec<String>> {
        let host = |host: &str| {
            let bare = host.strip_prefix("*.").unwrap_or(host);
            let is_plain = bare.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:[]".contains(c));
            match is_plain
                && !bare.starts_with('.')
                && url::Url::parse(&format!("http://{bare}")).is_ok()
            {
                true => Ok(host.to_lowercase()),
                false => Err(format!(
                    "`{host}` is not a host such as \"example.com\", \"*.example.com\" or \"localhost:3000\""
                )),
            }
        };
        self.items()?.into_iter().map(host).collect()
    }

    pub(super) fn origins(&self) -> ValueResult<Vec<OriginPattern>> {
        let origin = |text: &str| {
            OriginPattern::parse(text).ok_or_else(|| {
                format!(
                    "`{text}` is not an origin such as \"https://api.example.com\", \
                     \"https://*.example.com\" or \"*\""
                )
            })
        };
        self.items()?.into_iter().map(origin).collect()
    }
}
