//! Reads the values that describe a context.

use super::devices::{DEVICES, Device};
use super::profile::{PERMISSIONS, check_geolocation, check_header};
use super::values::{Parsed, Value};

impl Value {
    /// The device, and whether it lies on its side.
    pub(super) fn device(&self) -> Parsed<(Device, bool)> {
        let text = self.text()?;
        let upright = text.strip_suffix(" landscape");
        Ok((Self::Text(upright.unwrap_or(text).to_owned()).named(DEVICES)?, upright.is_some()))
    }

    pub(super) fn scale(&self) -> Parsed<f64> {
        let text = self.text()?;
        let scale = text.parse().ok().filter(|scale| (0.25..=8.0).contains(scale));
        scale.ok_or_else(|| format!("`{text}` is not a number from 0.25 to 8"))
    }

    pub(super) fn user_agent(&self) -> Parsed<String> {
        check_header("User-Agent", self.text()?).and_then(|()| self.name())
    }

    pub(super) fn locale(&self) -> Parsed<String> {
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

    pub(super) fn attribute_name(&self) -> Parsed<String> {
        let name = self.name()?.to_lowercase();
        match name.chars().all(|letter| letter.is_alphanumeric() || "-_:.".contains(letter)) {
            true => Ok(name),
            false => {
                Err(format!("`{name}` is not the name of an attribute, such as \"data-test\""))
            }
        }
    }

    pub(super) fn geolocation(&self) -> Parsed<[f64; 2]> {
        let numbers: Result<Vec<f64>, _> = self.items()?.into_iter().map(str::parse).collect();
        match numbers.as_deref() {
            Ok([latitude, longitude]) => check_geolocation(*latitude, *longitude),
            _ => Err("expected a latitude and a longitude, such as [48.86, 2.35]".to_owned()),
        }
    }

    /// By the protocol's names.
    pub(crate) fn permissions(&self) -> Parsed<Vec<&'static str>> {
        let permission = |name: &str| Self::Text(name.to_owned()).named(PERMISSIONS);
        self.items()?.into_iter().map(permission).collect()
    }

    pub(super) fn headers(&self) -> Parsed<Vec<(String, String)>> {
        let headers = self.pairs()?;
        headers.iter().try_for_each(|(name, value)| check_header(name, value))?;
        Ok(headers)
    }

    pub(super) fn credentials(&self) -> Parsed<(String, String)> {
        let pair = if let Self::Text(text) = self { text.split_once(':') } else { None };
        let (user, password) = pair.ok_or("expected \"user:password\"")?;
        Ok((user.to_owned(), password.to_owned()))
    }

    /// Hosts, each with or without a port, and perhaps with `*.` for all subdomains.
    pub(super) fn hosts(&self) -> Parsed<Vec<String>> {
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
}
