//! Puts together an element's *fingerprint*: its kind, name, markup and place on the page. Passing
//! runs store the fingerprint, so that a later run can find the element again if its locator
//! breaks.

use super::classify::is_landmark;
use super::fingerprinter::{ElementName, Fingerprinter, UniqueMarkup};
use super::headings::{dialog_of, heading_text, headings_above, main_heading_for, page_titles};
use super::nearby_text::{caption_of, plain_texts_beside};
use super::rows::{column_of, is_in_every_row, row_of};
use super::stored_text::{LONGEST_MARKUP, LONGEST_TEXT_NEARBY, shortened, stable_address};
use crate::dom::{ElementKind, Fingerprint, Node, NodeId};

/// How many `id` and `class` attributes of an element's ancestors a fingerprint keeps.
const ANCESTORS_READ: usize = 6;

/// How many texts of the element's row a fingerprint keeps.
const ROW_TEXTS_KEPT: usize = 3;

impl Fingerprinter<'_> {
    /// Returns a fingerprint of the element without the fields that `add_place` fills in, such as
    /// its dialog, heading and row. Those cost more to compute, and are left empty.
    pub fn fingerprint_without_place(&self, id: NodeId) -> Fingerprint {
        let tree = self.tree;
        let node = tree.node(id);
        let ElementName { text, source, hints, .. } = self.name_of(id).clone();
        let unique = |kind| self.unique_markup_value(id, kind).unwrap_or_default();
        let href = node.attribute("href").map(|href| stable_address(href, &tree.capture.url));
        let href = href.unwrap_or_default();
        let mut ancestors: Vec<&str> = Vec::new();
        for above in tree.ancestors(id) {
            let above = tree.node(above);
            if !matches!(above.tag.as_str(), "body" | "html") {
                ancestors.extend(above.attribute("id"));
                ancestors.extend(above.attribute("class"));
            }
            if ancestors.len() >= ANCESTORS_READ {
                ancestors.truncate(ANCESTORS_READ);
                break;
            }
        }
        Fingerprint {
            kind: self.kind_of(id),
            role: node.role.clone(),
            name: text,
            name_from: source,
            hints,
            icon: self.icon_of(id),
            shares_href: !href.is_empty()
                && self.unique_markup_value(id, UniqueMarkup::Href).is_none(),
            href,
            tag: node.tag.clone(),
            input_type: node.attribute("type").unwrap_or_default().to_lowercase(),
            id: unique(UniqueMarkup::Id),
            test_id: unique(UniqueMarkup::TestId),
            field: unique(UniqueMarkup::Field),
            class: shortened(node.attribute("class").unwrap_or_default(), LONGEST_MARKUP),
            ancestors: shortened(&ancestors.join(" "), LONGEST_MARKUP),
            bounds: node.bounds.map(Vec::from).unwrap_or_default(),
            ..Fingerprint::default()
        }
    }

    /// Returns the element's full fingerprint, including its place on the page.
    pub fn fingerprint(&self, id: NodeId) -> Fingerprint {
        let mut fingerprint = self.fingerprint_without_place(id);
        self.add_place(id, &mut fingerprint);
        fingerprint
    }

    /// Fills in the fields of the fingerprint that say where the element is on the page.
    fn add_place(&self, id: NodeId, fingerprint: &mut Fingerprint) {
        let tree = self.tree;
        fingerprint.dialog = dialog_of(self, id);
        fingerprint.heading =
            self.facts[id].heading.map(|heading| heading_text(self, heading)).unwrap_or_default();
        let is_step_itself = |at: NodeId| tree.node(at).attribute("aria-current") == Some("step");
        if !tree.self_and_ancestors(id).any(is_step_itself) {
            fingerprint.step.clone_from(&page_titles(self).current_step);
        }
        let screen = main_heading_for(self, id).map(|main| heading_text(self, main));
        fingerprint.screen =
            screen.filter(|screen| *screen != fingerprint.heading).unwrap_or_default();
        let section = headings_above(self, id).into_iter().nth(1);
        fingerprint.section =
            section.filter(|section| *section != fingerprint.screen).unwrap_or_default();
        let is_group = |node: &&Node| {
            matches!(&*node.role, "tabpanel" | "region" | "group" | "radiogroup" | "form")
                && !node.name.is_empty()
        };
        let group = tree.ancestors(id).map(|above| tree.node(above)).find(is_group);
        let group = group.map(|group| shortened(&group.name, LONGEST_TEXT_NEARBY));
        fingerprint.group = group.unwrap_or_default();
        let landmark =
            tree.ancestors(id).map(|above| tree.node(above)).find(|node| is_landmark(node));
        fingerprint.landmark = landmark.map(|landmark| landmark.role.clone()).unwrap_or_default();
        fingerprint.column = column_of(self, id).unwrap_or_default();
        if let Some((row, texts)) = row_of(self, id) {
            for (index, text) in texts.into_iter().enumerate() {
                if fingerprint.row.len() == ROW_TEXTS_KEPT {
                    break;
                }
                let is_distinctive = index == 0 || !is_in_every_row(self, row, &text);
                if is_distinctive {
                    fingerprint.row.push(text);
                }
            }
            fingerprint.row_number = tree.node(row).position + 1;
        } else {
            fingerprint.beside = plain_texts_beside(self, id);
        }
        if fingerprint.kind == ElementKind::Content && fingerprint.column.is_empty() {
            fingerprint.caption = caption_of(self, id);
        }
    }
}
