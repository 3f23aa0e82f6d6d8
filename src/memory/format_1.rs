//! Reads a memory file of format 1, and carries all that it says over to the present format.

use serde::Deserialize;

use super::decisions::{Decision, Impediment, Sought};
use super::{Entry, MemoryFile, Remembered};
use crate::dom::{Fingerprint, Likeness, NameSource, Sort, without_tokens};
use crate::naming::digest;
use crate::record::{Rejection, Remedy};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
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
    found: Vec<OldFound>,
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
    remedy: Remedy<OldSought>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OldSought {
    depth: usize,
    likeness: OldLikeness,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OldFound {
    written: String,
    glance: [String; 2],
    #[serde(default)]
    after: Vec<String>,
    #[serde(default)]
    delay_ms: u64,
    likeness: OldLikeness,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OldLikeness {
    element: OldFingerprint,
    look_alikes: Vec<OldFingerprint>,
    twins: Vec<usize>,
    keys: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OldFingerprint {
    tag: String,
    role: String,
    sort: Sort,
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
    /// The values of data attributes, which no rule reads and which may hold a key.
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

impl File {
    pub fn migrated(self) -> MemoryFile {
        let mut file = MemoryFile::new(&self.test);
        file.entries = self.entries.into_iter().map(OldEntry::migrated).collect();
        file
    }
}

impl OldEntry {
    fn migrated(self) -> Entry {
        let found = |OldFound { written, glance, after, delay_ms, likeness }| Remembered {
            written,
            glance,
            after,
            delay_ms,
            likeness: OldLikeness::migrated(&likeness),
            effect: None,
        };
        Entry {
            locator: self.locator,
            route: self.route,
            healed_to: self.healed_to,
            rejected: self.rejected.iter().map(|words| Rejection::from_words(words)).collect(),
            decided: self.decided.into_iter().map(OldDecision::migrated).collect(),
            found: self.found.into_iter().map(found).collect(),
            part_matches: Vec::new(),
        }
    }
}

impl OldDecision {
    /// Format 1 knew why a step was stuck by a digest of the failure's first line.
    fn migrated(self) -> Decision {
        let is_missing = ["no element matches", "no frame matches"]
            .iter()
            .any(|cause| digest(cause.as_bytes()) == self.premise);
        let impediment = if is_missing { Impediment::Missing } else { Impediment::NotReady };
        let is_for_stuck_step = matches!(self.remedy, Remedy::Wait | Remedy::Way { .. });
        // The premise of a chosen element was made of its peers, which are now stored as text.
        let is_choice = matches!(self.remedy, Remedy::Element { point: None, .. });
        let has_peers = is_choice && !self.premise.is_empty();
        let remedy = self.remedy.map(|OldSought { depth, likeness }| Sought {
            depth: *depth,
            likeness: likeness.migrated(),
            peers: if has_peers { likeness.peers() } else { Vec::new() },
        });
        Decision {
            written: self.written,
            premise: if is_choice || is_missing { String::new() } else { self.premise },
            impediment: is_for_stuck_step.then_some(impediment),
            dialogs: None,
            percent: self.percent,
            reason: self.reason,
            remedy,
        }
    }
}

impl OldLikeness {
    fn migrated(&self) -> Likeness {
        let element = self.element.migrated(&self.look_alikes);
        let mut look_alikes: Vec<String> = Vec::new();
        for other in self.look_alikes.iter().filter(|other| other.sort == element.sort) {
            let name = without_tokens(&other.name);
            if !name.is_empty() && name != element.name && !look_alikes.contains(&name) {
                look_alikes.push(name);
            }
        }
        // `a+b` stood for words of which each twin lacked one, and `#` for twins that lacked none.
        // All but `#` are near the element, and such twins are left to their order.
        let keys = self.keys.split([' ', '+']).filter(|key| !key.is_empty());
        let keys =
            if self.keys.contains('#') { Vec::new() } else { keys.map(without_tokens).collect() };
        Likeness { element, look_alikes, twins: self.twins.clone(), keys, is_from_format_1: true }
    }

    fn peers(&self) -> Vec<String> {
        let own = &self.element;
        let peers = self.look_alikes.iter().filter(|it| it.path == own.path && it.tag == own.tag);
        let says = |it: &OldFingerprint| without_tokens(format!("{} {}", it.row, it.name).trim());
        [own].into_iter().chain(peers).map(says).collect()
    }
}

impl OldFingerprint {
    fn migrated(&self, look_alikes: &[Self]) -> Fingerprint {
        let unless_shared =
            |of: fn(&Self) -> String| match look_alikes.iter().any(|other| of(other) == of(self)) {
                true => String::new(),
                false => without_tokens(&of(self)),
            };
        let list = |text: &str| Vec::from_iter((!text.is_empty()).then(|| without_tokens(text)));
        let name_from = match self.sort {
            _ if self.name_is_text => NameSource::Text,
            Sort::Field | Sort::Tick | Sort::Choice => NameSource::Label,
            _ => NameSource::Hint,
        };
        let has_words = self.name.contains(char::is_alphanumeric);
        let sign = (!has_words && !self.name.is_empty()).then(|| format!("sign:{}", self.name));
        let icon_classes =
            self.icon.split(' ').filter(|class| class.contains('-') && !class.contains('.'));
        let shows_words = has_words && name_from != NameSource::Hint;
        Fingerprint {
            sort: self.sort,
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
            id: unless_shared(|it| it.id.clone()),
            test_id: unless_shared(|it| it.test_id.clone()),
            field: unless_shared(|it| match it.value.is_empty() || it.field.is_empty() {
                true => it.field.clone(),
                false => format!("{}={}", it.field, it.value),
            }),
            class: without_tokens(&self.class),
            ancestors: without_tokens(&self.ancestors),
            bounds: self.bounds.clone(),
            ..Fingerprint::default()
        }
    }
}
