//! Finds the headings that an element comes under, the `<h1>` that names its screen, and the dialog
//! that it is in. They are part of the element's fingerprint, the description by which a later run
//! finds the element again if its locator breaks.

use super::classify::{heading_in, is_heading, is_landmark};
use super::fingerprinter::{Fingerprinter, PageTitles};
use super::search_limits::ELEMENTS_OF_A_SIBLING;
use super::stored_text::{LONGEST_TEXT_NEARBY, shortened};
use crate::dom::{Node, NodeId};

/// The name that a fingerprint gives to a dialog that has neither a name nor any text.
pub(in crate::heal) const UNNAMED_DIALOG: &str = "dialog";

/// Returns a heading's text without its `<small>` parts, and without a control in brackets at its
/// end: "Extras (Show)" gives "Extras" if "Show" is a button. A link whose `href` is not `#` is
/// kept. A long text is shortened.
pub(super) fn heading_text(page: &Fingerprinter<'_>, heading: NodeId) -> String {
    let inside = page.tree.subtree(heading).take(ELEMENTS_OF_A_SIBLING);
    let whole = &page.tree.node(heading).text;
    let is_bracketed_action = |control: NodeId| {
        let node = page.tree.node(control);
        let in_brackets = [format!("({})", node.text), format!("[{}]", node.text)];
        node.attribute("href").is_none_or(|href| href == "#")
            && in_brackets.iter().any(|end| whole.ends_with(end))
    };
    let is_small_print = |id: &NodeId| {
        page.tree.node(*id).tag == "small" || page.control_of(*id).is_some_and(is_bracketed_action)
    };
    let mut pieces = Vec::new();
    for id in inside {
        if !is_small_print(&id) {
            pieces.extend(page.direct_text(id));
        }
    }
    shortened(&pieces.join(" "), LONGEST_TEXT_NEARBY)
}

/// Returns the texts of the headings that the element comes under, nearest first.
pub(in crate::heal) fn headings_above(page: &Fingerprinter<'_>, id: NodeId) -> Vec<String> {
    let mut headings: Vec<NodeId> = Vec::new();
    for container in page.tree.self_and_ancestors(id) {
        headings.extend(page.facts[container].heading);
    }
    headings.extend(main_heading_for(page, id).filter(|main| *main < id));
    // Keep only the nearest heading of each level. An `<h2>`, for example, ends the section of the
    // `<h2>` before it, so the element does not come under that earlier one.
    let mut levels = Vec::new();
    let mut texts = Vec::new();
    for heading in headings {
        let node = page.tree.node(heading);
        let level = (&node.tag, node.attribute("aria-level"));
        if !levels.contains(&level) {
            levels.push(level);
            texts.push(heading_text(page, heading));
        }
    }
    texts
}

/// Whether two elements have the same nearest heading, or both have none.
pub(in crate::heal) fn share_heading(page: &Fingerprinter<'_>, a: NodeId, b: NodeId) -> bool {
    page.facts[a].heading == page.facts[b].heading
}

/// Whether the element's nearest heading is one of the page's visible `<h1>` elements.
pub(in crate::heal) fn is_under_main_heading(page: &Fingerprinter<'_>, id: NodeId) -> bool {
    page.facts[id].heading.is_some_and(|heading| page_titles(page).main_headings.contains(&heading))
}

/// Whether the element may come under a heading with the text `remembered`, which an earlier run
/// has stored. Returns false only if the page has such headings and the element is outside the
/// sections of all of them. This cheap test rules out most cards of a long list, where each card
/// has a heading of its own.
pub(in crate::heal) fn may_be_under(
    page: &Fingerprinter<'_>,
    id: NodeId,
    remembered: &str,
) -> bool {
    let sections = heading_sections(page, remembered);
    sections.is_empty() || sections.iter().any(|section| page.tree.subtree(*section).contains(&id))
}

/// Returns the sections titled by a visible heading with this text. A heading's section is its
/// parent element. If the heading is wrapped in small elements with little other text, such as a
/// `<header>`, the section is the parent of the outermost of them. The section of an `<h1>` is the
/// whole page.
fn heading_sections(page: &Fingerprinter<'_>, text: &str) -> std::rc::Rc<Vec<NodeId>> {
    let tree = page.tree;
    let find = || {
        let has_text = |id: &NodeId| {
            tree.node(*id).text == text && is_heading(tree.node(*id)) && tree.node(*id).visible
        };
        let section_of = |heading: NodeId| {
            let is_header = |above: &NodeId| heading_in(tree, *above) == Some(heading);
            let header = tree.ancestors(heading).take_while(is_header).last().unwrap_or(heading);
            tree.node(header).parent.filter(|_| tree.node(heading).tag != "h1").unwrap_or(0)
        };
        let mut sections = Vec::new();
        for id in tree.ids() {
            if has_text(&id) {
                sections.push(section_of(id));
            }
        }
        std::rc::Rc::new(sections)
    };
    page.heading_sections.borrow_mut().entry(text.to_owned()).or_insert_with(find).clone()
}

/// Returns the page's visible `<h1>` elements, and the text of its element with
/// `aria-current="step"`, such as the current stage of a checkout. Both are computed once and
/// cached.
pub(super) fn page_titles<'p>(page: &'p Fingerprinter<'_>) -> &'p PageTitles {
    page.page_titles.get_or_init(|| {
        let shown = |is_wanted: fn(&Node) -> bool| {
            page.tree
                .ids()
                .filter(move |id| page.tree.node(*id).visible && is_wanted(page.tree.node(*id)))
        };
        let step = shown(|node| node.attribute("aria-current") == Some("step")).next();
        PageTitles {
            main_headings: shown(|node| node.tag == "h1" && !node.text.is_empty()).collect(),
            current_step: step.map(|step| heading_text(page, step)).unwrap_or_default(),
        }
    })
}

/// Returns the `<h1>` that names the element's screen: the last one before the element, or else the
/// first on the page. Returns `None` if there is no `<h1>`, or if the element is, contains or is
/// inside that heading. Also returns `None` if the element is in a header, footer, navigation or
/// sidebar that does not contain the heading, since such parts appear on every screen.
pub(super) fn main_heading_for(page: &Fingerprinter<'_>, id: NodeId) -> Option<NodeId> {
    let tree = page.tree;
    let all = &page_titles(page).main_headings;
    let main = *all.iter().rfind(|main| **main <= *tree.subtree(id).end()).or(all.first())?;
    let is_own = tree.subtree(main).contains(&id) || tree.subtree(id).contains(&main);
    let is_on_every_screen = tree
        .ancestors(id)
        .any(|above| is_landmark(tree.node(above)) && !tree.subtree(above).contains(&main));
    (!is_own && !is_on_every_screen).then_some(main)
}

/// Returns the name of the dialog that the element is in, or an empty string if it is in none. A
/// dialog with no accessible name is named by its first text outside any control and outside the
/// element, or else gets `UNNAMED_DIALOG`.
pub(super) fn dialog_of(page: &Fingerprinter<'_>, id: NodeId) -> String {
    let is_dialog = |at: &NodeId| page.tree.node(*at).role.ends_with("dialog");
    let Some(dialog) = page.tree.ancestors(id).find(is_dialog) else { return String::new() };
    let others = page.tree.subtree(dialog).filter(|at| !page.tree.subtree(id).contains(at));
    let mut plain = others.filter(|at| page.control_of(*at).is_none());
    let name = Some(page.tree.node(dialog).name.as_str()).filter(|name| !name.is_empty());
    let name = name.or_else(|| plain.find_map(|at| page.direct_text(at)));
    shortened(name.unwrap_or(UNNAMED_DIALOG), LONGEST_TEXT_NEARBY)
}
