//! Reads a memory file of format 1, which an earlier release wrote, and converts it to the current
//! format. A memory file describes the elements that one test's locators found in passing runs.
//!
//! Each `Old…` type mirrors a table of format 1, and its `migrated` method does the conversion.

use serde::Deserialize;

use super::decisions::{ChosenElement, Decision, StuckReason};
use super::format::{FoundElement, MemoryEntry, MemoryFile};
use crate::dom::{ElementKind, Fingerprint, NameSource, RememberedElement, without_tokens};
use crate::naming::digest;
use crate::record::{Rejection, Remedy};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OldFile {
    #[serde(rename = "version")]
    _version: u32,
    test: String,
    #[serde(default, rename = "entry")]
    entries: Vec<OldEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OldEntry {
    locator: String,
    route: String,
    #[serde(default)]
    healed_to: Vec<String>,
    #[serde(default)]
    rejected: Vec<String>,
    #[serde(default)]
    decided: Vec<OldDecision>,
    #[serde(default)]
    found: Vec<OldFoundElement>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OldDecision {
    #[serde(default)]
    written: String,
    #[serde(default)]
    premise: String,
    #[serde(default)]
    percent: u8,
    #[serde(default)]
    reason: String,
    remedy: Remedy<OldChosenElement>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OldChosenElement {
    depth: usize,
    #[serde(deserialize_with = "super::toml_reader::through_json_value")]
    likeness: OldRememberedElement,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OldFoundElement {
    written: String,
    glance: [String; 2],
    #[serde(default)]
    after: Vec<String>,
    #[serde(default)]
    delay_ms: u64,
    likeness: OldRememberedElement,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OldRememberedElement {
    element: OldFingerprint,
    look_alikes: Vec<OldFingerprint>,
    twins: Vec<usize>,
    /// The words that set the element apart from others of the same name, separated by spaces.
    keys: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OldFingerprint {
    tag: String,
    role: String,
    sort: ElementKind,
    #[serde(rename = "type")]
    input_type: String,
    name: String,
    name_is_text: bool,
    hint: String,
    id: String,
    test_id: String,
    field: String,
    href: String,
    value: String,
    class: String,
    icon: String,
    /// The values of `data-*` attributes. They are dropped, since nothing uses them and they may
    /// contain an API key.
    #[serde(rename = "data")]
    _data: String,
    around: Vec<String>,
    caption: String,
    row: String,
    row_number: usize,
    heading: String,
    ancestors: String,
    path: String,
    #[serde(rename = "box")]
    bounds: Vec<i32>,
}

impl OldFile {
    pub fn migrated(self) -> MemoryFile {
        let mut file = MemoryFile::new(&self.test);
        file.entries = self.entries.into_iter().map(OldEntry::migrated).collect();
        file
    }
}

impl OldEntry {
    fn migrated(self) -> MemoryEntry {
        let found = |OldFoundElement { written, glance, after, delay_ms, likeness }| FoundElement {
            written,
            digests: glance,
            after,
            delay_ms,
            remembered: OldRememberedElement::migrated(&likeness),
            effect: None,
        };
        MemoryEntry {
            locator: self.locator,
            route: self.route,
            healed_to: self.healed_to,
            replaced_by: Vec::new(),
            rejected: self.rejected.iter().map(|words| Rejection::from_words(words)).collect(),
            decided: self.decided.into_iter().map(OldDecision::migrated).collect(),
            found: self.found.into_iter().map(found).collect(),
            part_matches: Vec::new(),
        }
    }
}

impl OldDecision {
    fn migrated(self) -> Decision {
        // A decision is an AI model's stored advice for a step (one awaited call of a test). For a
        // step that could not go on, format 1 recorded the cause in `premise`, as a digest of the
        // first line of the step's error message.
        let is_missing = ["no element matches", "no frame matches"]
            .iter()
            .any(|cause| digest(cause.as_bytes()) == self.premise);
        let stuck_reason = if is_missing { StuckReason::Missing } else { StuckReason::NotReady };
        let is_for_stuck_step = matches!(self.remedy, Remedy::Wait | Remedy::Moves { .. });
        // For an element that the model chose, format 1 stored a digest of the similar elements in
        // `premise`. The current format stores their texts in `peers` instead.
        let is_choice = matches!(self.remedy, Remedy::Element { point: None, .. });
        let has_peers = is_choice && !self.premise.is_empty();
        let remedy = self.remedy.map(|OldChosenElement { depth, likeness }| ChosenElement {
            depth: *depth,
            remembered: likeness.migrated(),
            peers: if has_peers { likeness.peers() } else { Vec::new() },
        });
        Decision {
            is_agreed: false,
            written: self.written,
            page_digest: if is_choice || is_missing { String::new() } else { self.premise },
            stuck_reason: is_for_stuck_step.then_some(stuck_reason),
            dialogs: None,
            percent: self.percent,
            reason: self.reason,
            remedy,
        }
    }
}

impl OldRememberedElement {
    fn migrated(&self) -> RememberedElement {
        let element = self.element.migrated(&self.look_alikes);
        let mut look_alikes: Vec<String> = Vec::new();
        for other in self.look_alikes.iter().filter(|other| other.sort == element.kind) {
            let name = without_tokens(&other.name);
            if !name.is_empty() && name != element.name && !look_alikes.contains(&name) {
                look_alikes.push(name);
            }
        }
        // Keys are the words that set an element apart from others of the same name. In format 1, a
        // key `a+b` meant that only this element had both words near it. The current format has no
        // combined keys, so each word becomes a key of its own. `#` meant that no word set the
        // element apart, so no keys are kept and only its position identifies it.
        let keys = self.keys.split([' ', '+']).filter(|key| !key.is_empty());
        let keys =
            if self.keys.contains('#') { Vec::new() } else { keys.map(without_tokens).collect() };
        RememberedElement {
            element,
            look_alikes,
            twins: self.twins.clone(),
            keys,
            is_from_format_1: true,
        }
    }

    /// Returns the row and name of this element and of the look-alikes (similar elements nearby)
    /// that have the same tag and the same `path` of ancestors, as a button in each row does.
    fn peers(&self) -> Vec<String> {
        let own = &self.element;
        let peers = self
            .look_alikes
            .iter()
            .filter(|fingerprint| fingerprint.path == own.path && fingerprint.tag == own.tag);
        let text_of = |fingerprint: &OldFingerprint| {
            without_tokens(format!("{} {}", fingerprint.row, fingerprint.name).trim())
        };
        [own].into_iter().chain(peers).map(text_of).collect()
    }
}

impl OldFingerprint {
    fn migrated(&self, look_alikes: &[Self]) -> Fingerprint {
        // The current format keeps an id, a test id or a field name only if no other element has
        // it. Of the other elements, only the look-alikes (similar elements nearby) can be checked
        // here.
        let unless_shared =
            |of: fn(&Self) -> String| match look_alikes.iter().any(|other| of(other) == of(self)) {
                true => String::new(),
                false => without_tokens(&of(self)),
            };
        let list = |text: &str| Vec::from_iter((!text.is_empty()).then(|| without_tokens(text)));
        let name_from = match self.sort {
            _ if self.name_is_text => NameSource::Text,
            ElementKind::Field | ElementKind::Checkable | ElementKind::Choice => NameSource::Label,
            _ => NameSource::Hint,
        };
        let has_words = self.name.contains(char::is_alphanumeric);
        // A name without letters or digits, such as `×`, counts as an icon.
        let sign = (!has_words && !self.name.is_empty()).then(|| format!("sign:{}", self.name));
        let icon_classes =
            self.icon.split(' ').filter(|class| class.contains('-') && !class.contains('.'));
        let shows_words = has_words && name_from != NameSource::Hint;
        Fingerprint {
            kind: self.sort,
            role: self.role.clone(),
            name: if has_words { without_tokens(&self.name) } else { String::new() },
            name_from,
            hints: list(&self.hint),
            icon: sign
                .into_iter()
                .chain(icon_classes.map(without_tokens))
                .filter(|_| !shows_words)
                .collect(),
            href: without_tokens(&self.href),
            shares_href: !self.href.is_empty()
                && look_alikes.iter().any(|other| other.href == self.href),
            heading: without_tokens(&self.heading),
            row: list(&self.row),
            row_number: if self.row.is_empty() { 0 } else { self.row_number },
            caption: without_tokens(&self.caption),
            beside: list(
                self.around.first().filter(|_| self.row.is_empty()).map_or("", String::as_str),
            ),
            tag: self.tag.clone(),
            input_type: self.input_type.to_lowercase(),
            id: unless_shared(|fingerprint| fingerprint.id.clone()),
            test_id: unless_shared(|fingerprint| fingerprint.test_id.clone()),
            field: unless_shared(|fingerprint| {
                match fingerprint.value.is_empty() || fingerprint.field.is_empty() {
                    true => fingerprint.field.clone(),
                    false => format!("{}={}", fingerprint.field, fingerprint.value),
                }
            }),
            class: without_tokens(&self.class),
            ancestors: without_tokens(&self.ancestors),
            bounds: self.bounds.clone(),
            ..Fingerprint::default()
        }
    }
}
