//! A partial outline, written by hand in the grammar of ARIA snapshots, and whether a page fits it.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::text::Comparison;
use crate::dom::Matcher;
use crate::driver::OutlineLine;

const DEEPEST: usize = 100;
const FORMATTING: [&str; 7] =
    ["code", "emphasis", "mark", "strong", "subscript", "superscript", "time"];
const MARKS: [&str; 6] = ["checked", "disabled", "expanded", "level", "pressed", "selected"];

pub(crate) struct Template {
    source: String,
    root: Wanted,
}

#[derive(Default)]
struct Wanted {
    role: String,
    name: Option<Matcher>,
    /// Each with its value, which is `true` for a bare one.
    marks: Vec<(String, String)>,
    /// For a text, what it says.
    text: Option<Matcher>,
    url: Option<Matcher>,
    children: Vec<Wanted>,
    strictness: Strictness,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Strictness {
    #[default]
    Contain,
    Equal,
    DeepEqual,
}

struct Actual<'a> {
    role: &'a str,
    /// For a text, what it says.
    name: &'a str,
    line: &'a OutlineLine,
    children: Vec<Actual<'a>>,
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

impl Template {
    /// Fails with a reason for the user.
    pub fn parse(text: &str) -> Result<Self, String> {
        let lines = text
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
        let lines: Vec<(usize, &str)> =
            lines.map(|line| (line.len() - line.trim_start().len(), line.trim())).collect();
        let margin = lines.iter().map(|(indent, _)| *indent).min().unwrap_or_default();
        let source: Vec<_> =
            lines.iter().map(|(indent, line)| " ".repeat(indent - margin) + line).collect();
        let mut root = Wanted::default();
        root.read_children(&lines, 0)?;
        match root.children.is_empty() {
            true => Err("the snapshot is empty, so any page would fit it".to_owned()),
            false => Ok(Self { source: source.join("\n"), root }),
        }
    }

    /// Whether its items are found, in order, among the children of one node.
    pub fn matches(&self, lines: &[OutlineLine]) -> bool {
        fn anywhere(root: &Wanted, nodes: &[Actual<'_>]) -> bool {
            root.fits_children(nodes, Strictness::Contain)
                || nodes.iter().any(|node| anywhere(root, &node.children))
        }
        anywhere(&self.root, &tree_of(lines))
    }
}

fn tree_of(lines: &[OutlineLine]) -> Vec<Actual<'_>> {
    let mut nodes = Vec::new();
    let mut rest = lines;
    while let [line, after @ ..] = rest {
        let within;
        (within, rest) =
            after.split_at(after.iter().take_while(|inner| inner.depth > line.depth).count());
        let text = line.text.as_deref().map(|name| Actual {
            role: "text",
            name,
            line,
            children: Vec::new(),
        });
        nodes.push(match text {
            Some(text) if line.role == "text" => text,
            text => {
                let children = text.into_iter().chain(tree_of(within)).collect();
                Actual { role: &line.role, name: &line.name, line, children }
            }
        });
    }
    nodes
}

impl Actual<'_> {
    /// Our outline leaves out the name of a row or a cell that only repeats its content.
    fn spoken(&self) -> String {
        match self.name {
            "" => self.children.iter().map(Self::spoken).collect::<Vec<_>>().join(" "),
            name => name.to_owned(),
        }
    }
}

impl Wanted {
    fn read_children(&mut self, mut lines: &[(usize, &str)], depth: usize) -> Result<(), String> {
        if depth > DEEPEST {
            return Err(format!("the snapshot is more than {DEEPEST} levels deep"));
        }
        while let [(indent, line), after @ ..] = lines {
            let within;
            (within, lines) =
                after.split_at(after.iter().take_while(|(inner, _)| inner > indent).count());
            self.read_item(line, within, depth).map_err(|problem| {
                match problem.contains(" the line ") {
                    true => problem,
                    false => format!("{problem}, in the line {line:?}"),
                }
            })?;
        }
        Ok(())
    }

    fn read_item(
        &mut self,
        line: &str,
        within: &[(usize, &str)],
        depth: usize,
    ) -> Result<(), String> {
        let (key, value) =
            split_entry(line.strip_prefix("- ").ok_or("an item starts with \"- \"")?)?;
        let text_item =
            |text| Self { role: "text".to_owned(), text: Some(text), ..Self::default() };
        let value = value.as_deref();
        match (key.as_str(), value) {
            (_, Some(_)) if !within.is_empty() => {
                return Err("an item has a text or children, not both".to_owned());
            }
            ("/url", Some(url)) if depth > 0 => self.url = Some(matcher_of(url)?),
            ("/children", Some("contain")) => {}
            ("/children", Some("equal")) => self.strictness = Strictness::Equal,
            ("/children", Some("deep-equal")) => self.strictness = Strictness::DeepEqual,
            ("text", Some(text)) => self.children.push(text_item(matcher_of(text)?)),
            _ => {
                let mut child = Self::of_key(&key)?;
                child.children.extend(value.map(matcher_of).transpose()?.map(text_item));
                child.read_children(within, depth + 1)?;
                self.children.push(child);
            }
        }
        Ok(())
    }

    fn of_key(key: &str) -> Result<Self, String> {
        static KEY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^([a-z]+)\s*("(?:[^"\\]|\\.)*"|/.*/)?((?:\s*\[[^\]]*\])*)$"#)
                .expect("a valid pattern")
        });
        let parts =
            KEY.captures(key).ok_or("expected a role, perhaps with a \"name\" and [marks]")?;
        let role = parts[1].to_owned();
        if role != "iframe" && !super::Role::NAMES.contains(&role.as_str()) {
            return Err(format!("there is no role {role}"));
        }
        if FORMATTING.contains(&role.as_str()) {
            return Err(format!(
                "the outline has no {role}, whose words are part of the text around it"
            ));
        }
        let name = parts.get(2).map(|name| match name.as_str().starts_with('"') {
            true => unquote(name.as_str()).map(|name| Matcher::exact(&name)),
            false => matcher_of(name.as_str()),
        });
        let mark = |mark: &str| {
            let (name, value) = mark.split_once('=').unwrap_or((mark, "true"));
            let (name, value) = (name.trim(), value.trim());
            let is_possible = match (name, value) {
                ("level", _) => value.parse::<u32>().is_ok(),
                (_, "true" | "false") | ("checked" | "pressed", "mixed") => true,
                _ => false,
            };
            match (MARKS.contains(&name), is_possible) {
                (true, true) => Ok((name.to_owned(), value.to_owned())),
                (true, false) => Err(format!("[{name}] is never {value}")),
                (false, _) => Err(format!("[{mark}] is not one of {}", MARKS.join(", "))),
            }
        };
        let marks = parts[3].split(['[', ']']).filter(|mark| !mark.trim().is_empty()).map(mark);
        Ok(Self {
            role,
            name: name.transpose()?,
            marks: marks.collect::<Result<_, _>>()?,
            ..Self::default()
        })
    }

    fn fits(&self, actual: &Actual<'_>, inherited: Strictness) -> bool {
        let says = |wanted: &Option<Matcher>, text: &str| {
            wanted.iter().all(|it| Comparison::WholeText.holds(it, text))
        };
        let has_mark = |(name, value): &(String, String)| {
            let marks =
                actual.line.marks.iter().map(|mark| mark.split_once('=').unwrap_or((mark, "true")));
            marks.into_iter().find(|(known, _)| known == name).map_or("false", |(_, value)| value)
                == value
        };
        let is_table_part =
            ["row", "cell", "gridcell", "columnheader", "rowheader"].contains(&actual.role);
        self.role == actual.role
            && says(&self.text, actual.name)
            && (says(&self.name, actual.name)
                || (is_table_part && says(&self.name, &actual.spoken())))
            && self
                .url
                .as_ref()
                .is_none_or(|_| actual.line.url.as_ref().is_some_and(|url| says(&self.url, url)))
            && self.marks.iter().all(has_mark)
            && self.fits_children(&actual.children, inherited)
    }

    fn fits_children(&self, actual: &[Actual<'_>], inherited: Strictness) -> bool {
        let strictness = self.strictness.max(inherited);
        let passed_on =
            if strictness == Strictness::DeepEqual { strictness } else { Strictness::Contain };
        let mut rest = actual.iter();
        (strictness == Strictness::Contain || actual.len() == self.children.len())
            && self.children.iter().all(|wanted| rest.any(|node| wanted.fits(node, passed_on)))
    }
}

/// The key and the value of a line of YAML, each without its quotes.
fn split_entry(entry: &str) -> Result<(String, Option<String>), String> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        let key = r#"'(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|(?:"(?:[^"\\]|\\.)*"|[^"])*?"#;
        Regex::new(&format!(r"^({key})(?::(?:\s+(.+))?)?$")).expect("a valid pattern")
    });
    let parts = ENTRY.captures(entry.trim()).ok_or("a quote is not closed")?;
    Ok((unquote(&parts[1])?, parts.get(2).map(|value| unquote(value.as_str())).transpose()?))
}

fn unquote(text: &str) -> Result<String, String> {
    match text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        Some(inner) => Ok(inner.replace("''", "'")),
        None if text.starts_with('"') => {
            serde_json::from_str(text).map_err(|_| "a quoted text is malformed".to_owned())
        }
        None => Ok(text.to_owned()),
    }
}

/// A text between slashes is a regular expression.
fn matcher_of(text: &str) -> Result<Matcher, String> {
    match text
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'))
        .filter(|inner| !inner.is_empty())
    {
        Some(pattern) => Regex::new(pattern)
            .map(Matcher::Regex)
            .map_err(|_| format!("{text} is not a regular expression")),
        None => Ok(Matcher::exact(text)),
    }
}
