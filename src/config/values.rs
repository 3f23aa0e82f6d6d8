//! Parses the value of a setting into a duration, a URL, a path and so on. Values from settings
//! files, environment variables and the arguments of `#[resilient_test(…)]` all become a [`Value`]
//! first, so they are parsed alike.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;
use url::Url;

use super::settings::ViewportSize;

/// Longer durations are cut to this limit, so that adding a duration to an `Instant` cannot
/// overflow.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

const LARGEST_VIEWPORT_SIDE: u32 = 16_384;

/// A setting's value as the user wrote it, before parsing. Numbers and booleans are held as text.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    Text(String),
    List(Vec<String>),
    Table(Vec<(String, String)>),
}

/// A parsed value, or a message for the user that says what is wrong with the value.
pub(super) type ValueResult<T> = Result<T, String>;

impl Value {
    /// Returns the text without surrounding white space. Fails for a list or a table.
    pub(super) fn text(&self) -> ValueResult<&str> {
        match self {
            Self::Text(text) => Ok(text.trim()),
            Self::List(_) => Err("expected one value, not a list".to_owned()),
            Self::Table(_) => Err("expected one value, not a table".to_owned()),
        }
    }

    /// Returns the items of a list, or of a text that is separated by commas. Empty items are
    /// dropped.
    pub(super) fn items(&self) -> ValueResult<Vec<&str>> {
        let items: Vec<&str> = match self {
            Self::Text(text) => text.split(',').collect(),
            Self::List(items) => items.iter().map(String::as_str).collect(),
            Self::Table(_) => return Err("expected a list, not a table".to_owned()),
        };
        Ok(items.into_iter().map(str::trim).filter(|item| !item.is_empty()).collect())
    }

    /// Returns the names and values of a table. An environment variable gives a table as the text
    /// of a JSON object.
    pub(super) fn pairs(&self) -> ValueResult<Vec<(String, String)>> {
        if let Self::Table(pairs) = self {
            return Ok(pairs.clone());
        }
        let pairs = self.text().ok().and_then(|text| serde_json::from_str(text).ok());
        pairs.map(BTreeMap::into_iter).map(Vec::from_iter).ok_or_else(|| {
            r#"expected a table such as { NAME = "value" }, or in a variable {"NAME": "value"}"#
                .to_owned()
        })
    }

    pub(super) fn duration(&self) -> ValueResult<Duration> {
        let text = self.text()?;
        if text.parse::<f64>().is_ok_and(|number| number > 0.0) {
            return Err(format!("`{text}` has no unit; write \"{text}ms\" or \"{text}s\""));
        }
        // A final `M` is refused: humantime would read `5M` as five months, not five minutes.
        match humantime::parse_duration(text) {
            Ok(duration) if !text.ends_with('M') => Ok(duration.min(LONGEST_WAIT)),
            _ => Err(format!("`{text}` is not a duration such as \"5s\", \"500ms\" or \"1.5 s\"")),
        }
    }

    pub(super) fn positive_duration(&self) -> ValueResult<Duration> {
        Some(self.duration()?)
            .filter(|duration| !duration.is_zero())
            .ok_or_else(|| "must be longer than zero".to_owned())
    }

    pub(super) fn positive_number(&self) -> ValueResult<u32> {
        let text = self.text()?;
        let count = text.parse().ok().filter(|count| *count > 0);
        count.ok_or_else(|| format!("`{text}` is not a whole number of 1 or more"))
    }

    pub(super) fn boolean(&self) -> ValueResult<bool> {
        self.one_of_or_boolean(&[("true", true), ("false", false)])
    }

    /// Like [`Self::one_of`], but `true`, `1`, `yes` and `on` also select the first of `choices`,
    /// and `false`, `0`, `no` and `off` the last.
    pub(super) fn one_of_or_boolean<T: Copy>(&self, choices: &[(&str, T)]) -> ValueResult<T> {
        let found = match self.text()?.to_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => choices.first(),
            "false" | "0" | "no" | "off" => choices.last(),
            _ => None,
        };
        found.map_or_else(|| self.one_of(choices), |(_, value)| Ok(*value))
    }

    /// Returns the value of the entry in `choices` that the text names, in any letter case.
    pub(super) fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> ValueResult<T> {
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        Ok(choices[self.index_among(&names)?].1)
    }

    fn index_among(&self, names: &[&str]) -> ValueResult<usize> {
        let text = self.text()?;
        names.iter().position(|name| name.eq_ignore_ascii_case(text)).ok_or_else(|| {
            let nearest = closest_spelling(text, names.iter().copied());
            format!("`{text}` is not one of {}; the nearest is `{nearest}`", names.join(", "))
        })
    }

    pub(super) fn non_empty_text(&self) -> ValueResult<String> {
        Some(self.text()?.to_owned())
            .filter(|name| !name.is_empty())
            .ok_or_else(|| "it is empty".to_owned())
    }

    pub(super) fn number(&self) -> ValueResult<u32> {
        let text = self.text()?;
        text.parse().map_err(|_| format!("`{text}` is not a whole number"))
    }

    pub(super) fn fraction(&self) -> ValueResult<f64> {
        let text = self.text()?;
        let fraction = text.parse().ok().filter(|fraction| (0.0..=1.0).contains(fraction));
        fraction.ok_or_else(|| format!("`{text}` is not a number from 0 to 1, such as 0.7"))
    }

    pub(super) fn json_object(&self) -> ValueResult<serde_json::Map<String, serde_json::Value>> {
        serde_json::from_str(self.text()?).map_err(|error| {
            format!("expected a JSON object in quotes, such as '{{\"temperature\": 0}}': {error}")
        })
    }

    /// Returns a list of CSS selectors. A single text is not split, since commas are part of CSS.
    pub(super) fn selectors(&self) -> ValueResult<Vec<String>> {
        match self {
            Self::List(items) => Ok(items.clone()),
            other => Ok(vec![other.text()?.to_owned()]),
        }
    }

    /// Checks the `url` of a web server, which may contain the placeholder `{port}`, and returns it
    /// as written.
    pub(super) fn server_url(&self) -> ValueResult<String> {
        let text = self.text()?;
        Self::Text(text.replace("{port}", "3000")).web_url().map(|_| text.to_owned())
    }

    /// Parses the `base_url` setting. Returns `(Some(url), None)` for a complete URL, and
    /// `(None, Some(text))` for a URL with a `{port}` or `{name.port}` placeholder.
    pub(super) fn base_url_or_template(&self) -> ValueResult<(Option<Url>, Option<String>)> {
        let text = self.text()?;
        match text.split_once('{').zip(text.split_once("port}")) {
            // The URL is checked with an arbitrary port in place of the placeholder.
            Some(((before, _), (_, after))) => Self::Text(format!("{before}3000{after}"))
                .web_url()
                .map(|_| (None, Some(text.to_owned()))),
            None => self.base_url().map(|url| (Some(url), None)),
        }
    }

    /// Returns a list of public keys in the format of the encryption tool `age`, after checking
    /// that files can be encrypted to them.
    pub(super) fn recipients(&self) -> ValueResult<Vec<String>> {
        let keys: Vec<String> = self.items()?.into_iter().map(String::from).collect();
        if !keys.is_empty() {
            super::encryptor(&keys)?;
        }
        Ok(keys)
    }

    /// Returns the path of the file that holds a secret key of the encryption tool `age`.
    pub(super) fn identity_file(&self, base: &Path) -> ValueResult<PathBuf> {
        match self.text()?.contains("AGE-SECRET-KEY-") {
            true => Err("expected the path of a file, and not the key itself".to_owned()),
            false => self.path(base),
        }
    }

    /// Parses the URL of a remote browser. The error never shows the URL, which may contain an
    /// access token.
    pub(super) fn remote_url(&self) -> ValueResult<Url> {
        if !cfg!(feature = "remote") {
            return Err("this needs Mendwright's `remote` feature; add it in Cargo.toml".to_owned());
        }
        let url = Url::parse(self.text()?.trim()).ok();
        url.filter(|url| matches!(url.scheme(), "ws" | "wss" | "http" | "https")).ok_or_else(|| {
            "expected a URL that starts with ws://, wss://, http:// or https://".to_owned()
        })
    }

    /// Parses an `http` or `https` URL.
    pub(super) fn web_url(&self) -> ValueResult<Url> {
        Some(self.base_url()?)
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| "it must start with http:// or https://".to_owned())
    }

    /// Parses an absolute URL against which relative URLs can be resolved.
    pub(super) fn base_url(&self) -> ValueResult<Url> {
        let text = self.text()?;
        Url::parse(text).ok().filter(|url| !url.cannot_be_a_base()).ok_or_else(|| {
            let hint = if text.contains("://") { "localhost:3000" } else { text };
            format!("`{text}` is not a whole URL such as \"http://{hint}\"")
        })
    }

    pub(crate) fn viewport(&self) -> ValueResult<ViewportSize> {
        let text = self.text()?;
        let side = |side: &str| {
            side.trim().parse().ok().filter(|side| (1..=LARGEST_VIEWPORT_SIDE).contains(side))
        };
        text.split_once(['x', 'X', '×'])
            .and_then(|(width, height)| {
                Some(ViewportSize { width: side(width)?, height: side(height)? })
            })
            .ok_or_else(|| {
                format!(
                    "`{text}` is not a size such as \"1280x720\", \
                     with sides from 1 to {LARGEST_VIEWPORT_SIDE}"
                )
            })
    }

    /// Returns the path, joined to `base` if it is relative. A leading `~/` is the home folder.
    pub(super) fn path(&self, base: &Path) -> ValueResult<PathBuf> {
        let text = self.text()?;
        if text.is_empty() {
            return Err("the path is empty".to_owned());
        }
        // A control character is refused because it is a sign that the user wrote a Windows path in
        // double quotes: TOML accepts "C:\new\tools", and reads `\n` and `\t` in it as a line break
        // and a tab.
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

    /// Returns the path of a program. A bare name is not joined to `base`, so that it is looked up
    /// on `PATH`.
    pub(super) fn program(&self, base: &Path) -> ValueResult<PathBuf> {
        let is_bare = !self.text()?.contains(['/', '\\']);
        self.path(if is_bare { Path::new("") } else { base })
    }

    /// Compiles a list of patterns in which `*` stands for any run of characters. A pattern may
    /// match anywhere in a text.
    pub(super) fn wildcard_patterns(&self) -> ValueResult<Vec<Regex>> {
        let compile = |pattern: &str| {
            let pieces: Vec<_> = pattern.split('*').map(regex::escape).collect();
            Regex::new(&pieces.join("(?s:.*)")).map_err(|_| format!("`{pattern}` is too long"))
        };
        self.items()?.into_iter().map(compile).collect()
    }
}

/// Returns the name in `valid` that is most similar to `given`, for a "did you mean" message.
pub(super) fn closest_spelling<'a>(given: &str, valid: impl Iterator<Item = &'a str>) -> &'a str {
    let given = given.to_lowercase();
    let similarity = |name: &str| {
        let name = name.to_lowercase();
        // A key that was written in the wrong TOML table still has the right word after its last
        // dot. So a valid name that ends in the same word is preferred, above all if the whole name
        // is the end of the given key.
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
    valid.max_by(|a, b| similarity(a).total_cmp(&similarity(b))).unwrap_or_default()
}
