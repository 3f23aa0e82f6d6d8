//! The ranking of proposals on Similo's benchmark: property lists of real home pages, years apart.

use std::collections::HashMap;
use std::path::Path;

use mendwright::__private::healing::{self, Capture, Fingerprint, Node, RememberedElement};
use serde::Deserialize;

#[derive(Deserialize)]
struct SiteFile {
    old_url: String,
    new_url: String,
    old: Vec<Element>,
    new: Vec<Element>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Element {
    tag: String,
    id: String,
    name: String,
    classes: Vec<String>,
    href: String,
    alt: String,
    text: String,
    neighbors: Vec<String>,
    xpath: String,
    is_button: bool,
    #[serde(rename = "box")]
    bounds: [f64; 4],
}

#[derive(Deserialize)]
struct Case {
    old: usize,
    accept: Vec<usize>,
    paper_accept: Vec<usize>,
}

/// A list of elements as a captured page. The tree comes from their XPaths.
struct Page {
    capture: Capture,
    /// For each node, its place in the list; `None` for an ancestor that is not listed.
    listed: Vec<Option<usize>>,
    neighbours: Vec<String>,
}

impl Page {
    fn of(url: &str, elements: &[Element]) -> Self {
        let mut children: HashMap<&str, Vec<&str>> = HashMap::new();
        let mut by_path = HashMap::new();
        for (index, element) in elements.iter().enumerate() {
            by_path.insert(element.xpath.as_str(), index);
            let mut path = element.xpath.as_str();
            while let Some((parent, _)) = path.rsplit_once('/') {
                let siblings = children.entry(parent).or_default();
                if !siblings.contains(&path) {
                    siblings.push(path);
                }
                path = parent;
            }
        }
        let capture = Capture { url: url.to_owned(), ..Capture::default() };
        let mut page = Self { capture, listed: Vec::new(), neighbours: Vec::new() };
        let mut to_visit: Vec<(&str, Option<usize>)> =
            children[""].iter().rev().map(|path| (*path, None)).collect();
        while let Some((path, parent)) = to_visit.pop() {
            let index = by_path.get(path).copied();
            let element = index.map(|index| &elements[index]);
            let tag =
                path.rsplit('/').next().and_then(|step| step.split('[').next()).unwrap_or_default();
            let node =
                element.map_or_else(|| Node { tag: tag.to_owned(), ..Node::default() }, node_of);
            to_visit.extend(
                children
                    .get(path)
                    .into_iter()
                    .flatten()
                    .rev()
                    .map(|child| (*child, Some(page.listed.len()))),
            );
            page.capture.nodes.push(Node { parent, ..node });
            page.listed.push(index);
            page.neighbours
                .push(element.map(|element| element.neighbors.join(" ")).unwrap_or_default());
        }
        page
    }

    /// The old pages list only the targets, so what a fingerprint says of an element's surroundings
    /// is replaced, on both sides, by the neighbouring words that the data set recorded.
    fn replace_surroundings(&self, node: usize, print: &mut Fingerprint) {
        print.beside = vec![self.neighbours[node].clone()];
        (print.row, print.icon, print.heading, print.ancestors, print.caption) = Default::default();
    }
}

fn node_of(element: &Element) -> Node {
    let attributes = [
        ("id", &element.id),
        ("name", &element.name),
        ("class", &element.classes.join(" ")),
        ("href", &element.href),
        ("alt", &element.alt),
    ];
    let tag = element.tag.as_str();
    let role = match tag {
        "a" => "link",
        "button" => "button",
        "input" if element.is_button => "button",
        "input" | "textarea" => "textbox",
        "select" => "combobox",
        "h1" | "h2" | "h3" | "h4" | "h5" => "heading",
        _ => "",
    };
    Node {
        tag: element.tag.clone(),
        attributes: attributes
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        role: role.to_owned(),
        name: element.text.clone(),
        text: element.text.clone(),
        own_text: element.text.clone(),
        visible: true,
        interactive: !matches!(role, "" | "heading"),
        editable: role == "textbox",
        bounds: Some(element.bounds.map(|side| side as i32)),
        ..Node::default()
    }
}

/// For each case of a site, whether the first proposal is right by `accept`, and by `paper_accept`.
fn rank_cases(file: &SiteFile) -> Vec<[bool; 2]> {
    let (old, new) = (Page::of(&file.old_url, &file.old), Page::of(&file.new_url, &file.new));
    let rank_case = |case: &Case| {
        let is_target = |listed: &Option<usize>| {
            listed.is_some_and(|index| file.old[index].xpath == file.old[case.old].xpath)
        };
        let node = old.listed.iter().position(is_target).expect("the target is listed");
        let mut remembered: RememberedElement = healing::remember(&old.capture, node);
        old.replace_surroundings(node, &mut remembered.element);
        let ranking = healing::rank(&new.capture, &remembered, &|node, print| {
            new.replace_surroundings(node, print)
        });
        let first = ranking.into_iter().find_map(|node| new.listed[node]);
        [&case.accept, &case.paper_accept].map(|right| first.is_some_and(|it| right.contains(&it)))
    };
    file.cases.iter().map(rank_case).collect()
}

pub fn run(folder: &Path) -> std::io::Result<()> {
    let mut paths: Vec<_> = folder.read_dir()?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|kind| kind == "json"));
    let mut cases = Vec::new();
    for path in &paths {
        cases.extend(rank_cases(&serde_json::from_slice(&std::fs::read(path)?)?));
    }
    println!("{} cases on {} sites", cases.len(), paths.len());
    for (index, labels) in ["accept", "paper_accept"].into_iter().enumerate() {
        let count = cases.iter().filter(|case| case[index]).count();
        let share = 100.0 * count as f64 / cases.len() as f64;
        println!("ranked first, by {labels:<12} {count:>4}  {share:>5.1}%");
    }
    Ok(())
}
