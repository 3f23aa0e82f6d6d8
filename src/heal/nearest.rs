//! The elements most like what a locator asked for, to show to a person or a model.

use super::context::{NAMING_ATTRIBUTES, describe};
use super::words::{Kind, words};
use crate::dom::{Capture, Clause, Node, NodeId, Part, Query, Simple, TEST_ID};

const SHOWN: usize = 3;

pub(crate) fn nearest(capture: &Capture, parts: &[Part]) -> Vec<String> {
    let line = |node: &Node| describe(node) + if node.visible { "" } else { ", hidden" };
    ranked(capture, parts).into_iter().take(SHOWN).map(|id| line(&capture.nodes[id])).collect()
}

pub(super) fn ranked(capture: &Capture, parts: &[Part]) -> Vec<NodeId> {
    scored(capture, parts).into_iter().map(|(id, _)| id).collect()
}

pub(super) fn explain(capture: &Capture, parts: &[Part]) -> Vec<(NodeId, f64, String)> {
    // The most that words, sort and being a control add up to.
    const WHOLE: f64 = 1.45;
    let reason = "it shares words or a role with the locator, which is too little for a heal";
    scored(capture, parts)
        .into_iter()
        .map(|(id, score)| (id, score / WHOLE, reason.to_owned()))
        .collect()
}

fn scored(capture: &Capture, parts: &[Part]) -> Vec<(NodeId, f64)> {
    let wanted = Wanted::of(parts);
    let mut scored: Vec<(NodeId, f64)> =
        capture.nodes.iter().map(|node| wanted.likeness(node)).enumerate().collect();
    scored.retain(|(_, score)| *score >= 0.2);
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    scored
}

/// What the last link of the locator's chain asks for.
#[derive(Default)]
pub(super) struct Wanted {
    pub words: Vec<String>,
    /// A role or a tag.
    pub sort: Option<String>,
    /// Its id, test id or name.
    pub id: String,
}

impl Wanted {
    pub fn of(parts: &[Part]) -> Self {
        let mut wanted = Self::default();
        for part in parts {
            match &part.query {
                Query::Css(css) => {
                    wanted = Self::default();
                    let last = css.alternatives.iter().filter_map(|chain| chain.last());
                    last.flat_map(|compound| &compound.simples)
                        .for_each(|simple| wanted.add(simple));
                }
                Query::Role(role) => wanted = Self { sort: Some(role.clone()), ..Self::default() },
                Query::Xpath(text) | Query::Described(text) => {
                    wanted = Self { words: words(text), ..Self::default() }
                }
                Query::Text(text) | Query::Label(text) | Query::Attribute(_, text) => {
                    let text = text.text().unwrap_or_default();
                    let is_id = matches!(part.query, Query::Attribute(TEST_ID, _));
                    wanted = Self {
                        words: words(text),
                        sort: None,
                        id: if is_id { text.to_owned() } else { String::new() },
                    };
                }
                Query::Name(text) | Query::HasText(text) => {
                    wanted.words.extend(words(text.text().unwrap_or_default()));
                }
                _ => {}
            }
        }
        wanted
    }

    fn add(&mut self, simple: &Simple) {
        match (simple, Clause::of(simple.source())) {
            (Simple::HasText { matcher, .. }, _) => {
                self.words.extend(words(matcher.text().unwrap_or_default()))
            }
            (_, Some(Clause::Tag(tag))) => self.sort = Some(tag),
            (_, Some(Clause::Attribute { name, value })) => {
                self.words.extend(words(&value));
                if NAMING_ATTRIBUTES.contains(&name.as_str()) {
                    self.id = value;
                }
            }
            _ => {}
        }
    }

    fn likeness(&self, node: &Node) -> f64 {
        let attributes = NAMING_ATTRIBUTES.iter().chain(&["class", "placeholder", "title", "alt"]);
        let texts = attributes.filter_map(|name| node.attribute(name));
        let own: Vec<String> =
            texts.chain([&*node.name, &*node.own_text]).flat_map(words).take(60).collect();
        let credit = |word: &String| match Kind::of_word(word) {
            Some(kind) if kind.fits(node) => 0.5,
            _ => {
                let joined = own.windows(2).map(<[String]>::concat);
                let likeness =
                    own.iter().cloned().chain(joined).map(|own| strsim::jaro_winkler(word, &own));
                likeness.filter(|likeness| *likeness > 0.87).fold(0.0, f64::max)
            }
        };
        let shared = self.words.iter().map(credit).sum::<f64>() / self.words.len().max(1) as f64;
        let is_of_sort =
            self.sort.as_ref().is_some_and(|sort| *sort == node.role || *sort == node.tag);
        let bonus = if node.interactive && shared > 0.0 { 0.05 } else { 0.0 };
        shared + bonus + if is_of_sort { 0.4 } else { 0.0 }
    }
}
