//! Finds the elements whose words or role resemble those in a locator that matches nothing. The
//! result is shown to the user in a failure, or to an AI model. Such a resemblance alone never
//! causes a *heal*, in which a test's action or assertion goes on with another element.
//!
//! A `Capture` is a copy of the page's DOM.

use super::describe::describe;
use super::outcome::ScoredElement;
use super::text::identifier::IDENTIFIER_ATTRIBUTES;
use super::text::words::{NamedKind, words};
use crate::dom::{Capture, Clause, Node, NodeId, Query, SelectorPart, SimpleSelector, TEST_ID};
use crate::sorting;

/// How many similar elements a failure message lists.
const SHOWN: usize = 3;

/// Returns descriptions of the few elements that are most similar to what the locator asks for.
pub(crate) fn describe_similar_elements(capture: &Capture, parts: &[SelectorPart]) -> Vec<String> {
    let line = |node: &Node| describe(node) + if node.visible { "" } else { ", hidden" };
    rank_by_locator_words(capture, parts)
        .into_iter()
        .take(SHOWN)
        .map(|id| line(&capture.nodes[id]))
        .collect()
}

/// Returns the elements that resemble what the locator asks for, most similar first.
pub(super) fn rank_by_locator_words(capture: &Capture, parts: &[SelectorPart]) -> Vec<NodeId> {
    score_elements(capture, parts).into_iter().map(|(id, _)| id).collect()
}

/// Returns the similar elements, best first, with scores from 0 to 1. They are shown in the trace,
/// the recording of a test that the user can look through afterwards.
pub(super) fn explain_similar_elements(
    capture: &Capture,
    parts: &[SelectorPart],
) -> Vec<ScoredElement> {
    // The highest score: 1 for the words, 0.4 for the role or tag, and 0.05 for being a control.
    const HIGHEST_SCORE: f64 = 1.45;
    let reason = "it shares words or a role with the locator, which is too little for a heal";
    score_elements(capture, parts)
        .into_iter()
        .map(|(id, score)| ScoredElement {
            node: id,
            score: score / HIGHEST_SCORE,
            reason: reason.to_owned(),
        })
        .collect()
}

/// Returns each element that is at least slightly similar, with its score, best first.
fn score_elements(capture: &Capture, parts: &[SelectorPart]) -> Vec<(NodeId, f64)> {
    let terms = LocatorTerms::of(parts);
    let mut scored = Vec::new();
    for (id, node) in capture.nodes.iter().enumerate() {
        let score = terms.similarity(node);
        if score >= 0.2 {
            scored.push((id, score));
        }
    }
    sorting::sort_by(&mut scored, |a, b| b.1.total_cmp(&a.1));
    scored
}

/// What a locator says about the element that it selects. What it says about ancestors, such as the
/// `form` in `form .save`, is ignored.
#[derive(Default)]
pub(super) struct LocatorTerms {
    /// The words of the locator's texts and attribute values.
    pub words: Vec<String>,
    /// The role or tag that the locator asks for.
    pub role_or_tag: Option<String>,
    /// The id, test id or `name` attribute that the locator asks for. Empty if there is none.
    pub id: String,
}

impl LocatorTerms {
    /// Collects the terms of a locator. A part that searches for other elements, such as a CSS
    /// selector, discards the earlier terms. A filter by name or text adds its words to them.
    pub fn of(parts: &[SelectorPart]) -> Self {
        let mut terms = Self::default();
        for part in parts {
            match &part.query {
                Query::Css(css) => {
                    terms = Self::default();
                    for chain in &css.alternatives {
                        let Some(last) = chain.last() else { continue };
                        for simple in &last.simples {
                            terms.add(simple);
                        }
                    }
                }
                Query::Role(role) => {
                    terms = Self { role_or_tag: Some(role.clone()), ..Self::default() }
                }
                Query::Xpath(text) | Query::Described(text) => {
                    terms = Self { words: words(text), ..Self::default() }
                }
                Query::Text(text) | Query::Label(text) | Query::Attribute(_, text) => {
                    let text = text.text().unwrap_or_default();
                    let is_id = matches!(part.query, Query::Attribute(TEST_ID, _));
                    terms = Self {
                        words: words(text),
                        role_or_tag: None,
                        id: if is_id { text.to_owned() } else { String::new() },
                    };
                }
                Query::Name(text) | Query::HasText(text) => {
                    terms.words.extend(words(text.text().unwrap_or_default()));
                }
                _ => {}
            }
        }
        terms
    }

    /// Adds the terms of one simple CSS selector, such as `button` or `.primary`.
    fn add(&mut self, simple: &SimpleSelector) {
        match (simple, Clause::of(simple.source())) {
            (SimpleSelector::HasText { matcher, .. }, _) => {
                self.words.extend(words(matcher.text().unwrap_or_default()))
            }
            (_, Some(Clause::Tag(tag))) => self.role_or_tag = Some(tag),
            (_, Some(Clause::Attribute { name, value })) => {
                self.words.extend(words(&value));
                if IDENTIFIER_ATTRIBUTES.contains(&name.as_str()) {
                    self.id = value;
                }
            }
            _ => {}
        }
    }

    /// Scores an element by the share of the locator's words that it has, and by its role or tag.
    /// Words match despite small typos. A word that names the element's kind, such as "btn" for a
    /// button, counts half. A control that has any of the words gets a small bonus.
    fn similarity(&self, node: &Node) -> f64 {
        const WORDS_COMPARED: usize = 60;
        let mut own: Vec<String> = Vec::new();
        let mut add_words = |text: &str| {
            if own.len() < WORDS_COMPARED {
                own.extend(words(text));
            }
        };
        for names in [&IDENTIFIER_ATTRIBUTES[..], &["class", "placeholder", "title", "alt"]] {
            for name in names {
                add_words(node.attribute(name).unwrap_or_default());
            }
        }
        add_words(&node.name);
        add_words(&node.own_text);
        own.truncate(WORDS_COMPARED);
        // Also compare with each pair of neighbouring words joined, since a word of the locator,
        // such as "login", may be written as two words on the page.
        for second in 1..own.len() {
            own.push(own[second - 1..=second].concat());
        }
        let word_score = |word: &String| match NamedKind::of_word(word) {
            Some(kind) if kind.fits(node) => 0.5,
            _ => {
                let mut best: f64 = 0.0;
                for own_word in &own {
                    best = best.max(strsim::jaro_winkler(word, own_word));
                }
                if best > 0.87 { best } else { 0.0 }
            }
        };
        let shared =
            self.words.iter().map(word_score).sum::<f64>() / self.words.len().max(1) as f64;
        let has_role_or_tag = self
            .role_or_tag
            .as_ref()
            .is_some_and(|role_or_tag| *role_or_tag == node.role || *role_or_tag == node.tag);
        let bonus = if node.interactive && shared > 0.0 { 0.05 } else { 0.0 };
        shared + bonus + if has_role_or_tag { 0.4 } else { 0.0 }
    }
}
