//! Detects a check of absence, such as `to_be_hidden()`, that passes only because its selector is
//! out of date ("stale"). Passing runs remember an element that the locator, or the start of it,
//! matched. The selector is stale if that element is still on the page and is not matched any more.
//!
//! A *link* is a part of a locator that finds elements, such as `.locator("li")`, as opposed to a
//! filter such as `.first()`. A *capture* is a copy of the page's DOM, together with the elements
//! that one locator matches in it.

use super::by_memory::identify::identify_remembered;
use super::fingerprint::fingerprinter::Fingerprinter;
use super::heal_request::{Property, Purpose};
use super::replacement::locators::{locator_without_text, own_locators};
use crate::dom::{
    Capture, CaptureTree, Combinator, CompoundSelector, Css, Matcher, Node, NodeId, Query,
    RememberedElement, Selector, SelectorPart, SimpleSelector, TEST_ID, attribute_css,
};
use crate::naming::digest;

/// The elements of a check of absence are remembered, and found again, by the same rules as those
/// of an assertion of visibility.
const PURPOSE: Purpose = Purpose::Read(Property::Visibility);

/// Returns a digest of the element's role and text, or `None` if the text has no letters. The
/// test's memory file stores this digest for an element that was removed or hidden, whose place on
/// the page is unknown.
pub(crate) fn text_digest(node: &Node) -> Option<String> {
    let role = if node.role == "paragraph" { "" } else { &node.role };
    // Numbers are left out, because those in a message may change from run to run. They are kept
    // for a row, where they may be all that distinguishes it from the next row.
    let is_row = matches!(&*node.role, "row" | "listitem" | "article" | "cell" | "option");
    let text =
        node.text.replace(|letter: char| letter == ' ' || (letter.is_numeric() && !is_row), "");
    text.contains(char::is_alphabetic).then(|| digest(format!("{role} {text}").as_bytes()))
}

/// The locator of a check of absence, split into the links that find elements and the texts that
/// filter them.
pub(crate) struct AbsenceLocator<'a> {
    /// The locator's parts, with chained selectors and nested locators replaced by their own parts.
    parts: Vec<&'a SelectorPart>,
    /// Whether each of `parts` is a call that the test wrote, so that the call can be replaced in
    /// the test's source.
    is_flat: bool,
    links: Vec<CheckLink>,
}

/// One link of the locator of a check of absence.
struct CheckLink {
    /// The link's position in the locator's flattened parts.
    index: usize,
    /// The link without its text filters.
    part: SelectorPart,
    /// The texts that the link's matches must contain.
    texts: Vec<Matcher>,
}

impl<'a> AbsenceLocator<'a> {
    /// Splits a locator into links. Stops at the first part that finds elements by their text, name
    /// or state, or that is not understood here.
    pub fn of(written: &'a [SelectorPart]) -> Self {
        let parts = flatten_parts(written);
        let is_flat =
            !written.iter().any(|part| matches!(part.query, Query::Chain(_) | Query::Within(_)));
        let mut links: Vec<CheckLink> = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            match &part.query {
                Query::Css(css) => {
                    let (selector, texts) = without_texts(css);
                    links.push(CheckLink { index, part: SelectorPart::locator(&selector), texts });
                }
                Query::Attribute(TEST_ID, _)
                | Query::Role(_)
                | Query::RoleEvenIfHidden(_)
                | Query::Xpath(_) => {
                    links.push(CheckLink {
                        index,
                        part: SelectorPart::clone(part),
                        texts: Vec::new(),
                    });
                }
                Query::HasText(text) => {
                    if let Some(link) = links.last_mut() {
                        link.texts.push(text.clone());
                    }
                }
                Query::Nth(_)
                | Query::NthFromEnd(_)
                | Query::Has(_)
                | Query::HasNot(_)
                | Query::HasNotText(_)
                | Query::Visible(_) => {}
                // These parts narrow the link before them, usually a `get_by_role`, by a name, a
                // description or a state. That link is dropped too, and is not checked for being
                // stale: it finds its element by words or a state, and not by markup that could go
                // out of date.
                Query::Name(_) | Query::Description(_) | Query::State(..) => {
                    links.pop();
                    break;
                }
                _ => break,
            }
        }
        Self { parts, is_flat, links }
    }

    /// Returns ever broader versions of the locator: first all of its links without their text
    /// filters, then one link fewer each time.
    pub fn wider_locators(&self) -> Vec<Selector> {
        let up_to = |end: usize| {
            self.links[..end].iter().map(|link| link.part.clone()).collect::<Selector>()
        };
        (1..=self.links.len()).rev().map(up_to).collect()
    }

    /// Returns plain CSS for the last link, and the texts that its matches must contain. The caller
    /// uses them to recognize a removed element as one that the check is about. Returns `None` if
    /// there is no link, if a later part of the locator goes on to find other elements, or if the
    /// link cannot be expressed as plain CSS.
    pub fn last_link(&self, test_id_attribute: &str) -> Option<(String, &[Matcher])> {
        let CheckLink { index, part: link, texts } = self.links.last()?;
        let is_last = !self.parts[index + 1..].iter().any(|part| part.query.starts_search());
        let css = match &link.query {
            Query::Css(css) if css.is_native => {
                let last_compounds = css.alternatives.iter().filter_map(|chain| chain.last());
                let sources = last_compounds.map(|last| {
                    last.simples.iter().map(SimpleSelector::source).collect::<String>()
                });
                Vec::from_iter(sources).join(", ")
            }
            Query::Attribute(_, id) => {
                let id = id.text()?;
                Vec::from_iter(test_id_attribute.split(',').map(|name| attribute_css(name, id)))
                    .join(", ")
            }
            _ => return None,
        };
        is_last.then_some((css, texts))
    }

    /// Describes an element that one of the `wider_locators` matches, for the test's memory file,
    /// from which a later run can recognize the element.
    pub fn remember(capture: &Capture, node: NodeId) -> RememberedElement {
        super::recognize::remember(capture, node, PURPOSE)
    }

    /// Returns the remembered element if it is still on the page, but the locator for which the
    /// page was captured matches neither that element nor an ancestor, descendant or sibling of it.
    pub fn unmatched_element(capture: &Capture, remembered: &RememberedElement) -> Option<NodeId> {
        let capture = capture.with_masked_text_hidden();
        let tree = CaptureTree::new(&capture);
        let found =
            identify_remembered(&Fingerprinter::new(&tree), remembered, PURPOSE, &|_| true).ok()?;
        is_unmatched(&tree, found.node).then_some(found.node)
    }

    /// Returns the last visible element whose role and text have the `remembered` digest, if the
    /// locator for which the page was captured matches neither that element nor an ancestor,
    /// descendant or sibling of it.
    pub fn unmatched_element_by_text(capture: &Capture, remembered: &str) -> Option<NodeId> {
        let tree = CaptureTree::new(capture);
        let has_text = |id: &NodeId| {
            tree.node(*id).visible && text_digest(tree.node(*id)).as_deref() == Some(remembered)
        };
        // Search backwards to get the innermost element, since its wrappers have the same text.
        tree.ids().rfind(has_text).filter(|found| is_unmatched(&tree, *found))
    }

    /// Returns the check's locator with link number `length` (from 1) replaced by one that matches
    /// `node`. Returns `None` if there is no such link, if no suitable replacement is found, if the
    /// link's text conditions cannot be carried over, or if `is_flat` is false.
    pub fn with_link_replaced(
        &self,
        capture: &Capture,
        node: NodeId,
        length: usize,
    ) -> Option<Selector> {
        let tree = CaptureTree::new(capture);
        let index = &self.links.get(length.checked_sub(1)?)?.index;
        let picks_by_text = self.links.iter().any(|link| !link.texts.is_empty());
        let is_narrowed = picks_by_text || self.parts.len() > index + 1;
        let link = match is_narrowed {
            true => locator_without_text(&tree, node, true)?,
            false => own_locators(&tree, node, PURPOSE).into_iter().next()?,
        };
        let texts_in_css = match &self.parts[*index].query {
            Query::Css(css) if has_only_plain_text_filters(css) => without_texts(css).1,
            Query::Css(_) => return None,
            _ => Vec::new(),
        };
        if !self.is_flat || texts_in_css.iter().any(|text| text.text().is_none()) {
            return None;
        }
        let mut new = link.parts().to_vec();
        for text in texts_in_css {
            new.push(SelectorPart::has_text(text));
        }
        let mut parts = self.parts.iter().copied().cloned().collect::<Vec<_>>();
        parts.splice(*index..=*index, new);
        Some(parts.into_iter().collect::<Selector>())
    }
}

/// Returns the parts with each chained selector or nested locator replaced by its own parts.
fn flatten_parts(parts: &[SelectorPart]) -> Vec<&SelectorPart> {
    let mut flat = Vec::new();
    for part in parts {
        match &part.query {
            Query::Chain(inner) | Query::Within(inner) => {
                flat.append(&mut flatten_parts(inner.parts()))
            }
            _ => flat.push(part),
        }
    }
    flat
}

/// Whether the locator for which the page was captured matches neither the element nor an ancestor,
/// descendant or sibling of it. If a sibling still matches, the selector is not stale: the element
/// has only left a state that the selector names, as when `.active` has moved to the next tab.
fn is_unmatched(tree: &CaptureTree<'_>, id: NodeId) -> bool {
    let is_related = |matched: &NodeId| {
        tree.subtree(*matched).contains(&id)
            || tree.subtree(id).contains(matched)
            || tree.siblings(id).contains(matched)
    };
    !tree.capture.matches.last().is_some_and(|matches| matches.iter().any(is_related))
}

/// Returns the selector without `:visible` and the text pseudo-classes such as `:has-text()`, and
/// the texts that every match of the original selector contains. A `:has()` or `:not()` that holds
/// anything other than standard CSS is left out whole. For a selector list, such as `a, b`, no
/// texts are returned.
fn without_texts(css: &Css) -> (String, Vec<Matcher>) {
    let (selectors, mut texts): (Vec<_>, Vec<_>) =
        css.alternatives.iter().map(|chain| chain_without_texts(chain)).unzip();
    (selectors.join(", "), if texts.len() == 1 { texts.remove(0) } else { Vec::new() })
}

/// Does the work of `without_texts` for one alternative of a selector list. Only the texts of the
/// last compound selector are returned, since that one describes the matched element.
fn chain_without_texts(compounds: &[CompoundSelector]) -> (String, Vec<Matcher>) {
    let mut selector = String::new();
    let mut texts = Vec::new();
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
                SimpleSelector::HasText { matcher, .. } => texts.push(matcher.clone()),
                // Match loosely: the selector asks for one text node, and the element's whole text
                // may be longer.
                SimpleSelector::Text { matcher, .. } => {
                    texts.push(matcher.text().map_or(matcher.clone(), Matcher::loose))
                }
                SimpleSelector::Visible { .. } => {}
                SimpleSelector::Not { list, .. } if !list.is_native => {}
                SimpleSelector::Has { list, .. } if !list.is_native => {
                    texts.extend(without_texts(list).1)
                }
                SimpleSelector::Is { list, .. } | SimpleSelector::Light { list, .. }
                    if !list.is_native =>
                {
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

/// Whether the selector's text conditions can be moved to `has_text` filters without changing their
/// meaning. They cannot in a selector list, or inside `:has()`, `:not()` and the like.
fn has_only_plain_text_filters(css: &Css) -> bool {
    let has_nested_filter = |simple: &SimpleSelector| match simple {
        SimpleSelector::Has { list, .. }
        | SimpleSelector::Not { list, .. }
        | SimpleSelector::Is { list, .. }
        | SimpleSelector::Light { list, .. } => !list.is_native,
        _ => false,
    };
    let [chain] = &css.alternatives[..] else { return false };
    !chain.iter().any(|compound| compound.simples.iter().any(has_nested_filter))
}
