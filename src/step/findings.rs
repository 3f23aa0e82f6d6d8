//! What the steps of a test have found out about locators so far.

use std::collections::{HashMap, HashSet};

use crate::dom::{Alias, Likeness, Part, Query, Selector};
use crate::driver::{Scope, Target};

/// A heal runs each of these locators again, so a loop of many inputs keeps only its last ones.
const INPUTS_KEPT: usize = 50;

struct EarlierInput {
    /// The tab, its document and its URL.
    page: (Option<String>, u64, String),
    written: String,
    /// The locator that the step ended with.
    selector: Selector,
}

fn page_of(scope: &Scope) -> (Option<String>, u64, String) {
    (scope.page_id().map(str::to_owned), scope.documents_committed(), scope.last_url())
}

#[derive(Default)]
pub(super) struct Findings {
    /// URLs and locators that matched as written, and so are not out of date.
    pub sound: HashSet<(String, String)>,
    /// The reasons of each heal that worked, by the stretch of locator that it healed.
    healed: HashMap<String, Vec<String>>,
    aliases: Vec<Alias>,
    /// Clauses that a heal found stale, without finding what they now mean.
    pub lost: HashSet<String>,
    /// The reworded elements that steps have gone on with, by the stretch of locator.
    pub successors: HashMap<String, Likeness>,
    /// The latest steps that have sent input to an element.
    inputs: Vec<EarlierInput>,
    pins: u64,
}

impl Findings {
    pub fn aliases(&self) -> Vec<Alias> {
        self.aliases.clone()
    }

    pub fn note_input(&mut self, scope: &Scope, target: &Target) {
        // A locator that goes by position means another element once the list has changed.
        let is_positional = target
            .selector
            .parts()
            .iter()
            .any(|part| matches!(part.query, Query::Nth(_) | Query::Last));
        let Some(written) = target.written.clone().filter(|it| !it.is_empty() && !is_positional)
        else {
            return;
        };
        self.inputs.retain(|earlier| earlier.written != written);
        self.inputs.drain(..self.inputs.len().saturating_sub(INPUTS_KEPT - 1));
        self.inputs.push(EarlierInput {
            page: page_of(scope),
            written,
            selector: target.selector.clone(),
        });
    }

    /// The other locators by which the latest steps have sent input to the document that `target`
    /// looks in.
    pub fn earlier_inputs(&self, scope: &Scope, target: &Target) -> Vec<Vec<Part>> {
        let (page, depth) = (page_of(scope), target.selector.segments().len());
        let others = self
            .inputs
            .iter()
            .filter(|it| it.page == page && Some(&it.written) != target.written.as_ref());
        let in_same_frame =
            others.map(|it| it.selector.segments()).filter(|segments| segments.len() == depth);
        in_same_frame.map(|segments| segments[depth - 1].to_vec()).collect()
    }

    pub fn next_pin(&mut self) -> u64 {
        self.pins += 1;
        self.pins
    }

    pub fn has_healed(&self, stretch: &str) -> bool {
        self.healed.contains_key(stretch)
    }

    /// Whether a heal has mended this stretch, or a clause that it shares.
    pub fn has_mended_part_of(&self, stretch: &str) -> bool {
        let continues_name =
            |rest: &str| rest.starts_with(|it: char| it.is_alphanumeric() || "-_".contains(it));
        let has_clause =
            |clause: &str| stretch.split(clause).skip(1).any(|rest| !continues_name(rest));
        self.has_healed(stretch) || self.aliases.iter().any(|alias| has_clause(&alias.clause))
    }

    /// Whether a step has found an element by this part of a locator.
    fn has_found(&self, part: &str) -> bool {
        self.has_mended_part_of(part)
            || self.sound.iter().any(|(_, locator)| locator.contains(part))
    }

    /// Why it would prove nothing if this part of a locator matched nothing, if it would not.
    pub fn doubt_about(&self, part: &Part) -> Option<String> {
        let is_lost = |clause: &str| self.lost.contains(clause);
        let lost = match &part.query {
            Query::Described(_) if !self.has_found(&part.written) => {
                return Some("`find` cannot count or show an absence until a step has found its element; use another locator".to_owned());
            }
            query if query.inner().is_some() && !is_lost(&part.written) => {
                return query.inner()?.parts().iter().find_map(|part| self.doubt_about(part));
            }
            _ if is_lost(&part.written) => Some(part.written.as_str()),
            _ if self.aliases.iter().any(|alias| alias.clause == part.written) => None,
            Query::Css(css) => {
                let simples =
                    css.alternatives.iter().flatten().flat_map(|compound| &compound.simples);
                simples.map(|simple| simple.source()).find(|clause| is_lost(clause))
            }
            _ => None,
        };
        lost.map(|clause| format!("a heal has shown that {clause} is stale, so it cannot count or show an absence; update it"))
    }

    pub fn has_worked(&self, reason: &String) -> bool {
        self.healed.values().any(|known| known.contains(reason))
    }

    pub fn note_heal(&mut self, stretch: String, reasons: Vec<String>, aliases: Vec<Alias>) {
        // A step in a loop heals the same clause again and again.
        let is_renewed = |old: &Alias| {
            aliases.iter().any(|new| {
                new.clause == old.clause && new.meaning.to_string() == old.meaning.to_string()
            })
        };
        self.aliases.retain(|old| !is_renewed(old));
        self.aliases.extend(aliases);
        self.healed.insert(stretch, reasons);
    }
}
