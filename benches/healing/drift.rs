//! The product on a drift folder: on its real redesigns, or on its old pages with everyday changes.

use std::collections::BTreeSet;
use std::path::Path;

use mendwright::__private::{ModelCall, is_model_configured};
use mendwright::ErrorKind;
use mendwright::prelude::*;

use crate::test_runs::TestRuns;
use crate::trials::{Case, Kind, Outcome, Tally, Trial, trials};

/// Which test passes on the old page.
#[derive(Clone, Copy)]
pub enum Learner {
    /// The test that then runs on the changed page.
    SameTest,
    /// Another test, so that the one on the changed page has no memory of its own.
    OtherTest,
}

pub fn redesigns(folder: &Path, learner: Learner) -> Result<(), String> {
    run(folder, learner, |case| match case.expect {
        Some(_) => vec![Kind::Healable, Kind::Deleted],
        None => vec![Kind::Gone],
    })
}

pub fn everyday(folder: &Path, seed: u32) -> Result<(), String> {
    run(folder, Learner::SameTest, |_| vec![Kind::Everyday(seed)])
}

fn run(
    folder: &Path,
    learner: Learner,
    kinds_of: impl Fn(&Case) -> Vec<Kind>,
) -> Result<(), String> {
    let trials =
        trials(folder, kinds_of).map_err(|error| format!("{}: {error}", folder.display()))?;
    if trials.is_empty() {
        return Err(format!("{} has no pairs/*/cases.json", folder.display()));
    }
    println!("Misses");
    let mut outcomes: Vec<(&Trial, Outcome)> = Vec::new();
    for trial in &trials {
        outcomes.extend(try_product(trial, learner, false)?.map(|(outcome, _)| (trial, outcome)));
    }
    let tally = |is_counted: &dyn Fn(&Trial) -> bool| {
        let counted = outcomes.iter().filter(|(trial, _)| is_counted(trial));
        Tally(counted.map(|(trial, outcome)| (trial.kind, *outcome)).collect())
    };
    println!("\n{:<16} {}", "", Tally::HEADER);
    for app in BTreeSet::from_iter(trials.iter().map(Trial::app)) {
        println!("{app:<16} {}", tally(&|trial| trial.app() == app));
    }
    println!("{:<16} {}", "all", tally(&|_| true));
    if is_model_configured(env!("CARGO_MANIFEST_DIR").as_ref())? {
        try_model(&outcomes, learner)?;
    }
    Ok(())
}

/// Tries again, with the model that the settings name, each trial that was not healed.
fn try_model(unaided: &[(&Trial, Outcome)], learner: Learner) -> Result<(), String> {
    println!("\nMisses with the model");
    let (mut added, mut calls) = (Vec::new(), Vec::new());
    for (trial, _) in unaided.iter().filter(|(_, it)| !matches!(it, Outcome::Healed { .. })) {
        if let Some((outcome, cost)) = try_product(trial, learner, true)? {
            added.push((trial.kind, outcome));
            calls.extend(cost);
        }
    }
    let sum = |of: fn(&ModelCall) -> u64| calls.iter().map(of).sum::<u64>();
    println!(
        "\nThe model, on the trials that were not healed\n{}\n{}",
        Tally::HEADER,
        Tally(added)
    );
    println!(
        "{} calls, {} tokens in, {} out, {} s",
        calls.len(),
        sum(|call| call.input_tokens),
        sum(|call| call.output_tokens),
        sum(|call| call.milliseconds) / 1000
    );
    Ok(())
}

/// A test passes on the old page, and then runs with that memory on the changed one. It runs under
/// `heal = "try"`, so that the step is given a proposed element too. `None` if the selector still
/// matches.
fn try_product(
    trial: &Trial,
    learner: Learner,
    asks_model: bool,
) -> Result<Option<(Outcome, Vec<ModelCall>)>, String> {
    let (runs, selector) = (TestRuns::new(), &trial.case.selector);
    let learn = async |page: Page| {
        trial.show_old(&page).await?;
        page.locator(selector).evaluate("el => {}").await
    };
    let without_model = &[("ai.enabled", "false")];
    match learner {
        Learner::SameTest => runs.run_with(without_model, learn)?,
        Learner::OtherTest => runs.run_other_test("other", without_model, learn)?,
    }
    let (mut picked, mut is_stale) = (None, true);
    let settings = [
        ("heal", if asks_model { "strict" } else { "try" }),
        ("trace", "never"),
        ("ai.max_calls_per_run", "1000000"),
        ("ai.alternative_plans", "false"),
    ];
    let report = runs.run_with(&settings, async |page| {
        is_stale = trial.show_new(&page).await?;
        page.wait_for_settled().await?;
        let step = page.locator(selector).evaluate::<bool>("el => !!el.isRight");
        picked = Some(step.timeout(Duration::ZERO).ai(asks_model).await);
        Ok(())
    });
    let run = runs.last_run();
    let (outcome, why) = match (picked, run.proposals.first()) {
        _ if !is_stale => return Ok(None),
        (Some(Ok(is_right)), Some(fix)) => (
            Outcome::Proposed { is_right },
            format!("proposed {}: {}", fix.proposal(), fix.reasons.join(", and ")),
        ),
        (Some(Ok(is_right)), None) => {
            (Outcome::Healed { is_right }, format!("healed to {}", runs.fixes().join(", ")))
        }
        (Some(Err(error)), _) if error.kind() == ErrorKind::NotFound => {
            (Outcome::Refused, refusal_in(&error.to_string()))
        }
        (Some(Err(error)), _) => return Err(error.to_string()),
        (None, _) => return Err(report.err().unwrap_or_default()),
    };
    let is_miss = match outcome {
        Outcome::Healed { is_right } => !is_right,
        _ => trial.has_answer(),
    };
    if is_miss {
        println!("  {:?}: {} ({})\n    {why}", trial.kind, trial.pair_name(), trial.case.note);
    }
    Ok(Some((outcome, run.model_calls)))
}

fn refusal_in(failure: &str) -> String {
    let is_telling = |line: &&str| {
        ["not healed", "not followed", "no advice"].iter().any(|start| line.starts_with(start))
    };
    failure.lines().map(str::trim).rfind(is_telling).unwrap_or_default().to_owned()
}
