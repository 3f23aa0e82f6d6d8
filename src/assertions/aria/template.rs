//! Parses the template of `to_match_aria_snapshot` into a tree of roles, names and states.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::yaml;
use crate::assertions::role::Role;
use crate::dom::normalise;
use crate::error::Result;

/// The states that a template may give in brackets, such as `[checked]`.
const STATES: [&str; 9] = [
    "active", "checked", "disabled", "expanded", "invalid", "level", "pressed", "required",
    "selected",
];

pub(crate) struct Template {
    /// The template without its common indentation, for the failure message.
    source: String,
    /// A node with no role, whose children are the template's top-level items.
    pub(super) root: TemplateNode,
}

#[derive(Default)]
pub(super) struct TemplateNode {
    pub role: String,
    /// The accessible name or, for a node with the role `text`, the text.
    pub name: Option<TemplateText>,
    /// Each state with its value, which is `true` for a bare state such as `[checked]`.
    pub states: Vec<(String, String)>,
    pub url: Option<TemplateText>,
    pub placeholder: Option<TemplateText>,
    pub children: Vec<TemplateNode>,
    pub children_rule: Option<ChildrenRule>,
}

/// A name or a text in a template. A text between slashes is a regex, unless it is a name in
/// quotes. Such a regex also matches its own text, slashes included, since a URL such as
/// `/a?next=/` looks like a regex.
pub(super) struct TemplateText {
    pub literal: String,
    pub regex: Option<Regex>,
    /// Whether the text is between slashes, but is not a regex in Rust's syntax.
    is_unreadable_regex: bool,
}

/// How a node's children are compared, as a `/children` item sets it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ChildrenRule {
    /// The page may have more children than the template lists.
    Contain,
    /// The page has exactly the listed children.
    Equal,
    /// Like `Equal`, for all descendants too.
    DeepEqual,
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)?;
        self.unreadable_regex().map_or(Ok(()), |problem| write!(f, "\n({problem})"))
    }
}

impl Template {
    /// Parses a template. The error is a message for the user.
    pub fn parse(text: &str) -> Result<Self, String> {
        let lines = yaml::lines_of(text);
        let margin = lines.iter().map(|(indent, _)| *indent).min().unwrap_or_default();
        let source: Vec<_> =
            lines.iter().map(|(indent, line)| " ".repeat(indent - margin) + line).collect();
        let mut root = TemplateNode::default();
        root.add_items(&yaml::read_list(&lines, 0)?)?;
        match root.children.is_empty() {
            true => Err("the snapshot is empty, so any page would fit it".to_owned()),
            false => Ok(Self { source: source.join("\n"), root }),
        }
    }

    /// Returns a message about the first text that is between slashes but is not a valid regex.
    /// Such a text only matches itself literally.
    pub fn unreadable_regex(&self) -> Option<String> {
        let nodes = self.root.with_descendants();
        let mut texts =
            nodes.iter().flat_map(|node| [&node.name, &node.url, &node.placeholder]).flatten();
        let text = texts.find(|text| text.is_unreadable_regex)?;
        Some(format!("{} is not a regular expression in Rust's syntax", text.literal))
    }
}

impl TemplateText {
    fn exact(text: &str) -> Self {
        Self { literal: normalise(text), regex: None, is_unreadable_regex: false }
    }

    fn new(text: &str) -> Self {
        let pattern = text.trim().strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
        match pattern.filter(|pattern| !pattern.is_empty()).map(Regex::new) {
            Some(Ok(regex)) => Self { regex: Some(regex), ..Self::exact(text) },
            Some(Err(_)) => Self { is_unreadable_regex: true, ..Self::exact(text) },
            None => Self::exact(text),
        }
    }
}

impl TemplateNode {
    fn text(text: &str) -> Self {
        Self { role: "text".to_owned(), name: Some(TemplateText::new(text)), ..Self::default() }
    }

    pub fn with_descendants(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::with_descendants)).collect()
    }

    /// Adds the items that are listed below this node: its children, and properties such as `/url`.
    fn add_items(&mut self, items: &[yaml::ListItem<'_>]) -> Result<(), String> {
        let is_element = !self.role.is_empty();
        for item in items {
            match (item.key.as_str(), item.text.as_deref()) {
                ("/url", Some(url)) if is_element => self.url = Some(TemplateText::new(url)),
                ("/placeholder", Some(text)) if is_element => {
                    self.placeholder = Some(TemplateText::new(text));
                }
                ("/children", Some("contain")) => self.children_rule = Some(ChildrenRule::Contain),
                ("/children", Some("equal")) => self.children_rule = Some(ChildrenRule::Equal),
                ("/children", Some("deep-equal")) => {
                    self.children_rule = Some(ChildrenRule::DeepEqual);
                }
                ("text", Some(text)) => self.children.push(Self::text(text)),
                (key, text) => {
                    let child = Self::parse_key(key);
                    let mut child =
                        child.map_err(|problem| yaml::problem_in(item.line, &problem))?;
                    child.children.extend(text.map(Self::text));
                    child.add_items(&item.children)?;
                    self.children.push(child);
                }
            }
        }
        Ok(())
    }

    /// Parses the part of an item before its colon, such as `heading "Orders" [level=1]`.
    fn parse_key(key: &str) -> Result<Self, String> {
        static KEY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^([a-z]+)\s*("(?:[^"\\]|\\.)*"|/.*/)?((?:\s*\[[^\]]*\])*)$"#)
                .expect("a valid pattern")
        });
        let parts = KEY.captures(key).ok_or(
            "expected a role, perhaps with a \"name\" and [states]; or below a role, /url, \
             /placeholder, or /children with contain, equal or deep-equal",
        )?;
        let role = &parts[1];
        if !["iframe", "generic"].contains(&role) && !Role::NAMES.contains(&role) {
            return Err(format!("there is no role {role}"));
        }
        let name = match parts.get(2).map(|name| name.as_str()) {
            Some(name) if name.starts_with('"') => Some(TemplateText::exact(&yaml::unquote(name)?)),
            name => name.map(TemplateText::new),
        };
        let states = parts[3].split(['[', ']']).filter(|state| !state.trim().is_empty());
        let states = states.map(parse_state).collect::<Result<_, _>>()?;
        Ok(Self { role: role.to_owned(), name, states, ..Self::default() })
    }
}

/// Parses the text between the brackets of `[checked]` or `[level=2]` into a state and its value.
fn parse_state(written: &str) -> Result<(String, String), String> {
    let (state, value) = written.split_once('=').unwrap_or((written, "true"));
    let (state, value) = (state.trim(), value.trim());
    let is_possible = match (state, value) {
        ("level", _) => value.parse::<u32>().is_ok(),
        (_, "true" | "false")
        | ("checked" | "pressed", "mixed")
        | ("invalid", "grammar" | "spelling") => true,
        _ => false,
    };
    match (STATES.contains(&state), is_possible) {
        (true, true) => Ok((state.to_owned(), value.to_owned())),
        (true, false) => Err(format!("[{state}] is never {value}")),
        (false, _) => Err(format!("[{written}] is not one of {}", STATES.join(", "))),
    }
}
