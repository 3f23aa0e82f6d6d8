//! Compares a failed try of a test with its last good try, and finds the first step that differs.
//! A try is one attempt at a test. A step's account lists its element, what it has caused, and how
//! it has changed the page's outline of roles, names and texts.

use std::collections::BTreeSet;

use mendwright::__private::format::{OutlineEntry, StepAccount, Trace};
use serde::Serialize;
use similar::{Algorithm, DiffTag};

use super::traces::TraceReader;
use crate::records::{RecordedStep, RecordedTry};

#[derive(Serialize)]
pub struct Comparison {
    /// The run of the good try.
    run: String,
    /// When the good try began, in milliseconds since 1970.
    started: u64,
    /// The number of the first step that differs. `None` if none does, or the try ended too early.
    step: Option<u32>,
    differences: Vec<Difference>,
    /// The page after that step in the good try, if its trace has it.
    good_page: Option<GoodPage>,
}

#[derive(Serialize)]
struct Difference {
    what: &'static str,
    good: Vec<String>,
    now: Vec<String>,
}

#[derive(Serialize)]
struct GoodPage {
    /// The digest of the good try's DOM snapshots.
    dom: String,
    snapshot: u32,
}

/// One of the two tries.
struct ComparedTry<'a> {
    /// Its steps, without the groups.
    steps: Vec<&'a RecordedStep>,
    /// `None` if neither its trace nor its record has accounts.
    accounts: Option<Vec<&'a StepAccount>>,
}

impl<'a> ComparedTry<'a> {
    fn new(test_try: &'a RecordedTry, trace: Option<&'a Trace>) -> Self {
        let in_trace = trace.filter(|trace| !trace.accounts.is_empty());
        let in_trace = in_trace.map(|trace| trace.accounts.values().collect());
        Self {
            steps: test_try.steps.iter().filter(|it| !it.step.is_group).collect(),
            accounts: in_trace.or_else(|| Some(test_try.accounts.as_ref()?.iter().collect())),
        }
    }

    fn calls(&self) -> Vec<String> {
        self.steps.iter().map(|step| without_changing_words(&call_of(step))).collect()
    }

    fn account_of(&self, step: &RecordedStep) -> Option<StepAccount> {
        let accounts = self.accounts.as_ref()?;
        let index = accounts.binary_search_by_key(&step.step.number, |it| it.number).ok();
        Some(index.map(|index| accounts[index].clone()).unwrap_or_default())
    }
}

fn call_of(recorded: &RecordedStep) -> String {
    match &recorded.step.locator {
        Some(locator) => format!("{locator}.{}", recorded.step.name),
        None => recorded.step.name.clone(),
    }
}

/// Replaces the times, dates and ids in a text, which differ between any two runs.
fn without_changing_words(text: &str) -> String {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "-:".contains(letter);
    let plain = |piece: &str| {
        let word = piece.trim_end_matches(|letter| !is_in_word(letter));
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        match digits >= 5 || (digits >= 3 && (word.contains(':') || word.len() >= 8)) {
            true => format!("*{}", &piece[word.len()..]),
            false => piece.to_owned(),
        }
    };
    text.split_inclusive(|letter| !is_in_word(letter)).map(plain).collect()
}

/// Returns a difference that lists what only one of the two sides has, if there is any such thing.
fn difference(what: &'static str, good: Vec<String>, now: Vec<String>) -> Option<Difference> {
    let only_in = |side: &[String], other: &[String]| {
        let others = BTreeSet::from_iter(other.iter().map(|it| without_changing_words(it)));
        let own = side.iter().filter(|it| !others.contains(&without_changing_words(it)));
        Vec::from_iter(own.cloned())
    };
    let (good, now) = (only_in(&good, &now), only_in(&now, &good));
    (!good.is_empty() || !now.is_empty()).then_some(Difference { what, good, now })
}

fn differences_of_ends(good: &RecordedStep, now: &RecordedStep) -> Vec<Difference> {
    let result = |recorded: &RecordedStep| match &recorded.end {
        None => vec!["never ended".to_owned()],
        Some(end) => vec![end.error.as_ref().map_or("passed".into(), |it| format!("failed: {it}"))],
    };
    let pages = good.end.as_ref().zip(now.end.as_ref());
    let pages = pages.and_then(|(good, now)| good.page.clone().zip(now.page.clone()));
    let replacements = |recorded: &RecordedStep| {
        let heals = recorded.end.iter().flat_map(|end| &end.heals);
        Vec::from_iter(heals.filter_map(|heal| heal.replacement.clone()))
    };
    let differences = [
        difference("Result", result(good), result(now)),
        // Any other step is recorded with the page on which it began, which may just be being left.
        pages
            .filter(|_| now.step.locator.is_some() || now.step.name == "goto")
            .and_then(|(good, now)| difference("Page", vec![good], vec![now])),
        difference("Healed to", replacements(good), replacements(now)),
    ];
    differences.into_iter().flatten().collect()
}

fn differences_of_accounts(mut good: StepAccount, mut now: StepAccount) -> Vec<Difference> {
    // A good try may have ended or moved on before an answer came. Any answer is then as good.
    for unanswered in good.requests.extract_if(.., |it| it.ends_with("no answer")) {
        let request = unanswered.trim_end_matches("no answer");
        now.requests.retain(|other| !other.starts_with(request));
    }
    let errors = |count: u32| Vec::from_iter((count > 0).then(|| "in the console".to_owned()));
    let lines = |entries: &[OutlineEntry]| entries.iter().map(ToString::to_string).collect();
    let outlines = good.outline.as_ref().zip(now.outline.as_ref());
    let elements = good.element.zip(now.element);
    let differences = [
        elements.and_then(|(good, now)| difference("Element", vec![good], vec![now])),
        difference("Requests", good.requests, now.requests),
        difference("Dialogs", good.dialogs, now.dialogs),
        difference("Errors", errors(good.errors), errors(now.errors)),
        outlines
            .and_then(|(good, now)| difference("Appeared", lines(&good.added), lines(&now.added))),
        outlines.and_then(|(good, now)| {
            difference("Went away", lines(&good.removed), lines(&now.removed))
        }),
    ];
    differences.into_iter().flatten().collect()
}

/// The first step that differs: its number in the good try and in the failed one, where it has one.
struct FirstDifference {
    good_step: Option<u32>,
    step: Option<u32>,
    differences: Vec<Difference>,
}

fn first_difference(good: &ComparedTry<'_>, now: &ComparedTry<'_>) -> Option<FirstDifference> {
    let number = |recorded: Option<&&RecordedStep>| recorded.map(|it| it.step.number);
    for operation in similar::capture_diff_slices(Algorithm::Myers, &good.calls(), &now.calls()) {
        let (tag, in_good, in_now) = operation.as_tag_tuple();
        let (good_step, step) = (good.steps.get(in_good.start), now.steps.get(in_now.start));
        if tag != DiffTag::Equal {
            let calls = |step: Option<&&RecordedStep>| Vec::from_iter(step.map(|it| call_of(it)));
            let differences =
                vec![Difference { what: "Step", good: calls(good_step), now: calls(step) }];
            return Some(FirstDifference {
                good_step: number(good_step),
                step: number(step),
                differences,
            });
        }
        for (good_step, step) in good.steps[in_good].iter().zip(&now.steps[in_now]) {
            let mut differences = differences_of_ends(good_step, step);
            if let Some((good, now)) = good.account_of(good_step).zip(now.account_of(step)) {
                differences.extend(differences_of_accounts(good, now));
            }
            if !differences.is_empty() {
                let (good_step, step) = (number(Some(good_step)), number(Some(step)));
                return Some(FirstDifference { good_step, step, differences });
            }
        }
    }
    None
}

impl Comparison {
    /// `trace` is that of the `failed` try.
    pub fn of(
        failed: &RecordedTry,
        trace: Option<&Trace>,
        good: &RecordedTry,
        reader: &mut TraceReader,
    ) -> Self {
        let good_trace = reader.load_trace_quietly(&good.path);
        let compared_good = ComparedTry::new(good, good_trace.as_ref());
        let first = first_difference(&compared_good, &ComparedTry::new(failed, trace));
        let good_step = first.as_ref().and_then(|first| first.good_step);
        let snapshot = good_step.and_then(|number| good_trace.as_ref()?.steps.get(&number)?.after);
        let good_page = snapshot
            .and_then(|snapshot| Some(GoodPage { dom: reader.load_dom(&good.path)?, snapshot }));
        Self {
            run: good.begin.run.clone(),
            started: good.begin.started,
            step: first.as_ref().and_then(|first| first.step),
            differences: first.map(|first| first.differences).unwrap_or_default(),
            good_page,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_ids_are_not_compared_but_counts_and_statuses_are() {
        let text = "3 items at 14:05 on 2031-03-09, order a81f03c9 → 500, €1250";
        assert_eq!(without_changing_words(text), "3 items at * on *, order * → 500, €1250");
    }
}
