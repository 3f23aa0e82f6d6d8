//! Gives each element of a page a reference, such as `e7`, by which the agent names it.
//!
//! A reference is never given to another element. It stays with its DOM node for as long as that
//! node has the same *identity*: its role, its name, and what the rows and headings around it say.
//! If the node is replaced, the reference passes to a new node in the same *place* (that identity
//! with the URL and the element's text), provided that neither node shares its place with another.
//!
//! A control that is in no row may be in a *lone card*: a part of the page that shows one record at
//! a time, such as a detail pane. The page can put another record there. So the control's reference
//! also ends when the words around the control change, unless the agent's own step has changed
//! them, as when a click on "Save" makes the page say "Saved". If that step has also replaced the
//! control's node, the reference passes on only if the step was on this very control. A step
//! elsewhere may have opened another record.

use std::collections::HashMap;
use std::hash::Hash;

use mendwright::__private::ElementLine;

/// A line of an outline, with the number of its reference. A piece of text has none.
#[derive(Clone)]
pub struct ReferencedLine {
    pub number: Option<usize>,
    pub line: ElementLine,
}

/// An element as it was when it was last seen.
pub struct KnownElement {
    pub line: ElementLine,
    /// How many elements had its identity, and how many its place.
    pub alike_count: usize,
    same_place_count: usize,
    /// The variable of its page.
    pub page: String,
    /// How many statements the test had.
    pub step_count: usize,
    /// The number of the last outline that had the element.
    outline_number: usize,
}

#[derive(Default)]
pub struct References {
    /// The element of the reference `e1` comes first.
    known: Vec<KnownElement>,
    outline_count: usize,
    /// Whether the agent has made a step or run a script since the last outline.
    has_acted: bool,
    /// The references that the agent has made steps on since the last outline.
    acted_on: Vec<usize>,
}

/// Returns the number of a reference such as `e7`, or `None` if `target` is a selector.
pub fn number_of(target: &str) -> Option<usize> {
    let digits = target.trim().strip_prefix('e')?;
    digits.starts_with(|letter: char| letter.is_ascii_digit()).then(|| digits.parse().ok())?
}

fn counts<T: Hash + Eq>(keys: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

impl References {
    /// Notes that the agent has just done something that may have changed the page.
    pub fn note_action(&mut self) {
        self.has_acted = true;
    }

    /// Notes that the agent has just made a step on the element with this reference.
    pub fn note_step_on(&mut self, number: usize) {
        self.acted_on.push(number);
    }

    /// Whether the reference of a known element may pass to the new node of `line`.
    fn may_pass_to(&self, at: usize, line: &ElementLine) -> bool {
        self.known[at].line.nearby_words == line.nearby_words || self.acted_on.contains(&(at + 1))
    }

    /// Whether the words around a known element have changed other than by the agent's last action.
    fn may_be_in_another_card(&self, at: usize, line: &ElementLine) -> bool {
        let known = &self.known[at];
        let is_own_change = self.has_acted && known.outline_number == self.outline_count;
        known.line.nearby_words != line.nearby_words && !is_own_change
    }

    /// Gives the lines of a new outline of `page` their references. The test has `step_count`
    /// statements so far.
    pub fn assign(
        &mut self,
        lines: &[ElementLine],
        page: &str,
        step_count: usize,
    ) -> Vec<ReferencedLine> {
        let elements = || lines.iter().filter(|line| line.pin.is_some());
        let alike_counts = counts(elements().map(|line| &line.identity));
        let place_counts = counts(elements().map(|line| &line.place));
        let known = || self.known.iter().enumerate().filter(|(_, it)| it.page == page);
        let by_node: HashMap<_, _> =
            known().map(|(at, it)| ((it.line.pin, it.line.identity.clone()), at)).collect();
        let by_place: HashMap<_, _> = known().map(|(at, it)| (it.line.place.clone(), at)).collect();

        let of_same_node = |line: &ElementLine| {
            let at = *by_node.get(&(line.pin, line.identity.clone()))?;
            // When one of several identical controls goes, each of the others may move up a node.
            let may_have_moved =
                line.is_control && self.known[at].alike_count != alike_counts[&line.identity];
            (!may_have_moved && !self.may_be_in_another_card(at, line)).then_some(at)
        };
        let kept = Vec::from_iter(lines.iter().map(of_same_node));
        let kept_counts = counts(kept.iter().flatten());
        let mut referenced = Vec::new();
        for (position, line) in lines.iter().enumerate() {
            let mut number = None;
            if line.pin.is_some() {
                let same_place_count = place_counts[&line.place];
                let of_same_place = by_place.get(&line.place).copied().filter(|at| {
                    let is_alone = self.known[*at].same_place_count == 1 && same_place_count == 1;
                    is_alone && !kept_counts.contains_key(at) && self.may_pass_to(*at, line)
                });
                let element = KnownElement {
                    line: line.clone(),
                    alike_count: alike_counts[&line.identity],
                    same_place_count,
                    page: page.to_owned(),
                    step_count,
                    outline_number: self.outline_count + 1,
                };
                number = Some(self.store(kept[position].or(of_same_place), element) + 1);
            }
            referenced.push(ReferencedLine { number, line: line.clone() });
        }
        self.outline_count += 1;
        self.has_acted = false;
        self.acted_on.clear();
        referenced
    }

    /// Replaces the known element at this index, or adds one. Returns its index.
    fn store(&mut self, at: Option<usize>, element: KnownElement) -> usize {
        match at {
            Some(at) => self.known[at] = element,
            None => self.known.push(element),
        }
        at.unwrap_or(self.known.len() - 1)
    }

    /// Returns the element of a reference as it was last seen.
    pub fn last_seen(&self, number: usize) -> Option<&KnownElement> {
        self.known.get(number.checked_sub(1)?)
    }
}
