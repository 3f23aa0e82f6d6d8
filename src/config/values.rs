//! Reads one value, the same way whether it came from the file, a variable or an attribute.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;
use url::Url;

use super::settings::Viewport;

/// Longer waits are cut to this, so that adding one to an instant cannot overflow.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

const LARGEST_VIEWPORT_SIDE: u32 = 16_384;

/// A value as written. Numbers and booleans are held as their text.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    Text(String),
    List(Vec<String>),
    Table(Vec<(String, String)>),
}

pub(super) type Parsed<T> = Result<T, String>;

impl Value {
    pub(super) fn text(&self) -> Parsed<&str> {
        match self {
            Self::Text(text) => Ok(text.trim()),
            Self::List(_) => Err("expected one value, not a list".to_owned()),
            Self::Table(_) => Err("expected one value, not a table".to_owned()),
        }
    }

    /// A list, or one text with commas.
    pub(super) fn items(&self) -> Parsed<Vec<&str>> {
        let items: Vec<&str> = match self {
            Self::Text(text) => text.split(',').collect(),
            Self::List(items) => items.iter().map(String::as_str).collect(),
            Self::Table(_) => return Err("expected a list, not a table".to_owned()),
        };
        Ok(items.into_iter().map(str::trim).filter(|item| !item.is_empty()).collect())
    }

    /// A table, or a JSON object as a variable holds one.
    pub(super) fn pairs(&self) -> Parsed<Vec<(String, String)>> {
        if let Self::Table(pairs) = self {
            return Ok(pairs.clone());
        }
        let pairs = self.text().ok().and_then(|text| serde_json::from_str(text).ok());
        pairs.map(BTreeMap::into_iter).map(Vec::from_iter).ok_or_else(|| {
            r#"expected a table such as { NAME = "value" }, or in a variable {"NAME": "value"}"#
                .to_owned()
        })
    }

    pub(super) fn duration(&self) -> Parsed<Duration> {
        let text = self.text()?;
        if text.parse::<f64>().is_ok_and(|number| number > 0.0) {
            return Err(format!("`{text}` has no unit; write \"{text}ms\" or \"{text}s\""));
        }
        // No case folding: humantime reads `5M` as five months.
        match humantime::parse_duration(text) {
            Ok(duration) if !text.ends_with('M') => Ok(duration.min(LONGEST_WAIT)),
            _ => Err(format!("`{text}` is not a duration such as \"5s\", \"500ms\" or \"1.5 s\"")),
        }
    }

    pub(super) fn positive_duration(&self) -> Parsed<Duration> {
        Some(self.duration()?)
            .filter(|duration| !duration.is_zero())
            .ok_or_else(|| "must be longer than zero".to_owned())
    }

    pub(super) fn count(&self) -> Parsed<u32> {
        let text = self.text()?;
        let count = text.parse().ok().filter(|count| *count > 0);
        count.ok_or_else(|| format!("`{text}` is not a whole number of 1 or more"))
    }

    pub(super) fn boolean(&self) -> Parsed<bool> {
        self.choice(&[("true", true), ("false", false)])
    }

    /// One of `choices`. Any usual spelling of yes and no stands for the first and the last.
    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Parsed<T> {
        let found = match self.text()?.to_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => choices.first(),
            "false" | "0" | "no" | "off" => choices.last(),
            _ => None,
        };
        found.map_or_else(|| self.named(choices), |(_, value)| Ok(*value))
    }

    /// One of `choices`, by its name.
    pub(super) fn named<T: Copy>(&self, choices: &[(&str, T)]) -> Parsed<T> {
        let text = self.text()?;
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        found.map(|(_, value)| *value).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            let nearest = nearest(text, names.iter().copied());
            format!("`{text}` is not one of {}; the nearest is `{nearest}`", names.join(", "))
        })
    }

    pub(super) fn name(&self) -> Parsed<String> {
        Some(self.text()?.to_owned())
            .filter(|name| !name.is_empty())
            .ok_or_else(|| "it is empty".to_owned())
    }

    pub(super) fn number(&self) -> Parsed<u32> {
        let text = self.text()?;
        text.parse().map_err(|_| format!("`{text}` is not a whole number"))
    }

    pub(super) fn share(&self) -> Parsed<f64> {
        let text = self.text()?;
        let share = text.parse().ok().filter(|share| (0.0..=1.0).contains(share));
        share.ok_or_else(|| format!("`{text}` is not a number from 0 to 1, such as 0.7"))
    }

    pub(super) fn json_object(&self) -> Parsed<serde_json::Map<String, serde_json::Value>> {
        serde_json::from_str(self.text()?).map_err(|error| {
            format!("expected a JSON object in quotes, such as '{{\"temperature\": 0}}': {error}")
        })
    }

    /// In one text, commas are CSS's own.
    pub(super) fn selectors(&self) -> Parsed<Vec<String>> {
        match self {
            Self::List(items) => Ok(items.clone()),
            other => Ok(vec![other.text()?.to_owned()]),
        }
    }

    /// A URL in which a port may still be a `{…}`.
    pub(super) fn server_url(&self) -> Parsed<String> {
        let text = self.text()?;
        Self::Text(text.replace("{port}", "3000")).web_url().map(|_| text.to_owned())
    }

    pub(super) fn base_url_or_template(&self) -> Parsed<(Option<Url>, Option<String>)> {
        let text = self.text()?;
        match text.split_once('{').zip(text.split_once("port}")) {
            Some(((before, _), (_, after))) => Self::Text(format!("{before}3000{after}"))
                .web_url()
                .map(|_| (None, Some(text.to_owned()))),
            None => self.base_url().map(|url| (Some(url), None)),
        }
    }

    pub(super) fn recipients(&self) -> Parsed<Vec<String>> {
        let keys: Vec<String> = self.items()?.into_iter().map(String::from).collect();
        if !keys.is_empty() {
            super::encryptor(&keys)?;
        }
        Ok(keys)
    }

    pub(super) fn identity_file(&self, base: &Path) -> Parsed<PathBuf> {
        match self.text()?.contains("AGE-SECRET-KEY-") {
            true => Err("expected the path of a file, and not the key itself".to_owned()),
            false => self.path(base),
        }
    }

    /// A wrong one is not shown, since it may hold a token.
    pub(super) fn remote(&self) -> Parsed<Url> {
        if !cfg!(feature = "remote") {
            return Err("this needs Mendwright's `remote` feature; add it in Cargo.toml".to_owned());
        }
        let url = Url::parse(self.text()?.trim()).ok();
        url.filter(|url| matches!(url.scheme(), "ws" | "wss" | "http" | "https")).ok_or_else(|| {
            "expected a URL that starts with ws://, wss://, http:// or https://".to_owned()
        })
    }

    pub(super) fn web_url(&self) -> Parsed<Url> {
        Some(self.base_url()?)
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| "it must start with http:// or https://".to_owned())
    }

    pub(super) fn base_url(&self) -> Parsed<Url> {
        let text = self.text()?;
        Url::parse(text).ok().filter(|url| !url.cannot_be_a_base()).ok_or_else(|| {
            let hint = if text.contains("://") { "localhost:3000" } else { text };
            format!("`{text}` is not a whole URL such as \"http://{hint}\"")
        })
    }

    pub(crate) fn viewport(&self) -> Parsed<Viewport> {
        let text = self.text()?;
        let side = |side: &str| {
            side.trim().parse().ok().filter(|side| (1..=LARGEST_VIEWPORT_SIDE).contains(side))
        };
        text.split_once(['x', 'X', '×'])
            .and_then(|(width, height)| {
                Some(Viewport { width: side(width)?, height: side(height)? })
            })
            .ok_or_else(|| {
                format!(
                    "`{text}` is not a size such as \"1280x720\", \
                     with sides from 1 to {LARGEST_VIEWPORT_SIDE}"
                )
            })
    }

    /// A path, made absolute against `base` if it is relative.
    pub(super) fn path(&self, base: &Path) -> Parsed<PathBuf> {
        let text = self.text()?;
        if text.is_empty() {
            return Err("the path is empty".to_owned());
        }
        // TOML reads "C:\new\tools" without complaint, as a line break and a tab.
        if text.contains(char::is_control) {
            return Err("a backslash in this path was read as an escape; \
                        use single quotes or forward slashes"
                .to_owned());
        }
        Ok(match (text.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => base.join(text),
        })
    }

    /// A program: a path, or a bare name to look for on `PATH`.
    pub(super) fn program(&self, base: &Path) -> Parsed<PathBuf> {
        let is_bare = !self.text()?.contains(['/', '\\']);
        self.path(if is_bare { Path::new("") } else { base })
    }

    /// Patterns that match anywhere in a text, in which `*` stands for any run of characters.
    pub(super) fn wildcard_patterns(&self) -> Parsed<Vec<Regex>> {
        let compile = |pattern: &str| {
            let pieces: Vec<_> = pattern.split('*').map(regex::escape).collect();
            Regex::new(&pieces.join("(?s:.*)")).map_err(|_| format!("`{pattern}` is too long"))
        };
        self.items()?.into_iter().map(compile).collect()
    }
}

/// The valid spelling that is most like `given`.
pub(super) fn nearest<'a>(given: &str, valid: impl Iterator<Item = &'a str>) -> &'a str {
    let given = given.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        // A key in the wrong table keeps its last word.
        let same_last_word = name.rsplit('.').next() == given.rsplit('.').next();
        let ends_with_key = given.ends_with(&format!(".{name}"));
        let bonus = if ends_with_key {
            1.0
        } else if same_last_word {
            0.5
        } else {
            0.0
        };
        strsim::normalized_damerau_levenshtein(&given, &name) + bonus
    };
    valid.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
