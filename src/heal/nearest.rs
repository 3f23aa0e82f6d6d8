//! The elements most like what a locator asked for, to show in a failure. Nothing acts on these.

use super::context::{NAMING_ATTRIBUTES, describe};
use super::words::{Kind, words};
use crate::dom::{Capture, Clause, Node, Part, Query, Simple};

const SHOWN: usize = 3;

pub(crate) fn nearest(capture: &Capture, parts: &[Part]) -> Vec<String> {
    let wanted = Wanted::of(parts);
    let mut scored: Vec<(f64, &Node)> =
        capture.nodes.iter().map(|node| (wanted.likeness(node), node)).collect();
    scored.retain(|(score, _)| *score >= 0.2);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let line = |node: &Node| describe(node) + if node.visible { "" } else { ", hidden" };
    scored.into_iter().take(SHOWN).map(|(_, node)| line(node)).collect()
}

/// What the last link of the locator's chain asks for.
#[derive(Default)]
struct Wanted {
    words: Vec<String>,
    /// A role or a tag.
    sort: Option<String>,
}

impl Wanted {
    fn of(parts: &[Part]) -> Self {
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
                Query::Xpath(path) => wanted = Self { words: words(path), sort: None },
                Query::Text(text) | Query::Label(text) | Query::Attribute(_, text) => {
                    wanted = Self { words: words(text.text().unwrap_or_default()), sort: None };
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
            (_, Some(Clause::Attribute { value, .. })) => self.words.extend(words(&value)),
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
