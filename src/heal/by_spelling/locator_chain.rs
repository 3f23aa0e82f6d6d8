//! Parses a locator into a chain of *links*, for healing without memory. A link is one step from
//! element to element, with the conditions that the element must meet: `form > button.primary` has
//! two links, and the second has two conditions. Each condition is tested against every element of
//! the page, to find those that are *stale*, meaning that no element meets them.
//!
//! *Healing without memory* is finding the element that a broken locator meant from the locator's
//! own words, when no passing run has stored a description of that element.

use crate::dom::{
    CaptureTree, Clause, Combinator, Matcher, NodeId, Query, SelectorPart, SimpleSelector, TEST_ID,
};
use crate::heal::heal_request::HealRequest;

/// A locator as a list of links, from the outermost element to the target, which is the element
/// that the whole locator is meant to find.
pub(super) struct LocatorChain<'a> {
    pub links: Vec<ChainLink>,
    pub request: &'a HealRequest<'a>,
}

/// What the locator requires of one element on the way to the target.
pub(super) struct ChainLink {
    /// How this link's element relates to that of the previous link.
    pub combinator: Combinator,
    pub conditions: Vec<LinkCondition>,
    /// Which one of the link's matches the locator takes, if it takes only one.
    pub pick: Option<PositionPick>,
}

/// A choice of one match by its position, from `nth()`, `first()` or `last()`.
#[derive(Clone, Copy)]
pub(super) enum PositionPick {
    Nth(usize),
    Last,
}

/// One requirement of a link, such as a tag, a class or a text.
pub(super) struct LinkCondition {
    /// The condition as the test wrote it.
    pub written: String,
    pub kind: ConditionKind,
    /// Whether each element of the page meets the condition, indexed by `NodeId`.
    holds: Vec<bool>,
    /// Whether no element of the page meets the condition.
    pub is_stale: bool,
}

/// What a condition asks for, which decides how healing may change the condition.
pub(super) enum ConditionKind {
    /// A simple CSS selector or a test id.
    Css(Clause),
    /// A text, and where on the element it is looked for.
    Text(TextSource, Matcher),
    /// A role or a filter, which healing never changes.
    Fixed,
}

/// Where on an element a text locator looks for its text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TextSource {
    Content,
    Name,
    Label,
    Attribute(&'static str),
}

impl TextSource {
    /// Returns the element's texts from this source.
    pub fn texts<'a>(self, tree: &CaptureTree<'a>, id: NodeId) -> Vec<&'a str> {
        let node = tree.node(id);
        match self {
            // A text belongs to the innermost element that contains all of it, so an element has no
            // text of its own if one of its children has the same text.
            Self::Content
                if tree.children(id).iter().any(|child| tree.node(*child).text == node.text) =>
            {
                vec![]
            }
            Self::Content => vec![&node.text],
            Self::Name => vec![&node.name],
            Self::Label => node.labels.iter().map(String::as_str).collect(),
            Self::Attribute(name) => node.attribute(name).into_iter().collect(),
        }
    }
}

impl LinkCondition {
    fn new(
        tree: &CaptureTree<'_>,
        written: &str,
        kind: ConditionKind,
        holds: &dyn Fn(NodeId) -> bool,
    ) -> Self {
        let holds: Vec<bool> = tree.ids().map(holds).collect();
        Self { written: written.to_owned(), kind, is_stale: !holds.contains(&true), holds }
    }

    /// Whether the element meets the condition.
    pub fn holds(&self, id: NodeId) -> bool {
        self.holds[id]
    }

    /// Returns the attribute's name and value, if the condition asks for one exact value or class.
    pub fn attribute(&self) -> Option<(&str, &str)> {
        match &self.kind {
            ConditionKind::Css(Clause::Attribute { name, value }) => Some((name, value)),
            _ => None,
        }
    }

    /// Whether the condition is an id or a test id, which is meant to identify a single element.
    pub fn is_id_or_test_id(&self) -> bool {
        self.attribute().is_some_and(|(name, _)| name == "id" || name.starts_with("data-test"))
    }
}

impl<'a> LocatorChain<'a> {
    /// Parses the request's locator. Returns a reason for the user if it has a part that healing
    /// without memory does not support, such as an XPath, a selector list or a regular expression.
    pub fn read(tree: &CaptureTree<'_>, request: &'a HealRequest<'a>) -> Result<Self, String> {
        let mut chain = Self { links: Vec::new(), request };
        for part in request.parts {
            chain.add(tree, part).ok_or_else(|| {
                format!(
                    "{} is not a kind of locator whose words can be matched another way",
                    part.written
                )
            })?;
        }
        Ok(chain)
    }

    /// Adds one part of the locator to the chain. Returns `None` if the part is not supported.
    fn add(
        &mut self,
        tree: &CaptureTree<'_>,
        SelectorPart { written, query, .. }: &SelectorPart,
    ) -> Option<()> {
        let fixed = |holds: &dyn Fn(NodeId) -> bool| {
            LinkCondition::new(tree, written, ConditionKind::Fixed, holds)
        };
        let text =
            |source: TextSource, matcher: &Matcher| text_condition(tree, written, source, matcher);
        match query {
            Query::Css(css) => {
                let [compounds] = css.alternatives.as_slice() else { return None };
                for compound in compounds {
                    let conditions =
                        compound.simples.iter().map(|simple| css_condition(tree, simple));
                    let conditions = conditions.collect::<Option<_>>()?;
                    self.links.push(ChainLink {
                        combinator: compound.combinator,
                        conditions,
                        pick: None,
                    });
                }
            }
            Query::Role(role) => self.descend(fixed(&|id| tree.node(id).role == *role)),
            Query::Text(matcher) => self.descend(text(TextSource::Content, matcher)?),
            Query::Label(matcher) => self.descend(text(TextSource::Label, matcher)?),
            Query::Attribute(TEST_ID, Matcher::Text { text: value, .. }) => {
                // With several attributes, the locator does not say which one to respell.
                let [name] = Vec::from_iter(tree.capture.test_id_attributes())[..] else {
                    return None;
                };
                let clause = Clause::Attribute { name: name.to_owned(), value: value.clone() };
                let holds = |id| tree.node(id).attribute(name) == Some(value);
                self.descend(LinkCondition::new(tree, written, ConditionKind::Css(clause), &holds));
            }
            Query::Attribute(name, matcher) => {
                self.descend(text(TextSource::Attribute(name), matcher)?)
            }
            Query::Name(matcher) => self.narrow(text(TextSource::Name, matcher)?)?,
            Query::HasText(matcher) => {
                self.narrow(fixed(&|id| matcher.matches(&tree.node(id).text)))?
            }
            // Ignore the filter for visible elements. If the element that fits the locator best is
            // hidden, healing must not choose a visible one that fits less well.
            Query::Visible(true) => {}
            Query::Nth(index) => self.pick(PositionPick::Nth(*index))?,
            Query::NthFromEnd(0) => self.pick(PositionPick::Last)?,
            _ => return None,
        }
        Some(())
    }

    /// Starts a new link for a descendant of the previous link's element.
    fn descend(&mut self, condition: LinkCondition) {
        self.links.push(ChainLink {
            combinator: Combinator::Descendant,
            conditions: vec![condition],
            pick: None,
        });
    }

    /// Returns the last link, or `None` if there is no link yet or the last one ends in a pick by
    /// position such as `nth()`. No condition or pick can be added after such a pick.
    fn open_link(&mut self) -> Option<&mut ChainLink> {
        self.links.last_mut().filter(|link| link.pick.is_none())
    }

    /// Adds a condition to the last link. Returns `None` if no link can take it.
    fn narrow(&mut self, condition: LinkCondition) -> Option<()> {
        self.open_link()?.conditions.push(condition);
        Some(())
    }

    /// Makes the last link take one match by position. Returns `None` if no link can take the pick.
    fn pick(&mut self, pick: PositionPick) -> Option<()> {
        self.open_link()?.pick = Some(pick);
        Some(())
    }
}

/// Returns the condition for a text locator, or `None` if the text is a regular expression.
fn text_condition(
    tree: &CaptureTree<'_>,
    written: &str,
    source: TextSource,
    matcher: &Matcher,
) -> Option<LinkCondition> {
    matcher.text()?;
    let matches = |id| source.texts(tree, id).iter().any(|text| matcher.matches(text));
    let is_smallest = |id| {
        let holds_text = |child: &NodeId| matcher.matches(&tree.node(*child).text);
        source != TextSource::Content || !tree.children(id).iter().any(holds_text)
    };
    Some(LinkCondition::new(tree, written, ConditionKind::Text(source, matcher.clone()), &|id| {
        matches(id) && is_smallest(id)
    }))
}

/// Returns the condition for one simple CSS selector, or `None` if it cannot be tested without a
/// browser. Every element counts as meeting `:visible`, so that a hidden element is not passed over
/// for a visible one that fits less well.
fn css_condition(tree: &CaptureTree<'_>, simple: &SimpleSelector) -> Option<LinkCondition> {
    let written = simple.source();
    Some(match simple {
        SimpleSelector::Visible { .. } => {
            LinkCondition::new(tree, written, ConditionKind::Fixed, &|_| true)
        }
        SimpleSelector::HasText { matcher, .. } => {
            LinkCondition::new(tree, written, ConditionKind::Fixed, &|id| {
                matcher.matches(&tree.node(id).text)
            })
        }
        SimpleSelector::Scope { .. } => return None,
        _ => {
            let selector = scraper::Selector::parse(written).ok()?;
            LinkCondition::new(tree, written, ConditionKind::Css(Clause::of(written)?), &|id| {
                tree.matches(id, &selector)
            })
        }
    })
}
