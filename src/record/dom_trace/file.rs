//! Turns the DOM snapshots of a try into the lines of their file, with all secrets masked. A DOM
//! snapshot is a copy of a page at one moment, and a chunk is a run of its nodes.
//!
//! The file is written when the try ends, so that a text which only became known as a secret in a
//! later step is masked in the earlier snapshots too.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::masking::{mask_attributes, mask_spread_secrets};
use super::resources::ResourceWriter;
use super::store::{SnapshotStore, StoredDocument, StoredSheet};
use crate::redact::{JsonMasking, Redacted, Redactor};

const MASKING: JsonMasking = JsonMasking {
    plain_keys: &["line", "tag", "namespace", "states", "sheets", "screenshot", "view", "pixels"],
    masks_urls: true,
};

/// Identifies a shared text by its address, together with the URL that its relative URLs start
/// from.
type TextKey<'a> = (usize, &'a str);

struct FileWriter<'a> {
    redactor: &'a Redactor,
    resources: ResourceWriter<'a>,
    sheet_ids: HashMap<TextKey<'a>, String>,
    chunk_ids: HashMap<TextKey<'a>, usize>,
    /// The JSON of each chunk's nodes, since parsed nodes take thirty times the memory. A chunk's
    /// id is its index.
    chunks: Vec<String>,
    /// The pairs of neighbouring chunks that have been searched for secrets.
    searched: HashSet<(usize, usize)>,
}

impl SnapshotStore {
    /// Returns the content of the file.
    pub fn to_file(&self, redactor: &Redactor) -> Redacted {
        let mut writer = FileWriter {
            redactor,
            resources: ResourceWriter::new(&self.resources, redactor),
            sheet_ids: HashMap::new(),
            chunk_ids: HashMap::new(),
            chunks: Vec::new(),
            searched: HashSet::new(),
        };
        let mut lines = Vec::new();
        for snapshot in &self.snapshots {
            let screenshot = snapshot.screenshot.as_ref();
            let line = json!({
                "line": "snapshot",
                "id": snapshot.id,
                "document": writer.document(&snapshot.document),
                "screenshot": screenshot.map(|png| writer.resources.write_bytes("image/png", png)),
                "has_scroll_bars": snapshot.has_scroll_bars,
            });
            lines.push(redactor.json_line_of_value(line, &MASKING));
        }
        for (id, nodes) in writer.chunks.into_iter().enumerate() {
            let line = format!(r#"{{"line":"chunk","id":{id},"nodes":{nodes}}}"#);
            lines.push(redactor.json_line_of_text(line, &MASKING));
        }
        lines.into_iter().chain(writer.resources.lines).collect()
    }
}

impl<'a> FileWriter<'a> {
    fn document(&mut self, document: &'a StoredDocument) -> Value {
        let base_url = document.base_url.split(['?', '#']).next().unwrap_or_default();
        let sheets = Vec::from_iter(document.sheets.iter().map(|it| self.sheet(it, base_url)));
        let chunks = Vec::from_iter(document.chunks.iter().map(|it| self.chunk(it, base_url)));
        if self.redactor.has_secrets() {
            self.mask_spread_secrets(&chunks);
        }
        let mut frames = Vec::new();
        for (node, inner) in &document.frames {
            frames.push(json!({ "node": node, "document": self.document(inner) }));
        }
        json!({
            "url": document.url,
            "view": document.view,
            "sheets": sheets,
            "chunks": chunks,
            "frames": frames,
        })
    }

    /// Returns the reference to a style sheet, or `None` if its text is not known.
    fn sheet(&mut self, sheet: &'a StoredSheet, base_url: &'a str) -> Option<String> {
        match sheet {
            StoredSheet::Url(url) => self.resources.reference_to(url, base_url),
            StoredSheet::Text(css) => {
                let known = self.sheet_ids.entry((css.as_ptr().addr(), base_url));
                let id = known.or_insert_with(|| self.resources.write_sheet(css, base_url));
                Some(format!("resource:{id}"))
            }
        }
    }

    /// Returns the id of a chunk.
    fn chunk(&mut self, json: &'a str, base_url: &'a str) -> usize {
        let key = (json.as_ptr().addr(), base_url);
        if let Some(id) = self.chunk_ids.get(&key) {
            return *id;
        }
        let mut nodes = parse_nodes(json);
        for node in &mut nodes {
            self.replace_urls(node, base_url);
            mask_attributes(node);
        }
        self.chunks.push(Value::Array(nodes).to_string());
        self.chunk_ids.insert(key, self.chunks.len() - 1);
        self.chunks.len() - 1
    }

    fn replace_urls(&mut self, node: &mut Value, base_url: &str) {
        if let Some(Value::String(url)) = node.get_mut("image") {
            *url = self.resources.reference_to(url, base_url).unwrap_or_default();
        }
        let Some(Value::Array(attributes)) = node.get_mut("attributes") else { return };
        for attribute in attributes.iter_mut().filter(|attribute| attribute[0] == "style") {
            if let Some(css) = attribute[1].as_str().filter(|css| css.contains('(')) {
                attribute[1] = self.resources.with_references(css, base_url).into();
            }
        }
    }

    /// Searches each chunk together with the next. A chunk has so many nodes that no secret is
    /// spread over three.
    fn mask_spread_secrets(&mut self, ids: &[usize]) {
        for (at, id) in ids.iter().enumerate() {
            let pair = &ids[at..ids.len().min(at + 2)];
            if !self.searched.insert((*id, pair[pair.len() - 1])) {
                continue;
            }
            let mut parsed = Vec::from_iter(pair.iter().map(|id| parse_nodes(&self.chunks[*id])));
            mask_spread_secrets(parsed.iter_mut().flatten(), self.redactor);
            for (id, nodes) in pair.iter().zip(parsed) {
                self.chunks[*id] = Value::Array(nodes).to_string();
            }
        }
    }
}

fn parse_nodes(json: &str) -> Vec<Value> {
    serde_json::from_str(json).unwrap_or_default()
}
