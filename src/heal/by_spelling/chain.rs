//! A locator as a chain of links, and which of its clauses the page has left behind.

use crate::dom::{Clause, Combinator, Matcher, NodeId, Part, Query, Simple, TEST_ID, Tree};
use crate::heal::Request;

pub(super) struct Chain<'a> {
    pub links: Vec<Link>,
    pub request: &'a Request<'a>,
}

/// What is asked of one element on the way to the target.
pub(super) struct Link {
    /// How it relates to the link before it.
    pub combinator: Combinator,
    pub conditions: Vec<Condition>,
    pub pick: Option<Pick>,
}

#[derive(Clone, Copy)]
pub(super) enum Pick {
    Nth(usize),
    Last,
}

pub(super) struct Condition {
    /// As the user wrote it.
    pub written: String,
    pub test: Test,
    /// For each element, whether the condition holds.
    holds: Vec<bool>,
    /// It holds for no element of the page.
    pub is_stale: bool,
}

pub(super) enum Test {
    Css(Clause),
    Text(Source, Matcher),
    /// A role, a filter or a state, which must hold as it is.
    Fixed,
}

/// Where a text locator looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Content,
    Name,
    Label,
    Attribute(&'static str),
}

impl Source {
    pub fn texts<'a>(self, tree: &Tree<'a>, id: NodeId) -> Vec<&'a str> {
        let node = tree.node(id);
        match self {
            // Text belongs to the smallest element that holds it.
            Self::Content if tree.children(id).iter().any(|c| tree.node(*c).text == node.text) => {
                vec![]
            }
            Self::Content => vec![&node.text],
            Self::Name => vec![&node.name],
            Self::Label => node.labels.iter().map(String::as_str).collect(),
            Self::Attribute(name) => node.attribute(name).into_iter().collect(),
        }
    }
}

impl Condition {
    fn new(tree: &Tree<'_>, written: &str, test: Test, holds: impl Fn(NodeId) -> bool) -> Self {
        let holds: Vec<bool> = tree.ids().map(holds).collect();
        Self { written: written.to_owned(), test, is_stale: !holds.contains(&true), holds }
    }

    pub fn holds(&self, id: NodeId) -> bool {
        self.holds[id]
    }

    /// The attribute and value that it asks for, if that is all it does.
    pub fn attribute(&self) -> Option<(&str, &str)> {
        match &self.test {
            Test::Css(Clause::Attribute { name, value }) => Some((name, value)),
            _ => None,
        }
    }

    /// Whether it names one element of a page, as an id does.
    pub fn is_unique_name(&self) -> bool {
        self.attribute().is_some_and(|(name, _)| name == "id" || name.starts_with("data-test"))
    }
}

impl<'a> Chain<'a> {
    pub fn read(tree: &Tree<'_>, request: &'a Request<'a>) -> Result<Self, String> {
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

    fn add(&mut self, tree: &Tree<'_>, Part { written, query, .. }: &Part) -> Option<()> {
        let fixed =
            |holds: &dyn Fn(NodeId) -> bool| Condition::new(tree, written, Test::Fixed, holds);
        let text =
            |source: Source, matcher: &Matcher| text_condition(tree, written, source, matcher);
        match query {
            Query::Css(css) => {
                let [compounds] = css.alternatives.as_slice() else { return None };
                for compound in compounds {
                    let conditions =
                        compound.simples.iter().map(|simple| css_condition(tree, simple));
                    let conditions = conditions.collect::<Option<_>>()?;
                    self.links.push(Link {
                        combinator: compound.combinator,
                        conditions,
                        pick: None,
                    });
                }
            }
            Query::Role(role) => self.descend(fixed(&|id| tree.node(id).role == *role)),
            Query::Text(matcher) => self.descend(text(Source::Content, matcher)?),
            Query::Label(matcher) => self.descend(text(Source::Label, matcher)?),
            Query::Attribute(TEST_ID, Matcher::Text { text: value, .. }) => {
                let name = tree.capture.test_id_attribute();
                let clause = Clause::Attribute { name: name.to_owned(), value: value.clone() };
                let holds = |id| tree.node(id).attribute(name) == Some(value);
                self.descend(Condition::new(tree, written, Test::Css(clause), holds));
            }
            Query::Attribute(name, matcher) => {
                self.descend(text(Source::Attribute(name), matcher)?)
            }
            Query::Name(matcher) => self.narrow(text(Source::Name, matcher)?)?,
            Query::HasText(matcher) => {
                self.narrow(fixed(&|id| matcher.matches(&tree.node(id).text)))?
            }
            // Hidden elements stay in view here, so that none is passed over for a visible one.
            Query::Visible(true) => {}
            Query::Nth(index) => self.pick(Pick::Nth(*index))?,
            Query::Last => self.pick(Pick::Last)?,
            _ => return None,
        }
        Some(())
    }

    fn descend(&mut self, condition: Condition) {
        self.links.push(Link {
            combinator: Combinator::Descendant,
            conditions: vec![condition],
            pick: None,
        });
    }

    fn open_link(&mut self) -> Option<&mut Link> {
        self.links.last_mut().filter(|link| link.pick.is_none())
    }

    fn narrow(&mut self, condition: Condition) -> Option<()> {
        self.open_link().map(|link| link.conditions.push(condition))
    }

    fn pick(&mut self, pick: Pick) -> Option<()> {
        self.open_link().map(|link| link.pick = Some(pick))
    }
}

fn text_condition(
    tree: &Tree<'_>,
    written: &str,
    source: Source,
    matcher: &Matcher,
) -> Option<Condition> {
    matcher.text()?;
    let matches = |id| source.texts(tree, id).iter().any(|text| matcher.matches(text));
    let is_smallest = |id| {
        let holds_text = |child: &NodeId| matcher.matches(&tree.node(*child).text);
        source != Source::Content || !tree.children(id).iter().any(holds_text)
    };
    Some(Condition::new(tree, written, Test::Text(source, matcher.clone()), |id| {
        matches(id) && is_smallest(id)
    }))
}

fn css_condition(tree: &Tree<'_>, simple: &Simple) -> Option<Condition> {
    let written = simple.source();
    Some(match simple {
        Simple::Visible { .. } => Condition::new(tree, written, Test::Fixed, |_| true),
        Simple::HasText { matcher, .. } => {
            Condition::new(tree, written, Test::Fixed, |id| matcher.matches(&tree.node(id).text))
        }
        Simple::Scope { .. } => return None,
        _ => {
            let selector = scraper::Selector::parse(written).ok()?;
            Condition::new(tree, written, Test::Css(Clause::of(written)?), |id| {
                tree.matches(id, &selector)
            })
        }
    })
}
