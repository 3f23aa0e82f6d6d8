//! Where an element stands, as a person would say it: its dialog, step, screen, heading, column
//! and row, and the texts beside it.

use super::names::is_badge;
use super::{Fingerprinter, shortened, tag_bit};
use crate::dom::{Fingerprint, Node, NodeId, Sort, Tree};
use crate::heal::same_text::{has_words, is_same_text, is_time, normalized, without_times};
use crate::naming::digest;

/// What stands for the name of a dialog that has neither a name nor any text.
pub(in crate::heal) const UNNAMED_DIALOG: &str = "dialog";
const LONGEST_PIECE: usize = 60;
const LONGEST_CAPTION: usize = 30;
const ROW_TEXTS_KEPT: usize = 3;
const TEXTS_BESIDE: usize = 3;
/// How many ancestors with text of their own count as near.
const NEAR_LEVELS: usize = 3;

// `surroundings.js` must capture what these three let us read.
const SIBLINGS_ON_EACH_SIDE: usize = 5;
const ELEMENTS_OF_A_SIBLING: usize = 30;
const ELEMENTS_OF_A_ROW: usize = 80;

/// What is the same for every element of a page.
pub(super) struct PageTitles {
    /// Each `<h1>`.
    main_headings: Vec<NodeId>,
    current_step: String,
}

fn is_heading(node: &Node) -> bool {
    node.role == "heading" || matches!(node.tag.as_str(), "legend" | "caption" | "summary")
}

/// Whether the element is a header, a footer, a navigation or a sidebar.
fn is_landmark(node: &Node) -> bool {
    matches!(&*node.role, "banner" | "navigation" | "contentinfo" | "complementary")
}

/// The heading that this element is, or is just a header for.
pub(super) fn heading_in(tree: &Tree<'_>, id: NodeId) -> Option<NodeId> {
    const LARGEST_HEADER: usize = 16;
    let is_shown_heading = |inner: &NodeId| {
        let node = tree.node(*inner);
        is_heading(node) && node.visible && !node.text.is_empty()
    };
    let inside = tree.within(id);
    let is_small = inside.end() - id < LARGEST_HEADER;
    let found = inside.take(6).find(is_shown_heading)?;
    let says_little_else = tree.node(id).text.len() < tree.node(found).text.len() + 30;
    (found == id || (is_small && says_little_else)).then_some(found)
}

/// A piece of text as a fingerprint keeps it. `None` if it is only a time.
fn text_of_place(piece: &str) -> Option<String> {
    Some(shortened(&without_times(piece), LONGEST_PIECE)).filter(|text| has_words(text))
}

/// A row's first text. It keeps its date and time, by which a slot in a calendar is known, unless
/// that has seconds. A long one ends in a digest of all of it.
fn title_of_row(piece: &str) -> String {
    let words = piece.split(' ').filter(|word| !is_time(word) || word.matches(':').count() < 2);
    let whole = words.collect::<Vec<_>>().join(" ");
    let title = shortened(if has_words(&whole) { &whole } else { piece }, LONGEST_PIECE);
    match whole.chars().count() > LONGEST_PIECE {
        true => format!("{title} [{}]", &digest(normalized(&whole).as_bytes())[..4]),
        false => title,
    }
}

/// Whether an element has more text than a capture keeps.
fn is_long(node: &Node) -> bool {
    node.text.len() > 300 && node.text.ends_with('…')
}

/// Whether two elements are drawn close enough to be read together. A hidden one may be.
fn is_close(a: &Node, b: &Node) -> bool {
    const FURTHEST_ACROSS: i32 = 400;
    const FURTHEST_DOWN: i32 = 120;
    let Some(([ax, ay, aw, ah], [bx, by, bw, bh])) = a.bounds.zip(b.bounds) else { return true };
    (ax - bx - bw).max(bx - ax - aw) < FURTHEST_ACROSS
        && (ay - by - bh).max(by - ay - ah) < FURTHEST_DOWN
}

impl<'a> Fingerprinter<'a> {
    /// The words directly within an element, if it shows any.
    pub(super) fn piece_of(&self, id: NodeId) -> Option<&'a str> {
        let node = self.tree.node(id);
        let is_shown = node.visible && !node.own_text.is_empty() && node.tag != "option";
        (is_shown && has_words(&node.own_text) && !is_badge(node)).then_some(&node.own_text)
    }

    /// A heading without its small print, and without a control in brackets, as in "Extras (Show)".
    fn heading_text(&self, heading: NodeId) -> String {
        let inside = self.tree.within(heading).take(ELEMENTS_OF_A_SIBLING);
        let whole = &self.tree.node(heading).text;
        let is_bracketed_action = |control: NodeId| {
            let node = self.tree.node(control);
            let in_brackets = [format!("({})", node.text), format!("[{}]", node.text)];
            node.attribute("href").is_none_or(|href| href == "#")
                && in_brackets.iter().any(|end| whole.ends_with(end))
        };
        let is_small_print = |id: &NodeId| {
            self.tree.node(*id).tag == "small"
                || self.control_of(*id).is_some_and(is_bracketed_action)
        };
        let pieces = inside.filter(|id| !is_small_print(id)).filter_map(|id| self.piece_of(id));
        shortened(&pieces.collect::<Vec<_>>().join(" "), LONGEST_PIECE)
    }

    /// The headings that the element comes under, nearest first.
    pub(in crate::heal) fn headings_above(&self, id: NodeId) -> Vec<String> {
        let holders = std::iter::once(id).chain(self.tree.ancestors(id));
        let mut headings: Vec<NodeId> = holders.filter_map(|at| self.facts[at].heading).collect();
        headings.extend(self.main_heading_for(id).filter(|main| *main < id));
        // A heading ends the section of an earlier one of its level.
        let mut levels = Vec::new();
        headings.retain(|heading| {
            let node = self.tree.node(*heading);
            let level = (&node.tag, node.attribute("aria-level"));
            let is_new = !levels.contains(&level);
            levels.push(level);
            is_new
        });
        headings.into_iter().map(|heading| self.heading_text(heading)).collect()
    }

    /// Whether two elements have one nearest heading, or both have none.
    pub(in crate::heal) fn share_heading(&self, a: NodeId, b: NodeId) -> bool {
        self.facts[a].heading == self.facts[b].heading
    }

    /// Whether the element's nearest heading is the page's `<h1>`.
    pub(in crate::heal) fn is_under_main_heading(&self, id: NodeId) -> bool {
        self.facts[id].heading.is_some_and(|heading| self.titles().main_headings.contains(&heading))
    }

    /// A quick test that rules out most of the cards in a long list: each comes under a heading of
    /// its own, and the remembered heading is that of another card.
    pub(in crate::heal) fn may_be_under(&self, id: NodeId, remembered: &str) -> bool {
        let holders = self.heading_holders(remembered);
        holders.is_empty() || holders.iter().any(|holder| self.tree.within(*holder).contains(&id))
    }

    /// The parts of the page in which a heading with this text has its say.
    fn heading_holders(&self, text: &str) -> std::rc::Rc<Vec<NodeId>> {
        let tree = self.tree;
        let find = || {
            let has_text = |id: &NodeId| {
                tree.node(*id).text == text && is_heading(tree.node(*id)) && tree.node(*id).visible
            };
            let holder = |heading: NodeId| {
                let is_header = |above: &NodeId| heading_in(tree, *above) == Some(heading);
                let header =
                    tree.ancestors(heading).take_while(is_header).last().unwrap_or(heading);
                tree.node(header).parent.filter(|_| tree.node(heading).tag != "h1").unwrap_or(0)
            };
            std::rc::Rc::new(tree.ids().filter(has_text).map(holder).collect())
        };
        self.heading_holders.borrow_mut().entry(text.to_owned()).or_insert_with(find).clone()
    }

    fn titles(&self) -> &PageTitles {
        self.titles.get_or_init(|| {
            let shown = |is_wanted: fn(&Node) -> bool| {
                self.tree
                    .ids()
                    .filter(move |id| self.tree.node(*id).visible && is_wanted(self.tree.node(*id)))
            };
            let step = shown(|node| node.attribute("aria-current") == Some("step")).next();
            PageTitles {
                main_headings: shown(|node| node.tag == "h1" && !node.text.is_empty()).collect(),
                current_step: step.map(|step| self.heading_text(step)).unwrap_or_default(),
            }
        })
    }

    /// The last `<h1>` before the element, or else the first. `None` if it is the element itself,
    /// or the element is on every screen.
    fn main_heading_for(&self, id: NodeId) -> Option<NodeId> {
        let tree = self.tree;
        let all = &self.titles().main_headings;
        let main = *all.iter().rfind(|main| **main <= *tree.within(id).end()).or(all.first())?;
        let is_own = tree.within(main).contains(&id) || tree.within(id).contains(&main);
        let is_on_every_screen = tree
            .ancestors(id)
            .any(|above| is_landmark(tree.node(above)) && !tree.within(above).contains(&main));
        (!is_own && !is_on_every_screen).then_some(main)
    }

    fn dialog_of(&self, id: NodeId) -> String {
        let holders = self.tree.ancestors(id);
        let is_dialog = |at: &NodeId| self.tree.node(*at).role.ends_with("dialog");
        let Some(dialog) = holders.into_iter().find(is_dialog) else { return String::new() };
        let others = self.tree.within(dialog).filter(|at| !self.tree.within(id).contains(at));
        let mut plain = others.filter(|at| self.control_of(*at).is_none());
        let name = Some(self.tree.node(dialog).name.as_str()).filter(|name| !name.is_empty());
        let name = name.or_else(|| plain.find_map(|at| self.piece_of(at)));
        shortened(name.unwrap_or(UNNAMED_DIALOG), LONGEST_PIECE)
    }

    fn column_of(&self, id: NodeId) -> Option<String> {
        let tree = self.tree;
        let holders = || std::iter::once(id).chain(tree.ancestors(id));
        let is_cell = |node: &Node| node.tag == "td" || node.role.ends_with("cell");
        let cell = holders().find(|at| is_cell(tree.node(*at)))?;
        let is_table = |node: &Node| node.tag == "table" || matches!(&*node.role, "table" | "grid");
        let table = tree.ancestors(cell).find(|above| is_table(tree.node(*above)))?;
        let is_row = |node: &Node| node.tag == "tr" || node.role == "row";
        let first_row = (table..cell).find(|inner| is_row(tree.node(*inner)))?;
        let position = tree.node(cell).position;
        let header =
            *tree.children(first_row).iter().find(|at| tree.node(**at).position == position)?;
        let is_in_head =
            tree.ancestors(header).take(2).any(|above| tree.node(above).tag == "thead");
        let is_header =
            is_in_head || tree.node(header).tag == "th" || tree.node(header).role == "columnheader";
        is_header.then(|| self.heading_text(header))
    }

    /// Whether `other` is made from the same template as `holder`, which holds `target`. Its text
    /// then belongs to another element of the same kind, not to this one.
    fn is_like_item(&self, other: NodeId, holder: NodeId, target: NodeId) -> bool {
        let (a, b) = (self.tree.node(other), self.tree.node(holder));
        let first_class = |node: &'a Node| node.attribute("class")?.split_whitespace().next();
        let is_item =
            matches!(&*a.tag, "tr" | "li" | "article" | "section" | "fieldset" | "ul" | "form");
        let has_same_template = holder != target
            && first_class(a) == first_class(b)
            && (first_class(a).is_some() || self.facts[other].tags == self.facts[holder].tags);
        a.tag == b.tag
            && !matches!(&*a.tag, "td" | "th")
            && self.facts[other].tags & tag_bit(self.tree.node(target)) != 0
            && (is_item || has_same_template)
    }

    /// The siblings of `holder` whose text may be about `target`: those before it, nearest first,
    /// then those after it. Each side ends at an item like `holder`.
    fn siblings_about(&self, holder: NodeId, target: NodeId) -> impl Iterator<Item = NodeId> {
        let (siblings, index) = (self.tree.siblings(holder), self.facts[holder].index);
        let (before, after) = (&siblings[..index], siblings.get(index + 1..).unwrap_or_default());
        let is_about = move |other: &&NodeId| !self.is_like_item(**other, holder, target);
        let before = before.iter().rev().take(SIBLINGS_ON_EACH_SIDE).take_while(is_about);
        // A later item of a list is at most the title of the items that follow it.
        let after = if self.tree.node(holder).tag == "li" { &[] } else { after };
        before.chain(after.iter().take(SIBLINGS_ON_EACH_SIDE).take_while(is_about)).copied()
    }

    /// The elements with text around `id`, in groups from the nearest ancestor outwards.
    fn levels_around(&self, id: NodeId) -> impl Iterator<Item = Vec<NodeId>> {
        let tree = self.tree;
        let holders = std::iter::once(id).chain(tree.ancestors(id));
        let holders = holders.take_while(|holder| tree.node(*holder).tag != "body");
        let level = move |holder: NodeId| -> Vec<NodeId> {
            // The start of a long sibling is about that sibling.
            let siblings = self
                .siblings_about(holder, id)
                .filter(|it| !is_long(tree.node(*it)) || tree.children(*it).is_empty());
            let inside =
                siblings.flat_map(|sibling| tree.within(sibling).take(ELEMENTS_OF_A_SIBLING));
            let all = tree.node(holder).parent.into_iter().chain(inside);
            all.filter(|at| self.piece_of(*at).is_some()).collect()
        };
        holders.map(level).filter(|level| !level.is_empty()).take(NEAR_LEVELS)
    }

    /// Every text near the element, of whatever sort.
    pub(in crate::heal) fn texts_near(&self, id: NodeId) -> Vec<String> {
        let pieces = self.levels_around(id).flatten().filter_map(|at| self.piece_of(at));
        pieces.filter_map(text_of_place).collect()
    }

    /// The times and dates in the element's row.
    pub(in crate::heal) fn times_in_row(&self, id: NodeId) -> Vec<String> {
        let inside = self
            .row_of(id)
            .into_iter()
            .flat_map(|(row, _)| self.tree.within(row).take(ELEMENTS_OF_A_ROW));
        let words = inside.filter_map(|at| self.piece_of(at)).flat_map(|piece| piece.split(' '));
        words.filter(|word| is_time(word)).map(|time| shortened(time, LONGEST_CAPTION)).collect()
    }

    /// The texts near an element that is in no row, as far out as the first that is no other
    /// control's: that is the title of its card, and what lies beyond it belongs to other cards.
    pub(in crate::heal) fn texts_up_to_title(&self, id: NodeId) -> Vec<String> {
        let mut pieces = Vec::new();
        for level in self.levels_around(id) {
            pieces.extend(level.iter().filter_map(|at| self.piece_of(*at)));
            let is_of_other_control = |at: &NodeId| {
                self.control_of(*at).is_some_and(|control| !self.tree.within(control).contains(&id))
            };
            if level.iter().any(|at| self.is_in_heading(*at) || !is_of_other_control(at)) {
                break;
            }
        }
        pieces.into_iter().filter_map(text_of_place).collect()
    }

    fn is_in_heading(&self, id: NodeId) -> bool {
        let mut holders = std::iter::once(id).chain(self.tree.ancestors(id).take(2));
        holders.any(|holder| is_heading(self.tree.node(holder)))
    }

    /// The nearest texts that are neither a control's, a heading nor the element's own label.
    fn plain_texts_beside(&self, id: NodeId) -> Vec<String> {
        let tree = self.tree;

        let plain_texts = |level: Vec<NodeId>| -> Vec<String> {
            // A field with no label is named by the words next to it, which its parent holds with
            // others.
            let holds_label =
                |at: NodeId| tree.node(id).parent == Some(at) && !tree.node(id).caption.is_empty();
            let is_plain = |at: &NodeId| {
                self.control_of(*at).is_none() && !self.is_in_heading(*at) && !holds_label(*at)
            };
            let plain = level
                .into_iter()
                .filter(is_plain)
                .filter(|at| is_close(tree.node(id), tree.node(*at)));
            let pieces = plain.filter_map(|at| self.piece_of(at));
            let telling = pieces.filter(|piece| !is_same_text(piece, &self.name_of(id).text));
            telling.filter_map(text_of_place).take(TEXTS_BESIDE).collect()
        };
        self.levels_around(id)
            .take(2)
            .map(plain_texts)
            .find(|texts| !texts.is_empty())
            .unwrap_or_default()
    }

    /// The row, list item or card that holds the element and says what the element is about. An
    /// item of a menu or a toolbar has no text but that of controls, and so is none.
    pub(in crate::heal) fn row_of(&self, id: NodeId) -> Option<(NodeId, Vec<String>)> {
        let tree = self.tree;
        let own_name = &self.name_of(id).text;
        if tree.node(id).role == "columnheader" {
            return None;
        }
        let is_item = |holder: &NodeId| {
            let node = tree.node(*holder);
            let (siblings, index) = (tree.siblings(*holder), self.facts[*holder].index);
            let adjacent = [index.wrapping_sub(1), index + 1].map(|at| siblings.get(at));
            // A card has no role, and is known by its neighbour having the same control.
            let repeats_control = |other: &NodeId| {
                !is_long(node)
                    && tree.within(*other).take(ELEMENTS_OF_A_ROW).any(|inner| {
                        tree.node(inner).tag == tree.node(id).tag
                            && tree.node(inner).role == tree.node(id).role
                            && self.name_of(inner).text == *own_name
                    })
            };
            node.tag == "tr"
                || matches!(&*node.role, "row" | "listitem" | "article" | "treeitem")
                || adjacent.into_iter().flatten().any(repeats_control)
        };
        let texts_of = |row: NodeId| -> Option<(NodeId, Vec<String>)> {
            let is_nested_item = |at: NodeId| {
                let mut between =
                    std::iter::once(at).chain(tree.ancestors(at)).take_while(|it| *it != row);
                between.any(|it| {
                    tree.node(it).tag == tree.node(row).tag && tree.node(it).role == "listitem"
                })
            };
            let is_of_button =
                |at: NodeId| self.control_of(at).is_some_and(|it| tree.node(it).role == "button");
            let others = tree.within(row).take(ELEMENTS_OF_A_ROW).filter(|at| {
                !tree.within(id).contains(at) && !is_of_button(*at) && !is_nested_item(*at)
            });
            let (pictures, others): (Vec<NodeId>, Vec<NodeId>) =
                others.partition(|at| tree.node(*at).role == "img");
            let is_telling = |piece: &&str| has_words(piece) && !is_same_text(piece, own_name);
            let mut pieces: Vec<&str> =
                others.iter().filter_map(|at| self.piece_of(*at)).filter(is_telling).collect();
            if pieces.is_empty() {
                pieces.extend(pictures.iter().map(|at| &*tree.node(*at).name).filter(is_telling));
            }
            let title = pieces.first().map(|first| title_of_row(first));
            let texts: Vec<String> = title
                .into_iter()
                .chain(pieces.iter().skip(1).filter_map(|it| text_of_place(it)))
                .collect();
            (!texts.is_empty()).then_some((row, texts))
        };
        // A whole article is a page's content, and no card.
        let is_small =
            |holder: &NodeId| !is_long(tree.node(*holder)) || tree.node(*holder).role != "article";
        // The items of a menu are not rows, nor is whatever holds the menu.
        let holders =
            tree.ancestors(id).take(8).take_while(|above| tree.node(*above).role != "navigation");
        holders.filter(is_item).filter(is_small).find_map(texts_of)
    }

    /// Whether the element has the first text of its row.
    pub(in crate::heal) fn is_title_of_row(&self, id: NodeId, row: NodeId) -> bool {
        let first_text = self.tree.within(row).find(|at| self.piece_of(*at).is_some());
        first_text.is_some_and(|at| self.tree.within(id).contains(&at))
    }

    /// Whether the rows around `row` all have the text too, so that it says nothing of any one.
    fn is_in_every_row(&self, row: NodeId, text: &str) -> bool {
        let (tree, index) = (self.tree, self.facts[row].index);
        let near = tree.siblings(row).iter().skip(index.saturating_sub(2)).take(5);
        let has_text =
            |other: &&NodeId| tree.within(**other).any(|inner| tree.node(inner).own_text == text);
        near.len() > 2 && near.into_iter().all(|other| has_text(&other))
    }

    /// The few words just before an element that is no control.
    fn caption_of(&self, id: NodeId) -> String {
        let tree = self.tree;
        let has_only_it = |holder: &NodeId| tree.node(*holder).text == tree.node(id).text;
        let outer = tree.ancestors(id).take_while(has_only_it).last().unwrap_or(id);
        let earlier = tree.siblings(outer)[..self.facts[outer].index].iter().rev();
        let mut shown = earlier.take(SIBLINGS_ON_EACH_SIDE).filter(|it| tree.node(**it).visible);
        let before = shown.find(|sibling| !tree.node(**sibling).text.is_empty());
        let before = before.filter(|sibling| heading_in(tree, **sibling).is_none());
        let in_parent = tree.node(outer).parent.and_then(|parent| self.piece_of(parent));
        let text = in_parent.map(str::to_owned).or(before.map(|it| self.shown_text(*it)));
        let text = text.filter(|text| text.chars().count() <= LONGEST_CAPTION && !is_time(text));
        shortened(&text.unwrap_or_default(), LONGEST_CAPTION)
    }

    pub(super) fn add_place(&self, id: NodeId, fingerprint: &mut Fingerprint) {
        let tree = self.tree;
        fingerprint.dialog = self.dialog_of(id);
        fingerprint.heading =
            self.facts[id].heading.map(|it| self.heading_text(it)).unwrap_or_default();
        let is_step_itself = |at: NodeId| tree.node(at).attribute("aria-current") == Some("step");
        if !std::iter::once(id).chain(tree.ancestors(id)).any(is_step_itself) {
            fingerprint.step.clone_from(&self.titles().current_step);
        }
        let screen = self.main_heading_for(id).map(|main| self.heading_text(main));
        fingerprint.screen =
            screen.filter(|screen| *screen != fingerprint.heading).unwrap_or_default();
        let section = self.headings_above(id).into_iter().nth(1);
        fingerprint.section =
            section.filter(|section| *section != fingerprint.screen).unwrap_or_default();
        let is_group = |node: &&Node| {
            matches!(&*node.role, "tabpanel" | "region" | "group" | "radiogroup" | "form")
                && !node.name.is_empty()
        };
        let group = tree.ancestors(id).map(|above| tree.node(above)).find(is_group);
        let group = group.map(|group| shortened(&group.name, LONGEST_PIECE));
        fingerprint.group = group.unwrap_or_default();
        let landmark = tree.ancestors(id).map(|above| tree.node(above)).find(|it| is_landmark(it));
        fingerprint.landmark = landmark.map(|landmark| landmark.role.clone()).unwrap_or_default();
        fingerprint.column = self.column_of(id).unwrap_or_default();
        if let Some((row, texts)) = self.row_of(id) {
            let is_telling =
                |(index, text): &(usize, String)| *index == 0 || !self.is_in_every_row(row, text);
            let telling = texts.into_iter().enumerate().filter(is_telling);
            fingerprint.row = telling.map(|(_, text)| text).take(ROW_TEXTS_KEPT).collect();
            fingerprint.row_number = tree.node(row).position + 1;
        } else {
            fingerprint.beside = self.plain_texts_beside(id);
        }
        if fingerprint.sort == Sort::Content && fingerprint.column.is_empty() {
            fingerprint.caption = self.caption_of(id);
        }
    }
}
