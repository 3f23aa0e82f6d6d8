//! Writes the resources of DOM snapshots: the style sheets, fonts and images that a page has
//! loaded. Each is written once, under an id, and only if something refers to it.
//!
//! In CSS, `url("resource:ID")` takes the place of each URL. So the report needs no URL to draw a
//! page, and a URL that holds a credential is not stored.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};
use serde_json::json;
use url::Url;

use super::snapshot::Resource;
use crate::naming::digest;
use crate::redact::{JsonMasking, Redacted, Redactor};

/// Bytes in Base64 are not masked, since a short secret could occur in them by chance.
const MASKING: JsonMasking =
    JsonMasking { plain_keys: &["line", "id", "type", "base64"], masks_urls: false };

/// Matches a URL in CSS: in `url(…)`, or as a bare string after `@import` or `image-set(`. It also
/// matches `@namespace` rules, whose URLs are only names.
static CSS_URL: LazyLock<Regex> = LazyLock::new(|| {
    let string = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#;
    let function =
        format!(r#"(?i-u:url)\([ \t\r\n]*(?<url>{string}|(?:[^"'()\\]|\\.)*)[ \t\r\n]*\)"#);
    let bare = format!(r"(?<before>(?:@import|image-set\()[ \t\r\n]*)(?<bare>{string})");
    Regex::new(&format!("@namespace[^;]*|{function}|{bare}")).expect("a valid pattern")
});

pub(super) struct ResourceWriter<'a> {
    loaded: &'a HashMap<String, Arc<Resource>>,
    redactor: &'a Redactor,
    /// The id for each URL that has been looked up. It is `None` if the page has not loaded the
    /// URL, and also while a style sheet is being written, so that sheets may import each other.
    ids_by_url: HashMap<String, Option<String>>,
    written_ids: HashSet<String>,
    pub lines: Vec<Redacted>,
}

impl<'a> ResourceWriter<'a> {
    pub fn new(loaded: &'a HashMap<String, Arc<Resource>>, redactor: &'a Redactor) -> Self {
        let (ids_by_url, written_ids) = Default::default();
        Self { loaded, redactor, ids_by_url, written_ids, lines: Vec::new() }
    }

    /// Returns what the report should load in place of `url`: `resource:ID` followed by the URL's
    /// fragment, or the URL itself if that needs no request. `None` if the page has not loaded it.
    pub fn reference_to(&mut self, url: &str, base_url: &str) -> Option<String> {
        if url.starts_with('#') || url.starts_with("data:") {
            return Some(url.to_owned());
        }
        let mut url =
            Url::options().base_url(Url::parse(base_url).ok().as_ref()).parse(url).ok()?;
        let fragment = url.fragment().map(|it| format!("#{it}")).unwrap_or_default();
        url.set_fragment(None);
        Some(format!("resource:{}{fragment}", self.id_of_url(url.as_str())?))
    }

    fn id_of_url(&mut self, url: &str) -> Option<String> {
        if let Some(known) = self.ids_by_url.get(url) {
            return known.clone();
        }
        self.ids_by_url.insert(url.to_owned(), None);
        let Resource { url: final_url, media_type, bytes } = &**self.loaded.get(url)?;
        let text = || encoding_rs::UTF_8.decode(bytes).0;
        let id = match media_type.as_str() {
            "text/css" => self.write_sheet(&text(), final_url),
            "image/svg+xml" => self.write_text(media_type, &text()),
            _ => self.write_bytes(media_type, bytes),
        };
        self.ids_by_url.insert(url.to_owned(), Some(id.clone()));
        Some(id)
    }

    /// Returns `css` with each URL replaced as [`Self::reference_to`] says.
    pub fn with_references(&mut self, css: &str, base_url: &str) -> String {
        let replace = |found: &Captures<'_>| {
            let Some(written) = found.name("url").or(found.name("bare")) else {
                return found[0].to_owned();
            };
            let url = written.as_str().trim().trim_matches(['"', '\'']).replace('\\', "");
            match self.reference_to(&url, base_url) {
                Some(same) if same == url => found[0].to_owned(),
                reference => format!(
                    "{}url(\"{}\")",
                    found.name("before").map_or("", |before| before.as_str()),
                    reference.as_deref().unwrap_or("data:,")
                ),
            }
        };
        CSS_URL.replace_all(css, replace).into_owned()
    }

    /// Writes a style sheet and the resources that it refers to. Returns its id.
    pub fn write_sheet(&mut self, css: &str, base_url: &str) -> String {
        let css = self.with_references(css, base_url);
        self.write_text("text/css", &css)
    }

    fn write_text(&mut self, media_type: &str, text: &str) -> String {
        // The id comes from the masked text, so that it says nothing about a secret.
        let text = self.redactor.mask_secrets(text);
        self.write(digest(text.as_bytes()), media_type, "text", &text)
    }

    /// Writes a font or an image. Returns its id.
    pub fn write_bytes(&mut self, media_type: &str, bytes: &[u8]) -> String {
        self.write(digest(bytes), media_type, "base64", &BASE64_STANDARD.encode(bytes))
    }

    fn write(&mut self, id: String, media_type: &str, key: &str, content: &str) -> String {
        if self.written_ids.insert(id.clone()) {
            let line = json!({ "line": "resource", "id": id, "type": media_type, key: content });
            self.lines.push(self.redactor.json_line_of_value(line, &MASKING));
        }
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loaded(files: &[(&str, &str, &str)]) -> HashMap<String, Arc<Resource>> {
        let entry = |(path, media_type, content): &(&str, &str, &str)| {
            let url = format!("http://a.test{path}");
            let (media_type, bytes) = (media_type.to_string(), content.as_bytes().to_vec());
            (url.clone(), Arc::new(Resource { url, media_type, bytes }))
        };
        files.iter().map(entry).collect()
    }

    #[test]
    fn each_way_to_write_a_url_in_css_is_replaced() {
        let (loaded, redactor) = (loaded(&[("/css/a.png", "image/png", "A")]), Redactor::default());
        let mut writer = ResourceWriter::new(&loaded, &redactor);
        let found = format!("url(\"resource:{}\")", digest(b"A"));
        let kept = "url(#clip) url('data:image/svg+xml,<a b=\")\"/>') @namespace url(http://n);";
        for (css, expected) in [
            ("url(a.png)", found.clone()),
            ("URL( '/css/a.png' )", found.clone()),
            ("@import\"a.png\";", format!("@import{found};")),
            ("url(missing.png?token=abc)", "url(\"data:,\")".to_owned()),
            (kept, kept.to_owned()),
        ] {
            assert_eq!(writer.with_references(css, "http://a.test/css/"), expected);
        }
        assert_eq!(writer.lines.len(), 1);
    }

    #[test]
    fn style_sheets_may_import_each_other() {
        let sheets = [
            ("/a.css", "text/css", "@import 'b.css';"),
            ("/b.css", "text/css", "@import 'a.css';"),
        ];
        let (loaded, redactor) = (loaded(&sheets), Redactor::default());
        let mut writer = ResourceWriter::new(&loaded, &redactor);
        assert!(writer.reference_to("a.css", "http://a.test/").is_some());
        assert_eq!(writer.lines.len(), 2);
    }
}
