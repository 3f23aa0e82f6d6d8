//! One run's use of its memory: what it looks up, and what it will write if it passes.

use std::path::PathBuf;
use std::time::Duration;

use super::key::{pattern_of, without_generated, without_numbers};
use super::scrubbing::scrub_entry;
use super::{Decision, Entry, Key, MemoryError, MemoryFile, PartMatch, Remembered};
use crate::config::MemoryMode;
use crate::dom::{Effect, Glance, Likeness};
use crate::naming::digest;
use crate::record::Rejection;

/// Coarse, so that the noise of timing changes no byte.
const DELAY_BUCKETS_MS: [u64; 7] = [0, 500, 1000, 2000, 5000, 15_000, 60_000];

pub(crate) struct Memory {
    pub path: PathBuf,
    mode: MemoryMode,
    /// Why the file cannot be used, if it cannot.
    pub problem: Option<String>,
    stored: MemoryFile,
    next: MemoryFile,
    /// This run's sightings, each with its place in its entry of `next`.
    seen: Vec<(Sighting, usize)>,
    /// The stored elements that sightings have taken over.
    claimed: Vec<(Key, usize)>,
    /// Locators that were used and not seen as written, whose memory stays as it is.
    kept: Vec<Key>,
    /// What each click of this run has set off.
    effects: Vec<(Noted, Effect)>,
    history: String,
}

pub(crate) enum Recall {
    Nothing,
    Found(Box<Remembered>),
    /// There is memory that cannot be used, and why. Nothing may heal then.
    Refused(String),
}

/// An element that a locator matched as written.
#[derive(Clone)]
pub(crate) struct Sighting {
    pub key: Key,
    glance: [String; 2],
    serial: f64,
    pub source: Option<Source>,
}

/// Where this run's memory has an element.
#[derive(Clone)]
pub(crate) struct Noted {
    key: Key,
    index: usize,
}

/// Where the fingerprint of a sighting comes from.
#[derive(Clone)]
pub(crate) enum Source {
    /// This run has seen the element before.
    Earlier(usize),
    Stored(usize),
    New(Box<Likeness>),
}

impl Sighting {
    /// `scrub` takes secrets out, since a digest of one could be guessed at.
    pub fn new(key: Key, glance: &Glance, scrub: impl Fn(&str) -> String) -> Self {
        let Glance { node, row, serial } = glance;
        // What a heading or a total says is its content, and changes without it being another.
        let name = if node.interactive { node.name.as_str() } else { "" };
        let row = if node.interactive { row.clone() } else { row.replace(&node.text, "") };
        let handles = |names: [&str; 2]| {
            without_numbers(&names.map(|name| node.attribute(name).unwrap_or_default()).join(" "))
        };
        let own = format!("{} {} {}", node.tag, node.role, handles(["data-testid", "name"]));
        let (name, row) = (scrub(name), scrub(&row));
        let is_amount = name.contains(['$', '€', '£', '¥']);
        let bare_name = if is_amount { name.clone() } else { without_numbers(&name) };
        let texts = [
            without_generated(&format!("{} {name} {row}", handles(["id", "class"]))),
            format!("{bare_name} {}", without_numbers(&row)),
        ];
        let glance = texts.map(|text| digest(format!("{own} {text}").as_bytes()));
        Self { key, glance, serial: *serial, source: None }
    }

    /// A digest of the element without its numbers, id and classes.
    pub fn rough_glance(&self) -> &str {
        &self.glance[1]
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_same_node = self.serial == other.serial && self.glance[1] == other.glance[1];
        self.key == other.key && (is_same_node || self.glance[0] == other.glance[0])
    }
}

impl Memory {
    pub fn open(path: PathBuf, test: &str, mode: MemoryMode) -> Self {
        let read = if mode == MemoryMode::Off { Ok(None) } else { MemoryFile::read(&path) };
        let problem = read.as_ref().err().map(MemoryError::to_string);
        let stored = read.ok().flatten().unwrap_or_else(|| MemoryFile::new(test));
        let (seen, claimed, kept, effects, history) = Default::default();
        Self {
            path,
            mode,
            problem,
            stored,
            next: MemoryFile::new(test),
            seen,
            claimed,
            kept,
            effects,
            history,
        }
    }

    pub fn is_learning(&self) -> bool {
        self.mode == MemoryMode::Update && self.problem.is_none()
    }

    /// Whether a step has reason to look at its element: to learn it, or to compare it with a
    /// stored one.
    pub fn is_in_use(&self) -> bool {
        self.is_learning() || !self.stored.entries.is_empty()
    }

    /// The same for one locator.
    pub fn has_use_for(&self, key: &Key) -> bool {
        self.is_learning() || self.all_found(key).next().is_some()
    }

    pub fn stored_entry(&self, key: &Key) -> Option<&Entry> {
        self.stored
            .entries
            .iter()
            .find(|entry| entry.locator == key.locator && entry.route == key.route)
    }

    pub fn is_rejected(&self, key: &Key, change: &Rejection) -> bool {
        self.stored_entry(key)
            .is_some_and(|entry| entry.rejected.contains(&change.map_texts(pattern_of)))
    }

    /// Every element that passing runs have found by this very locator.
    pub fn all_found(&self, key: &Key) -> impl Iterator<Item = &Remembered> {
        let found = self.stored_entry(key).into_iter().flat_map(|entry| &entry.found);
        found.filter(move |found| found.written == key.written)
    }

    /// Whether this run has already found an element by the locator.
    pub fn has_seen(&self, key: &Key) -> bool {
        self.seen.iter().any(|(seen, _)| seen.key == *key)
    }

    pub fn recall(&self, key: &Key) -> Recall {
        if let Some(problem) = &self.problem {
            return Recall::Refused(problem.clone());
        }
        let has_it = |entry: &&Entry| {
            entry.locator == key.locator
                && entry.found.iter().any(|found| found.written == key.written)
        };
        let Some(entry) = self.stored_entry(key).filter(has_it) else {
            return self.stored.entries.iter().find(has_it).map_or(Recall::Nothing, |elsewhere| {
                Recall::Refused(format!(
                    "it is remembered on {}, and the page is on {}",
                    elsewhere.route, key.route
                ))
            });
        };
        let mut found: Vec<_> =
            entry.found.iter().filter(|found| found.written == key.written).collect();
        let count = found.len();
        found.retain(|found| count == 1 || found.after.contains(&self.history));
        match found[..] {
            [only] => Recall::Found(Box::new(only.clone())),
            _ => Recall::Refused(format!(
                "it has found {count} different elements in this test, and the steps before this one \
                 have changed, so it is unclear which is meant"
            )),
        }
    }

    /// The stored elements of the sighting's entry that no other sighting has taken over.
    fn unclaimed(&self, key: &Key) -> impl Iterator<Item = (usize, &Remembered)> {
        let is_free = move |(at, _): &(usize, &Remembered)| {
            !self.claimed.iter().any(|(other, taken)| {
                taken == at && other.locator == key.locator && other.route == key.route
            })
        };
        self.stored_entry(key)
            .into_iter()
            .flat_map(|entry| entry.found.iter().enumerate())
            .filter(is_free)
    }

    /// A fingerprint from format 1 lacks its dialog, step and screen.
    fn needs_relearning(&self, found: &Remembered) -> bool {
        found.likeness.is_from_format_1 && self.is_learning()
    }

    /// Where memory has the element, if a glance is enough to tell.
    pub fn place(&self, sighting: &Sighting) -> Option<Source> {
        let earlier = self.seen.iter().find(|(seen, _)| seen.is_same_as(sighting));
        let is_it = |(_, found): &(usize, &Remembered)| {
            found.written == sighting.key.written
                && found.glance[0] == sighting.glance[0]
                && !self.needs_relearning(found)
        };
        let stored = || self.unclaimed(&sighting.key).find(is_it).map(|(at, _)| Source::Stored(at));
        earlier.map(|(_, at)| Source::Earlier(*at)).or_else(stored)
    }

    /// Where memory has the element, by what each stored one leads to: `Some(true)` for this
    /// element, `Some(false)` for another.
    pub fn place_by(
        &self,
        sighting: &Sighting,
        leads_here: impl Fn(&Likeness) -> Option<bool>,
    ) -> Option<Source> {
        // One that leads nowhere and differs only in numbers, ids and classes is the same.
        let is_it = |(_, found): &(usize, &Remembered)| {
            !self.needs_relearning(found)
                && leads_here(&found.likeness).unwrap_or(found.glance[1] == sighting.glance[1])
        };
        self.unclaimed(&sighting.key).find(is_it).map(|(at, _)| Source::Stored(at))
    }

    /// A step has worked with the element. `delay` is how long it took to appear.
    pub fn note_sighting(&mut self, mut sighting: Sighting, delay: Duration) -> Option<Noted> {
        let (key, history) = (sighting.key.clone(), self.history.clone());
        let delay = u64::try_from(delay.as_millis()).unwrap_or(u64::MAX);
        let delay_ms =
            DELAY_BUCKETS_MS.into_iter().find(|bucket| delay <= *bucket).unwrap_or(delay);
        let remembered = match sighting.source.take() {
            None => {
                self.keep(&key);
                return None;
            }
            Some(Source::Earlier(at)) => Err(at),
            Some(Source::New(likeness)) => {
                let (written, glance) = (key.written.clone(), sighting.glance.clone());
                Ok(Remembered {
                    written,
                    glance,
                    after: Vec::new(),
                    delay_ms,
                    likeness: *likeness,
                    effect: None,
                })
            }
            Some(Source::Stored(at)) => {
                self.claimed.push((key.clone(), at));
                let stored = self
                    .stored_entry(&key)
                    .map(|entry| entry.found[at].clone())
                    .unwrap_or_default();
                Ok(Remembered { after: Vec::new(), ..stored })
            }
        };
        let entry = self.next.entry(&key.locator, &key.route);
        let at = remembered.map_or_else(
            |at| at,
            |remembered| {
                entry.found.push(remembered);
                self.seen.push((sighting, entry.found.len() - 1));
                entry.found.len() - 1
            },
        );
        let found = &mut entry.found[at];
        if delay > 2 * found.delay_ms + 1000 {
            found.delay_ms = delay_ms;
        }
        if !found.after.contains(&history) {
            found.after.push(history);
        }
        Some(Noted { key, index: at })
    }

    /// The element as this run's memory has it.
    pub fn noted(&mut self, noted: &Noted) -> &mut Remembered {
        &mut self.next.entry(&noted.key.locator, &noted.key.route).found[noted.index]
    }

    /// A click on the element has set this off. A stored effect of the same form stays as it is, so
    /// that values which differ from run to run change no byte.
    pub fn note_effect(&mut self, noted: &Noted, effect: Effect) {
        let stored = &mut self.noted(noted).effect;
        if !stored.as_ref().is_some_and(|stored| stored.has_form_of(&effect)) {
            *stored = Some(effect.clone());
        }
        self.effects.push((noted.clone(), effect));
    }

    /// An effect identifies a control only if each click on it has that effect, and no control of
    /// another name has, as every button may have on a page that reports each click.
    fn drop_effects_that_identify_nothing(&mut self) {
        let effects = std::mem::take(&mut self.effects);
        let names: Vec<String> =
            effects.iter().map(|(it, _)| self.noted(it).likeness.element.name.clone()).collect();
        for (one, (noted, effect)) in effects.iter().enumerate() {
            let contradicts = |(other, (other_noted, other_effect)): (usize, &(Noted, Effect))| {
                let is_same_element =
                    other_noted.key == noted.key && other_noted.index == noted.index;
                let is_same_effect = other_effect.requests == effect.requests;
                if is_same_element {
                    !is_same_effect
                } else {
                    is_same_effect && names[other] != names[one]
                }
            };
            if effects.iter().enumerate().any(contradicts) {
                self.noted(noted).effect = Some(Effect::opaque());
            }
        }
    }

    /// The elements that the parts of a check of absence matched in passing runs.
    pub fn part_matches(&self, key: &Key) -> Vec<PartMatch> {
        let all = self.stored_entry(key).into_iter().flat_map(|entry| &entry.part_matches);
        all.filter(|it| it.written == key.written).cloned().collect()
    }

    /// Keeps what a check's parts have matched. The first use of a check in a run decides.
    pub fn note_part_matches(&mut self, key: &Key, matches: Vec<PartMatch>) {
        let known = &mut self.next.entry(&key.locator, &key.route).part_matches;
        if known.iter().all(|it| it.written != key.written) {
            known.extend(matches);
        }
    }

    /// The locator was used, but no fingerprint may be taken from that.
    pub fn keep(&mut self, key: &Key) {
        if !self.kept.contains(key) {
            self.kept.push(key.clone());
        }
    }

    pub fn note_heal(&mut self, key: &Key, replacement: &str) {
        let healed_to = &mut self.next.entry(&key.locator, &key.route).healed_to;
        healed_to.push(pattern_of(replacement));
        healed_to.sort();
        healed_to.dedup();
    }

    /// What a model has decided for the locator, in earlier runs and in this one.
    pub fn decisions(&self, key: &Key) -> Vec<Decision> {
        let entries = self.stored.entries.iter().chain(&self.next.entries);
        let entries =
            entries.filter(|entry| entry.locator == key.locator && entry.route == key.route);
        let mut all = Vec::new();
        for decision in entries.flat_map(|entry| &entry.decided) {
            if decision.written == key.written && !all.contains(decision) {
                all.push(decision.clone());
            }
        }
        all
    }

    pub fn note_decision(&mut self, key: &Key, decision: Decision) {
        let decided = &mut self.next.entry(&key.locator, &key.route).decided;
        if !decided.contains(&decision) {
            decided.push(decision);
        }
    }

    /// Input has gone to the page, or another page was opened.
    pub fn note_input(&mut self, step: &str) {
        self.history = digest(format!("{} {}", self.history, pattern_of(step)).as_bytes());
    }

    /// The test has passed: writes what it used, if that differs from what is stored.
    pub fn save(&mut self, scrub: impl Fn(&str) -> String) -> Result<(), MemoryError> {
        if !self.is_learning() {
            return Ok(());
        }
        self.drop_effects_that_identify_nothing();
        let mut next = std::mem::take(&mut self.next);
        for entry in &mut next.entries {
            let written: Vec<String> =
                entry.found.iter().map(|found| found.written.clone()).collect();
            let is_alone = |found: &&mut Remembered| {
                written.iter().filter(|other| **other == found.written).count() == 1
            };
            entry.found.iter_mut().filter(is_alone).for_each(|found| found.after.clear());
        }
        for stored in &self.stored.entries {
            let keys: Vec<_> =
                self.kept.iter().filter(|key| key.locator == stored.locator).collect();
            let is_used = next
                .entries
                .iter()
                .any(|entry| entry.locator == stored.locator && entry.route == stored.route);
            // A rejection is kept even if this run has skipped the branch that its locator is in.
            if keys.is_empty() && !is_used && stored.rejected.is_empty() {
                continue;
            }
            let entry = next.entry(&stored.locator, &stored.route);
            entry.rejected.clone_from(&stored.rejected);
            let key = Key {
                locator: stored.locator.clone(),
                route: stored.route.clone(),
                written: String::new(),
            };
            let is_kept = |found: &&Remembered| {
                keys.iter().any(|key| key.written == found.written) || (!is_used && keys.is_empty())
            };
            entry
                .found
                .extend(self.unclaimed(&key).map(|(_, found)| found).filter(is_kept).cloned());
            // The order of use may differ from run to run; the stored order stays.
            let place = |found: &Remembered| {
                stored
                    .found
                    .iter()
                    .position(|old| old.glance == found.glance && old.written == found.written)
            };
            entry.found.sort_by_key(|found| place(found).unwrap_or(usize::MAX));
        }
        next.entries.retain(|entry| !entry.is_empty());
        next.entries.iter_mut().for_each(|entry| scrub_entry(entry, &scrub));
        if next == self.stored { Ok(()) } else { next.write(&self.path) }
    }
}
