//! The template of `to_match_aria_snapshot`: a part of an accessibility tree, written by hand or
//! recorded by Playwright.

mod matching;
mod yaml;

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::Role;
use super::outline::{self, Steadier};
use crate::dom::normalise;
use crate::driver::{self, Attempt, BrowserPage, Target};
use crate::record::Record;
use crate::redact::MASK;

const STATES: [&str; 9] = [
    "active", "checked", "disabled", "expanded", "invalid", "level", "pressed", "required",
    "selected",
];

pub(crate) struct Template {
    source: String,
    root: TemplateNode,
}

#[derive(Default)]
struct TemplateNode {
    role: String,
    /// For a text, what it says.
    name: Option<TemplateText>,
    /// Each with its value, which is `true` for a bare one.
    states: Vec<(String, String)>,
    url: Option<TemplateText>,
    placeholder: Option<TemplateText>,
    children: Vec<TemplateNode>,
    children_rule: Option<ChildrenRule>,
}

/// A text between slashes is a regex, and also stands for itself, as the address `/a?next=/` must.
struct TemplateText {
    literal: String,
    regex: Option<Regex>,
    /// It is between slashes, but is no regex that we can read.
    is_unreadable_regex: bool,
}

/// What `/children` says of a list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ChildrenRule {
    Contain,
    Equal,
    DeepEqual,
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)?;
        self.unreadable_regex().map_or(Ok(()), |problem| write!(f, "\n({problem})"))
    }
}

impl Template {
    /// Fails with a reason for the user.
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

    /// Names a text between slashes that is taken only as itself. It would let a negated check
    /// pass.
    pub fn unreadable_regex(&self) -> Option<String> {
        let nodes = self.root.with_descendants();
        let mut texts = nodes.iter().flat_map(|it| [&it.name, &it.url, &it.placeholder]).flatten();
        let text = texts.find(|text| text.is_unreadable_regex)?;
        Some(format!("{} is not a regular expression in Rust's syntax", text.literal))
    }

    /// Whether the element or the page fits, and the tree to show if that is not as expected.
    ///
    /// A template may have been recorded by Playwright or copied from one of our outlines. The two
    /// trees differ in details, so it may fit either.
    pub async fn look(
        &self,
        page: &BrowserPage,
        element: Option<&Target>,
        record: &Record,
    ) -> Attempt<(bool, String)> {
        let mut lines = driver::element::aria_tree(page, element).await?;
        let mut fits = matching::is_found_in(&self.root, &lines);
        if !fits {
            let outline = driver::element::outline_for_template(page, element).await?;
            fits = matching::is_found_in(&self.root, &outline);
            // Only an outline has the content of frames.
            if fits || self.root.with_descendants().iter().any(|node| node.role == "iframe") {
                lines = outline;
            }
        }
        for line in lines.iter_mut().filter(|line| line.is_password) {
            line.text = line.text.take().map(|_| MASK.to_owned());
        }
        let steadier = Steadier { record, origin: String::new(), redactions: &[] };
        Ok((fits, outline::write(&lines, &steadier).trim_end().to_owned()))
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

    fn with_descendants(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::with_descendants)).collect()
    }

    fn add_items(&mut self, items: &[yaml::Item<'_>]) -> Result<(), String> {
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
                    let child = Self::of_key(key);
                    let mut child = child.map_err(|it| yaml::problem_in(item.line, &it))?;
                    child.children.extend(text.map(Self::text));
                    child.add_items(&item.children)?;
                    self.children.push(child);
                }
            }
        }
        Ok(())
    }

    fn of_key(key: &str) -> Result<Self, String> {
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

/// What stands between the brackets of `[checked]` or `[level=2]`.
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
