//! The matcher on Similo's benchmark: property lists of real home pages, years apart.

use std::collections::HashMap;
use std::path::Path;

use mendwright::__private::{Capture, Fingerprint, Likeness, Matcher, Node, Tuning};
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
    gone: Vec<usize>,
}

/// A list of elements as a captured page. The tree comes from their XPaths.
struct Page {
    capture: Capture,
    /// For each node, its place in the list; `None` for an ancestor that is not listed.
    listed: Vec<Option<usize>>,
    neighbours: Vec<String>,
}

impl Page {
    fn of(url: &str, elements: &[Element], left_out: &[usize]) -> Self {
        let mut children: HashMap<&str, Vec<&str>> = HashMap::new();
        let mut by_path = HashMap::new();
        for (index, element) in
            elements.iter().enumerate().filter(|(index, _)| !left_out.contains(index))
        {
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
    fn retouch(&self, node: usize, print: &mut Fingerprint) {
        print.around = vec![self.neighbours[node].clone()];
        for unknown in [&mut print.row, &mut print.heading, &mut print.ancestors, &mut print.icon] {
            unknown.clear();
        }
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
        visible: true,
        interactive: !matches!(role, "" | "heading"),
        editable: role == "textbox",
        bounds: Some(element.bounds.map(|side| side as i32)),
        ..Node::default()
    }
}

pub struct Trial {
    likeness: Likeness,
    case: Case,
    without_answer: Page,
}

pub struct Site {
    page: Page,
    trials: Vec<Trial>,
}

pub fn load(folder: &Path) -> std::io::Result<Vec<Site>> {
    let mut paths: Vec<_> = folder.read_dir()?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|kind| kind == "json"));
    paths.sort();
    let read = |path| {
        let file: SiteFile = serde_json::from_slice(&std::fs::read(path)?)?;
        let old = Page::of(&file.old_url, &file.old, &[]);
        let matcher =
            Matcher { retouch: &|node, print| old.retouch(node, print), ..Matcher::default() };
        let trial = |case: Case| {
            let is_target = |listed: &Option<usize>| {
                listed.is_some_and(|index| file.old[index].xpath == file.old[case.old].xpath)
            };
            let node = old.listed.iter().position(is_target).expect("the target is listed");
            let without_answer = Page::of(&file.new_url, &file.new, &case.gone);
            Trial { likeness: matcher.remember(&old.capture, node), case, without_answer }
        };
        Ok(Site {
            page: Page::of(&file.new_url, &file.new, &[]),
            trials: file.cases.into_iter().map(trial).collect(),
        })
    };
    paths.into_iter().map(read).collect()
}

#[derive(Default)]
pub struct Tally {
    pub cases: usize,
    pub first: usize,
    pub first_by_paper: usize,
    pub right: usize,
    pub wrong: usize,
    pub false_heals: usize,
}

pub fn tally(sites: &[Site], tuning: Tuning) -> Tally {
    let mut tally = Tally::default();
    for Site { page, trials } in sites {
        let matcher = Matcher { tuning, retouch: &|node, print| page.retouch(node, print) };
        for Trial { likeness, case, without_answer } in trials {
            let is_among = |list: &[usize], node: usize| {
                page.listed[node].is_some_and(|index| list.contains(&index))
            };
            let first = matcher
                .rank(&page.capture, likeness)
                .into_iter()
                .find(|node| page.listed[*node].is_some());
            tally.cases += 1;
            tally.first += usize::from(first.is_some_and(|node| is_among(&case.accept, node)));
            tally.first_by_paper +=
                usize::from(first.is_some_and(|node| is_among(&case.paper_accept, node)));
            if let Ok((node, _)) = matcher.heal(&page.capture, None, likeness) {
                *(if is_among(&case.accept, node) {
                    &mut tally.right
                } else {
                    &mut tally.wrong
                }) += 1;
            }
            let matcher =
                Matcher { tuning, retouch: &|node, print| without_answer.retouch(node, print) };
            tally.false_heals +=
                usize::from(matcher.heal(&without_answer.capture, None, likeness).is_ok());
        }
    }
    tally
}

pub fn run(folder: &Path) -> std::io::Result<()> {
    let sites = load(folder)?;
    let Tally { cases, first, first_by_paper, right, wrong, false_heals } =
        tally(&sites, Tuning::default());
    println!("{cases} cases on {} sites", sites.len());
    for (what, count) in [
        ("ranked first, by `accept`", first),
        ("ranked first, by `paper_accept`", first_by_paper),
        ("healed to the right element", right),
        ("healed to a wrong one", wrong),
        ("healed with the answer deleted", false_heals),
    ] {
        println!("{what:<32} {count:>4}  {:>5.1}%", 100.0 * count as f64 / cases as f64);
    }
    Ok(())
}
