//! What the earlier steps of a test have found out about its locators, for the steps that follow.
//!
//! A heal in one step tells later steps two things. They can heal the same locator without waiting
//! for their timeout. And a count or a check of absence, which never heals, must not pass merely
//! because its locator has the same stale clause. A *clause* is one condition of a locator, such as
//! `.save-button`, and is *stale* if the app's markup has changed so that it no longer matches. A
//! *segment* is the part of a locator that searches one frame.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. A *check of absence* asserts that
//! something is not there, as `to_be_hidden` does.

use std::collections::{HashMap, HashSet};

use crate::dom::{ClauseReplacement, Query, RememberedElement, Selector, SelectorPart};
use crate::driver::{Scope, Target};

/// How many `EarlierInput`s are kept. A heal runs their locators again, to see whether an earlier
/// step has used the element that the heal has picked. To limit that work, only the latest ones are
/// kept.
const MOST_EARLIER_INPUTS: usize = 50;

/// A step that has sent mouse or keyboard input to an element.
struct EarlierInput {
    document: DocumentId,
    /// The step's locator as the test has written it.
    written: String,
    /// The locator that the step has used, which differs from `written` after a heal.
    used: Selector,
}

/// Changes whenever the page loads another document or goes to another URL.
#[derive(PartialEq)]
struct DocumentId {
    page_id: Option<String>,
    documents_committed: u64,
    url: String,
}

impl DocumentId {
    fn of(scope: &Scope) -> Self {
        Self {
            page_id: scope.page_id().map(str::to_owned),
            documents_committed: scope.documents_committed(),
            url: scope.last_url(),
        }
    }
}

#[derive(Default)]
pub(crate) struct LocatorFindings {
    /// Each URL and locator for which a step has found its element without healing.
    matched_as_written: HashSet<(String, String)>,
    /// The reasons for each heal that has worked, by the segment that was healed.
    heal_reasons: HashMap<String, Vec<String>>,
    /// For each stale clause, the locator that finds its elements in the app's current markup.
    clause_replacements: Vec<ClauseReplacement>,
    /// The clauses that a heal has shown to be stale, without finding a replacement for them.
    unreplaced_clauses: HashSet<String>,
    /// The elements with new wording that steps have been healed to, by the segment that was
    /// healed.
    reworded_elements: HashMap<String, RememberedElement>,
    earlier_inputs: Vec<EarlierInput>,
    pin_count: u64,
    /// How many heals have been printed, in a program that uses the browser outside any test.
    printed_heal_count: usize,
}

impl LocatorFindings {
    pub fn note_matched_as_written(&mut self, url: String, locator: String) {
        self.matched_as_written.insert((url, locator));
    }

    /// Whether `locator` has found its element on the page at `url`, and so is not out of date.
    pub fn has_matched_as_written(&self, url: String, locator: String) -> bool {
        self.matched_as_written.contains(&(url, locator))
    }

    /// Notes that a heal of `segment` has worked, and what it has shown about the stale clauses.
    pub fn note_heal(
        &mut self,
        segment: String,
        reasons: Vec<String>,
        replacements: Vec<ClauseReplacement>,
        unreplaced_clauses: Vec<String>,
    ) {
        // A step in a loop heals the same clause again and again. Of the replacements with the same
        // clause and the same new locator, only the latest is kept.
        let is_repeated = |old: &ClauseReplacement| {
            replacements.iter().any(|new| {
                new.clause == old.clause && new.meaning.to_string() == old.meaning.to_string()
            })
        };
        self.clause_replacements.retain(|old| !is_repeated(old));
        self.clause_replacements.extend(replacements);
        self.unreplaced_clauses.extend(unreplaced_clauses);
        self.heal_reasons.insert(segment, reasons);
    }

    pub fn note_reworded_element(&mut self, segment: String, element: RememberedElement) {
        self.reworded_elements.insert(segment, element);
    }

    /// The element with new wording that an earlier step with this segment has been healed to.
    pub fn reworded_element(&self, segment: &str) -> Option<RememberedElement> {
        self.reworded_elements.get(segment).cloned()
    }

    pub fn clause_replacements(&self) -> Vec<ClauseReplacement> {
        self.clause_replacements.clone()
    }

    pub fn has_healed(&self, segment: &str) -> bool {
        self.heal_reasons.contains_key(segment)
    }

    /// Whether an earlier heal has worked for this very reason, such as one renamed class.
    pub fn has_healed_because(&self, reason: &String) -> bool {
        self.heal_reasons.values().any(|reasons| reasons.contains(reason))
    }

    /// Whether a heal has replaced this segment, or a clause that occurs in it.
    pub fn has_healed_part_of(&self, segment: &str) -> bool {
        // `.save` must not be found in `.save-all`.
        let continues_name = |rest: &str| {
            rest.starts_with(|letter: char| letter.is_alphanumeric() || "-_".contains(letter))
        };
        let has_clause =
            |clause: &str| segment.split(clause).skip(1).any(|rest| !continues_name(rest));
        self.has_healed(segment)
            || self.clause_replacements.iter().any(|replacement| has_clause(&replacement.clause))
    }

    /// Whether a step has found an element with `call`, such as `find("the cart icon")`: either a
    /// locator that contains the call has matched as written, or the call or a part of it has been
    /// healed.
    fn has_found_element_with(&self, call: &str) -> bool {
        self.has_healed_part_of(call)
            || self.matched_as_written.iter().any(|(_, locator)| locator.contains(call))
    }

    /// Returns why a count or a check of absence must not use this part of a locator, if it must
    /// not. The part would match nothing whatever the page shows, so the check could not fail.
    pub fn why_unusable_for_check(&self, part: &SelectorPart) -> Option<String> {
        if matches!(part.query, Query::Described(_)) && !self.has_found_element_with(&part.written)
        {
            return Some(
                "`find` cannot count or show an absence until a step has found its element; use \
                 another locator"
                    .to_owned(),
            );
        }
        let stale_message = |clause: &str| {
            format!(
                "a heal has shown that {clause} is stale, so it cannot count or show an absence; \
                 update it"
            )
        };
        if self.unreplaced_clauses.contains(&part.written) {
            return Some(stale_message(&part.written));
        }
        if let Some(inner) = part.query.inner() {
            return inner.parts().iter().find_map(|part| self.why_unusable_for_check(part));
        }
        let is_replaced = self.clause_replacements.iter().any(|known| known.clause == part.written);
        let Query::Css(css) = &part.query else { return None };
        let simple_selectors =
            css.alternatives.iter().flatten().flat_map(|compound| &compound.simples);
        let mut clauses = simple_selectors.map(|simple| simple.source());
        let stale = clauses.find(|clause| self.unreplaced_clauses.contains(*clause));
        stale.filter(|_| !is_replaced).map(stale_message)
    }

    /// Notes the locator with which a step has sent input to an element. A later step with another
    /// locator must not be healed to that element. A locator that picks by position, such as
    /// `.last()`, is not noted.
    pub fn note_input(&mut self, scope: &Scope, target: &Target) {
        // A locator that picks by position means another element once its list has changed.
        let mut parts = target.selector.parts().iter();
        let is_positional =
            parts.any(|part| matches!(part.query, Query::Nth(_) | Query::NthFromEnd(_)));
        let Some(written) = target.written.clone() else { return };
        if written.is_empty() || is_positional {
            return;
        }
        let inputs = &mut self.earlier_inputs;
        inputs.retain(|earlier| earlier.written != written);
        inputs.drain(..inputs.len().saturating_sub(MOST_EARLIER_INPUTS - 1));
        let document = DocumentId::of(scope);
        inputs.push(EarlierInput { document, written, used: target.selector.clone() });
    }

    /// The locators with which steps have sent input since the page came to its current document
    /// and URL. Only those that enter as many frames as `target`, and whose text passes
    /// `is_wanted`, are returned, each as its last segment.
    pub fn earlier_inputs(
        &self,
        scope: &Scope,
        target: &Target,
        is_wanted: impl Fn(&String) -> bool,
    ) -> Vec<Vec<SelectorPart>> {
        let document = DocumentId::of(scope);
        let depth = target.selector.segments().len();
        self.earlier_inputs
            .iter()
            .filter(|input| input.document == document)
            .filter(|input| is_wanted(&input.written))
            .map(|input| input.used.segments())
            .filter(|segments| segments.len() == depth)
            .map(|segments| segments[depth - 1].to_vec())
            .collect()
    }

    /// Returns a new number with which to pin an element. The page's scripts keep a pinned element
    /// under its number, so that a later call can name that very element.
    pub fn next_pin(&mut self) -> u64 {
        self.pin_count += 1;
        self.pin_count
    }

    /// Notes that the first `count` heals have been printed, and returns how many had been before.
    pub fn note_heals_printed(&mut self, count: usize) -> usize {
        std::mem::replace(&mut self.printed_heal_count, count)
    }
}
