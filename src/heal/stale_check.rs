//! Tells a check of absence whose element has gone from one whose selector has gone stale. The
//! selector is stale if an element that its parts used to match is still on the page, and they no
//! longer match it.

use super::by_memory;
use super::fingerprint::Fingerprinter;
use super::replacement::{own_locators, wordless_locator};
use super::{Property, Purpose};
use crate::dom::{
    Capture, Combinator, Compound, Css, Likeness, Matcher, Node, NodeId, Part, Query, Selector,
    Simple, TEST_ID, Tree, attribute_css,
};
use crate::naming::digest;

/// How a check's elements are remembered and found again.
const PURPOSE: Purpose = Purpose::Read(Property::Visibility);

/// What is remembered of an element that had left the page or was hidden, and so had no place.
pub(crate) fn text_digest(node: &Node) -> Option<String> {
    let role = if node.role == "paragraph" { "" } else { &node.role };
    // A message's numbers may change. In a row, they may be all that tells it from the next.
    let is_row = matches!(&*node.role, "row" | "listitem" | "article" | "cell" | "option");
    let text = node.text.replace(|it: char| it == ' ' || (it.is_numeric() && !is_row), "");
    text.contains(char::is_alphabetic).then(|| digest(format!("{role} {text}").as_bytes()))
}

/// A check's locator, taken apart into the links that find elements and the texts that narrow them.
pub(crate) struct CheckParts<'a> {
    /// The locator's parts, with those of a chained selector or a nested locator in its place.
    parts: Vec<&'a Part>,
    /// Whether `parts` are the locator's own calls, so that one of them can be replaced.
    is_flat: bool,
    /// The index in `parts` of each link, the link without its texts, and those texts.
    links: Vec<(usize, Part, Vec<Matcher>)>,
}

impl<'a> CheckParts<'a> {
    pub fn of(written: &'a [Part]) -> Self {
        let parts = spread(written);
        let is_flat =
            !written.iter().any(|it| matches!(it.query, Query::Chain(_) | Query::Within(_)));
        let mut links: Vec<(usize, Part, Vec<Matcher>)> = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            match &part.query {
                Query::Css(css) => {
                    let (selector, texts) = without_texts(css);
                    links.push((index, Part::locator(&selector), texts));
                }
                Query::Attribute(TEST_ID, _)
                | Query::Role(_)
                | Query::RoleEvenIfHidden(_)
                | Query::Xpath(_) => {
                    links.push((index, Part::clone(part), Vec::new()));
                }
                Query::HasText(text) => {
                    links.last_mut().into_iter().for_each(|link| link.2.push(text.clone()))
                }
                Query::Nth(_)
                | Query::Last
                | Query::Has(_)
                | Query::HasNot(_)
                | Query::HasNotText(_)
                | Query::Visible(_) => {}
                // A link that finds by words is out of date only if the words have changed.
                Query::Name(_) | Query::Description(_) | Query::State(..) => {
                    links.pop();
                    break;
                }
                _ => break,
            }
        }
        Self { parts, is_flat, links }
    }

    /// The locator without its texts, then the same with fewer and fewer links.
    pub fn wider_locators(&self) -> Vec<Selector> {
        let up_to = |end: usize| {
            self.links[..end].iter().map(|(_, link, _)| link.clone()).collect::<Selector>()
        };
        (1..=self.links.len()).rev().map(up_to).collect()
    }

    /// What an element that has left the page must match to be the check's own: CSS, and texts.
    pub fn last_link(&self, test_id_attribute: &str) -> Option<(String, &[Matcher])> {
        let (index, link, texts) = self.links.last()?;
        let is_last = !self.parts[index + 1..].iter().any(|part| part.query.starts_link());
        let css = match &link.query {
            Query::Css(css) if css.is_native => {
                let last_compounds = css.alternatives.iter().filter_map(|chain| chain.last());
                let sources = last_compounds
                    .map(|last| last.simples.iter().map(Simple::source).collect::<String>());
                Vec::from_iter(sources).join(", ")
            }
            Query::Attribute(_, id) => attribute_css(test_id_attribute, id.text()?),
            _ => return None,
        };
        is_last.then_some((css, texts))
    }

    /// What to remember of an element that a wider locator matches.
    pub fn remember(capture: &Capture, node: NodeId) -> Likeness {
        super::remember(capture, node, PURPOSE)
    }

    /// The remembered element, if it is on the page and the locator of the capture has lost it.
    pub fn lost_element(capture: &Capture, likeness: &Likeness) -> Option<NodeId> {
        let capture = capture.with_masked_text_hidden();
        let tree = Tree::new(&capture);
        let found =
            by_memory::identify(&Fingerprinter::new(&tree), likeness, PURPOSE, |_| true).ok()?;
        is_unmatched(&tree, found.node).then_some(found.node)
    }

    /// The visible element with the remembered role and text, if the locator no longer matches it.
    pub fn lost_text(capture: &Capture, remembered: &str) -> Option<NodeId> {
        let tree = Tree::new(capture);
        let has_text = |id: &NodeId| {
            tree.node(*id).visible && text_digest(tree.node(*id)).as_deref() == Some(remembered)
        };
        // The innermost, since its wrappers have the same text.
        tree.ids().rfind(has_text).filter(|found| is_unmatched(&tree, *found))
    }

    /// The check with a new link in place of the last one of a wider locator, which was `length`
    /// links long.
    pub fn with_link_for(
        &self,
        capture: &Capture,
        node: NodeId,
        length: usize,
    ) -> Option<Selector> {
        let (tree, (index, ..)) = (Tree::new(capture), self.links.get(length.checked_sub(1)?)?);
        let picks_by_text = self.links.iter().any(|(.., texts)| !texts.is_empty());
        let is_narrowed = picks_by_text || self.parts.len() > index + 1;
        let link = match is_narrowed {
            true => wordless_locator(&tree, node, true)?,
            false => own_locators(&tree, node, PURPOSE).into_iter().next()?,
        };
        let in_css = match &self.parts[*index].query {
            Query::Css(css) if has_only_plain_text_filters(css) => without_texts(css).1,
            Query::Css(_) => return None,
            _ => Vec::new(),
        };
        if !self.is_flat || in_css.iter().any(|text| text.text().is_none()) {
            return None;
        }
        let new = link.parts().iter().cloned().chain(in_css.into_iter().map(Part::has_text));
        let mut parts = self.parts.iter().copied().cloned().collect::<Vec<_>>();
        parts.splice(*index..=*index, new);
        Some(parts.into_iter().collect::<Selector>())
    }
}

fn spread(parts: &[Part]) -> Vec<&Part> {
    let pieces = parts.iter().map(|part| match &part.query {
        Query::Chain(inner) | Query::Within(inner) => spread(inner.parts()),
        _ => vec![part],
    });
    pieces.flatten().collect()
}

/// If a sibling still matches, the element has only left some state that the locator names.
fn is_unmatched(tree: &Tree<'_>, id: NodeId) -> bool {
    let is_related = |matched: &NodeId| {
        tree.within(*matched).contains(&id)
            || tree.within(id).contains(matched)
            || tree.siblings(id).contains(matched)
    };
    !tree.capture.matches.last().is_some_and(|matches| matches.iter().any(is_related))
}

/// A selector without `:visible` and the pseudo-classes that go by text, and the texts that every
/// match of the whole selector contains.
fn without_texts(css: &Css) -> (String, Vec<Matcher>) {
    let (selectors, mut texts): (Vec<_>, Vec<_>) =
        css.alternatives.iter().map(|chain| chain_without_texts(chain)).unzip();
    (selectors.join(", "), if texts.len() == 1 { texts.remove(0) } else { Vec::new() })
}

fn chain_without_texts(compounds: &[Compound]) -> (String, Vec<Matcher>) {
    let (mut selector, mut texts) = (String::new(), Vec::new());
    for compound in compounds {
        selector.push_str(match compound.combinator {
            Combinator::Descendant => " ",
            Combinator::Child => " > ",
            Combinator::NextSibling => " + ",
            Combinator::LaterSibling => " ~ ",
        });
        let length = selector.len();
        texts.clear();
        for simple in &compound.simples {
            match simple {
                Simple::HasText { matcher, .. } => texts.push(matcher.clone()),
                // The element's whole text may have more than the text node that is asked for.
                Simple::Text { matcher, .. } => {
                    texts.push(matcher.text().map_or(matcher.clone(), Matcher::loose))
                }
                Simple::Visible { .. } => {}
                Simple::Not { list, .. } if !list.is_native => {}
                Simple::Has { list, .. } if !list.is_native => texts.extend(without_texts(list).1),
                Simple::Is { list, .. } | Simple::Light { list, .. } if !list.is_native => {
                    let (inner, inner_texts) = without_texts(list);
                    selector.push_str(&format!(":is({inner})"));
                    texts.extend(inner_texts);
                }
                other => selector.push_str(other.source()),
            }
        }
        if selector.len() == length {
            selector.push('*');
        }
    }
    (selector.trim_start().to_owned(), texts)
}

/// Whether a new link with the texts of `css` as its filters would ask for the same as `css` did.
fn has_only_plain_text_filters(css: &Css) -> bool {
    let has_nested_filter = |simple: &Simple| match simple {
        Simple::Has { list, .. }
        | Simple::Not { list, .. }
        | Simple::Is { list, .. }
        | Simple::Light { list, .. } => !list.is_native,
        _ => false,
    };
    let [chain] = &css.alternatives[..] else { return false };
    !chain.iter().flat_map(|compound| &compound.simples).any(has_nested_filter)
}
