//! How well each sign that `cargo mendwright stats` could use foretells which locators a redesign
//! breaks, beside the simple rule that a longer selector is likelier to break.
//!
//! A drift folder has only selectors that did break. So for each of its elements that survives the
//! redesign, `locator-styles.js` writes selectors in several styles from the old page alone.

use std::collections::BTreeSet;
use std::path::Path;

use mendwright::__private::healing::{self, MarkupUse, RememberedElement};
use mendwright::prelude::*;

use crate::test_runs::TestRuns;
use crate::trials::{Kind, Trial, trials};

/// A selector that matches one element of an old page, and what the redesign did to it.
struct Sample {
    app: String,
    pair: String,
    selector: String,
    markup: MarkupUse,
    /// Whether it no longer matches its element alone.
    has_broken: bool,
    /// If it still matches one element: whether that has drifted from the old one's fingerprint.
    has_drifted: Option<bool>,
}

pub fn run(folder: &Path) -> Result<(), String> {
    let trials = trials(folder, |case| match (&case.expect, &case.remove) {
        (Some(_), None) => vec![Kind::Healable],
        _ => Vec::new(),
    });
    let mut trials = trials.map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut seen = BTreeSet::new();
    trials.retain(|trial| seen.insert((trial.pair_name(), trial.case.expect.clone())));
    let mut samples = Vec::new();
    for trial in &trials {
        TestRuns::new().run_with(&[("memory", "off"), ("trace", "never")], async |page| {
            samples.extend(samples_of(trial, &page).await?);
            Ok(())
        })?;
    }

    // The history is what the same redesign has broken on the app's other pages.
    let is_like_broken = |sample: &Sample| {
        let is_in_history =
            |it: &&Sample| it.has_broken && it.app == sample.app && it.pair != sample.pair;
        let mut names = samples.iter().filter(is_in_history).flat_map(|it| &it.markup.names);
        usize::from(names.any(|name| sample.markup.names.contains(name)))
    };
    let length = |sample: &Sample| sample.selector.len();
    let is_flagged = |sample: &Sample| usize::from(sample.markup.why_brittle().is_some());
    let name_count = |sample: &Sample| sample.markup.names.len();
    println!("The chance that a selector which breaks is ranked above one which does not");
    println!(
        "{:<12} selectors  broke  length  generated or path  classes and ids  like broken",
        ""
    );
    let apps = BTreeSet::from_iter(samples.iter().map(|sample| sample.app.as_str()));
    for app in apps.into_iter().chain(["all"]) {
        let own = Vec::from_iter(samples.iter().filter(|it| app == "all" || it.app == app));
        let (count, broken) = (own.len(), own.iter().filter(|it| it.has_broken).count());
        let rankings: [&dyn Fn(&Sample) -> usize; 4] =
            [&length, &is_flagged, &name_count, &is_like_broken];
        let [length, flagged, names, like] = rankings.map(|rank| area_under_curve(&own, rank));
        println!(
            "{app:<12} {count:>9}  {broken:>5}  {length:>6.2}  {flagged:>17.2}  {names:>15.2}  {like:>11.2}"
        );
    }

    let matching =
        samples.iter().filter(|it| it.has_drifted.is_some() && it.markup.depends_on_markup());
    let matching = Vec::from_iter(matching);
    let drift = |sample: &Sample| usize::from(sample.has_drifted == Some(true));
    println!(
        "\nOf {} selectors that rest on markup and still match one element, {} match the wrong one.\n\
         Ranked by length: {:.2}. By drift: {:.2}.",
        matching.len(),
        matching.iter().filter(|it| it.has_broken).count(),
        area_under_curve(&matching, &length),
        area_under_curve(&matching, &drift),
    );
    Ok(())
}

async fn samples_of(trial: &Trial, page: &Page) -> Result<Vec<Sample>> {
    trial.show_old(page).await?;
    let element = page.locator(&trial.case.selector);
    let selectors: Vec<String> = element.evaluate(include_str!("locator-styles.js")).await?;
    let mut unique = Vec::new();
    for selector in selectors {
        unique.extend(only_match(page, &selector).await?.map(|old| (selector, old)));
    }
    trial.show_new(page).await?;
    let mut samples = Vec::new();
    for (selector, old) in unique {
        let are_right: Vec<bool> =
            page.locator(&selector).evaluate_all("all => all.map(it => !!it.isRight)").await?;
        let new = only_match(page, &selector).await?;
        samples.push(Sample {
            app: trial.app(),
            pair: trial.pair_name(),
            markup: MarkupUse::of_selector(&selector),
            selector,
            has_broken: are_right != [true],
            has_drifted: new.map(|new| healing::has_drifted(&old, &new)),
        });
    }
    Ok(samples)
}

/// Returns what memory would store of the selector's element, if it matches exactly one.
async fn only_match(page: &Page, selector: &str) -> Result<Option<RememberedElement>> {
    let capture = healing::capture(&page.locator(selector), true).await?;
    Ok(match capture.matches.last().map(Vec::as_slice) {
        Some(&[node]) => Some(healing::remember(&capture, node)),
        _ => None,
    })
}

/// The chance that a broken sample has a higher rank than an unbroken one. A tie counts as half.
fn area_under_curve(samples: &[&Sample], rank: &dyn Fn(&Sample) -> usize) -> f64 {
    let ranks = |has_broken| {
        Vec::from_iter(samples.iter().filter(|it| it.has_broken == has_broken).map(|it| rank(it)))
    };
    let (broken, unbroken) = (ranks(true), ranks(false));
    let pairs = broken.iter().flat_map(|one| unbroken.iter().map(move |other| (one, other)));
    let halves: usize =
        pairs.map(|(one, other)| usize::from(one > other) + usize::from(one >= other)).sum();
    halves as f64 / (2 * broken.len() * unbroken.len()) as f64
}
