//! Holds the DOM snapshots of one try in a bounded amount of memory. A DOM snapshot is a copy of a
//! page at one moment, and a resource is a style sheet, a font or an image that it refers to.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::snapshot::{DocumentSnapshot, DomSnapshot, Resource, Sheet};

/// Beyond either limit, snapshots from the middle of the try are dropped. The first ones show how
/// the test began, and the last ones show its failure.
const MOST_SNAPSHOTS: usize = 2000;
const MOST_SNAPSHOT_BYTES: usize = 32 << 20;
/// Beyond this limit, no further resource is kept.
const MOST_RESOURCE_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct SnapshotStore {
    pub(super) snapshots: Vec<StoredSnapshot>,
    next_id: u32,
    /// One copy of each chunk of nodes and of each style sheet that the snapshots share.
    texts: HashSet<Arc<str>>,
    /// The size of `texts`, and of what each snapshot holds besides.
    bytes: usize,
    /// The latest resource for each URL that the pages have asked for.
    pub(super) resources: HashMap<String, Arc<Resource>>,
    resource_bytes: usize,
}

pub(super) struct StoredSnapshot {
    pub id: u32,
    pub document: StoredDocument,
    pub screenshot: Option<Vec<u8>>,
    pub has_scroll_bars: bool,
    /// The size of what this snapshot does not share with others.
    own_bytes: usize,
}

/// A `DocumentSnapshot` whose long texts are shared.
pub(super) struct StoredDocument {
    pub url: String,
    pub base_url: String,
    pub view: Value,
    pub sheets: Vec<StoredSheet>,
    pub chunks: Vec<Arc<str>>,
    pub frames: Vec<(usize, StoredDocument)>,
}

pub(super) enum StoredSheet {
    Url(String),
    Text(Arc<str>),
}

impl SnapshotStore {
    /// Adds a snapshot, and returns its id.
    pub fn add(&mut self, snapshot: DomSnapshot) -> u32 {
        let DomSnapshot { document, screenshot, has_scroll_bars, .. } = snapshot;
        let id = self.next_id;
        self.next_id += 1;
        let documents = document.with_frames();
        let references: usize = documents.iter().map(|it| it.chunks.len() + it.sheets.len()).sum();
        let own_bytes =
            screenshot.as_ref().map_or(0, Vec::len) + references * size_of::<StoredSheet>();
        self.bytes += own_bytes;
        let document = self.share_texts(document);
        self.snapshots.push(StoredSnapshot {
            id,
            document,
            screenshot,
            has_scroll_bars,
            own_bytes,
        });
        while self.snapshots.len() > 1
            && (self.snapshots.len() > MOST_SNAPSHOTS || self.bytes > MOST_SNAPSHOT_BYTES)
        {
            self.drop_middle_snapshot();
        }
        id
    }

    fn drop_middle_snapshot(&mut self) {
        self.bytes -= self.snapshots.remove((self.snapshots.len() - 1) / 2).own_bytes;
        self.texts.retain(|text| {
            let is_used = Arc::strong_count(text) > 1;
            if !is_used {
                self.bytes -= text.len();
            }
            is_used
        });
    }

    fn share_texts(&mut self, document: DocumentSnapshot) -> StoredDocument {
        let DocumentSnapshot { url, base_url, view, sheets, chunks, frames, .. } = document;
        let mut stored = StoredDocument {
            url,
            base_url,
            view,
            sheets: Vec::new(),
            chunks: chunks.iter().map(|chunk| self.share(chunk)).collect(),
            frames: Vec::new(),
        };
        for sheet in sheets {
            stored.sheets.push(match sheet {
                Sheet::Url(url) => StoredSheet::Url(url),
                Sheet::Text(text) => StoredSheet::Text(self.share(&text)),
            });
        }
        for (node, inner) in frames {
            stored.frames.push((node, self.share_texts(inner)));
        }
        stored
    }

    fn share(&mut self, text: &str) -> Arc<str> {
        if let Some(known) = self.texts.get(text) {
            return Arc::clone(known);
        }
        let shared = Arc::<str>::from(text);
        self.bytes += text.len();
        self.texts.insert(Arc::clone(&shared));
        shared
    }

    /// Keeps a resource under each of `urls`, which are the URLs that have led to it.
    pub fn add_resource(&mut self, urls: Vec<String>, resource: Resource) {
        let known = self.resources.get(&resource.url).filter(|it| it.bytes == resource.bytes);
        let shared = match known {
            Some(known) => Arc::clone(known),
            None if self.resource_bytes + resource.bytes.len() > MOST_RESOURCE_BYTES => return,
            None => {
                self.resource_bytes += resource.bytes.len();
                Arc::new(resource)
            }
        };
        for url in urls {
            self.resources.insert(url, Arc::clone(&shared));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.snapshots.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn snapshot_of(chunks: Vec<String>) -> DomSnapshot {
        let document = DocumentSnapshot {
            url: String::new(),
            base_url: String::new(),
            view: Value::Null,
            sheets: Vec::new(),
            chunks,
            frame_nodes: Vec::new(),
            frames: Vec::new(),
            target: None,
            needs_screenshot: false,
        };
        let page = String::new();
        DomSnapshot { page, document, outline: None, screenshot: None, has_scroll_bars: false }
    }

    #[test]
    fn a_part_of_the_page_that_does_not_change_is_kept_once() {
        let mut store = SnapshotStore::default();
        for step in 0..100 {
            store.add(snapshot_of(vec!["x".repeat(1 << 20), step.to_string()]));
        }
        assert_eq!(store.snapshots.len(), 100);
        assert!(store.bytes < 2 << 20, "{}", store.bytes);
    }

    #[test]
    fn a_full_store_keeps_the_first_and_the_last_snapshots() {
        let mut store = SnapshotStore::default();
        for step in 0..100 {
            store.add(snapshot_of(vec![format!("{step}{}", "x".repeat(1 << 20))]));
        }
        let held: usize = store.texts.iter().map(|text| text.len()).sum();
        assert!(held <= MOST_SNAPSHOT_BYTES, "{held}");
        let ids = Vec::from_iter(store.snapshots.iter().map(|snapshot| snapshot.id));
        assert!(ids.starts_with(&[0, 1, 2]) && ids.ends_with(&[97, 98, 99]), "{ids:?}");
    }
}
