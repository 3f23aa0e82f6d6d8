//! The product on a drift folder, and what other thresholds would have made of the same pages.

use std::collections::BTreeSet;
use std::path::Path;

use mendwright::__private::{ModelCall, Tuning, names_a_model};
use mendwright::ErrorKind;
use mendwright::prelude::*;

use crate::history::History;
use crate::trials::{Captured, Kind, Tally, Trial, trials};

const THRESHOLDS: [f32; 10] = [0.4, 0.45, 0.5, 0.54, 0.58, 0.6, 0.63, 0.66, 0.7, 0.8];
const MARGINS: [f32; 3] = [0.01, 0.03, 0.06];

/// Whether a trial's pick was right, if it had one.
type Verdicts = Vec<Option<bool>>;

pub fn run(folder: &Path) -> Result<(), String> {
    let trials = trials(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    if trials.is_empty() {
        return Err(format!("{} has no pairs/*/cases.json", folder.display()));
    }
    let apps: BTreeSet<String> = trials.iter().map(Trial::app).collect();
    let tally = |verdicts: &Verdicts, counts: &dyn Fn(&Trial) -> bool| -> Tally {
        let counted = trials.iter().zip(verdicts).filter(|(trial, _)| counts(trial));
        counted.map(|(trial, verdict)| (trial.kind, *verdict)).collect()
    };

    println!("Misses");
    let verdicts = trials
        .iter()
        .map(|trial| Ok(try_product(trial, false)?.0))
        .collect::<Result<Verdicts, String>>()?;
    println!("\nThe product, in the browser");
    for app in &apps {
        println!("  {app:<16} {}", tally(&verdicts, &|trial| trial.app() == *app));
    }
    println!("  {:<16} {}", "all", tally(&verdicts, &|_| true));

    if names_a_model(env!("CARGO_MANIFEST_DIR").as_ref())? {
        try_model(&trials, &verdicts)?;
    }

    let grid = try_tunings(&trials)?;
    let usual = Tuning::default();
    println!("\nThe trade-off: the matcher on captures of the same pages, by threshold");
    for (tuning, verdicts) in &grid {
        if tuning.look_alike_margin == usual.look_alike_margin {
            let mark = if *tuning == usual { "(default)" } else { "" };
            println!("  {:.2} {mark:<11} {}", tuning.threshold, tally(verdicts, &|_| true));
        }
    }

    println!("\nCross-validation: each app with the threshold and margin that suit the others");
    let mut held_out = verdicts;
    for app in &apps {
        let merit = |verdicts: &Verdicts| {
            let others = tally(verdicts, &|trial| trial.app() != *app);
            let excess = others.deleted_healed.saturating_sub(others.healable / 50);
            (std::cmp::Reverse(others.wrong + others.gone_healed + excess), others.right)
        };
        // Of equals this takes the last, which is the strictest.
        let Some((tuning, best)) = grid.iter().max_by_key(|(_, verdicts)| merit(verdicts)) else {
            continue;
        };
        let own = tally(best, &|trial| trial.app() == *app);
        println!("  {app:<16} {own}  at {:.2}, {:.2}", tuning.threshold, tuning.look_alike_margin);
        for (at, _) in trials.iter().enumerate().filter(|(_, trial)| trial.app() == *app) {
            held_out[at] = best[at];
        }
    }
    println!("  {:<16} {}", "all", tally(&held_out, &|_| true));
    Ok(())
}

/// Tries again, with the model that the settings name, each trial that the healer refused.
fn try_model(trials: &[Trial], unaided: &Verdicts) -> Result<(), String> {
    println!("\nMisses with the model");
    let (mut added, mut calls) = (Vec::new(), Vec::new());
    for (trial, _) in trials.iter().zip(unaided).filter(|(_, verdict)| verdict.is_none()) {
        let (verdict, cost) = try_product(trial, true)?;
        added.push((trial.kind, verdict));
        calls.extend(cost);
    }
    let Tally { healable, right, wrong, gone_healed, deleted_healed, .. } =
        added.iter().copied().collect();
    let sum = |of: fn(&ModelCall) -> u64| calls.iter().map(of).sum::<u64>();
    println!("\nThe model, on the {} trials that the healer refused", added.len());
    println!("  added       {right} right of {healable} healable");
    println!(
        "  got wrong   {wrong} wrong element, {gone_healed} gone healed, {deleted_healed} deleted healed"
    );
    println!(
        "  cost        {} calls, {} tokens in, {} out, {} s",
        calls.len(),
        sum(|call| call.input_tokens),
        sum(|call| call.output_tokens),
        sum(|call| call.milliseconds) / 1000
    );
    Ok(())
}

/// Two runs of a test: one that passes on the old page, and one with its memory on the new.
fn try_product(trial: &Trial, asks_model: bool) -> Result<(Option<bool>, Vec<ModelCall>), String> {
    let (history, selector) = (History::new(), &trial.case.selector);
    history.run_with(&[("ai.enabled", "false")], async |page| {
        trial.show_old(&page).await?;
        page.locator(selector).evaluate("el => {}").await
    })?;
    let mut picked = None;
    // Under `strict` a heal is in the run's report, and not printed.
    let settings = [
        ("heal", "strict"),
        ("ai.max_calls_per_run", "1000000"),
        ("ai.alternative_plans", "false"),
    ];
    let report = history.run_with(&settings, async |page| {
        trial.show_new(&page).await?;
        page.wait_for_settled().await?;
        let step = page.locator(selector).evaluate::<bool>("el => !!el.isRight");
        picked = Some(step.timeout(Duration::ZERO).ai(asks_model).await);
        Ok(())
    });
    let report = report.err().unwrap_or_default();
    let (verdict, story) = match picked {
        Some(Ok(is_right)) => (Some(is_right), report),
        Some(Err(error)) if error.kind() == ErrorKind::NotFound => (None, error.to_string()),
        Some(Err(error)) => return Err(error.to_string()),
        None => return Err(report),
    };
    if verdict != (trial.kind == Kind::Healable).then_some(true) {
        let refusal =
            if asks_model { ["not followed", "no advice", "model"] } else { ["not healed"; 3] };
        let is_telling = |line: &&str| {
            line.starts_with("+ ") || refusal.iter().any(|start| line.starts_with(start))
        };
        let why = story.lines().map(str::trim).rfind(is_telling).unwrap_or_default();
        println!("  {:?}: {} ({})\n    {why}", trial.kind, trial.pair_name(), trial.case.note);
    }
    Ok((verdict, history.last_run().model_calls))
}

fn try_tunings(trials: &[Trial]) -> Result<Vec<(Tuning, Verdicts)>, String> {
    let tuning =
        |threshold, look_alike_margin| Tuning { threshold, look_alike_margin, ..Tuning::default() };
    let tunings = THRESHOLDS
        .into_iter()
        .flat_map(|threshold| MARGINS.map(|margin| tuning(threshold, margin)));
    let mut grid: Vec<(Tuning, Verdicts)> = tunings.map(|tuning| (tuning, Vec::new())).collect();
    History::new().run_with(&[("test_timeout", "10h"), ("memory", "off")], async |page| {
        for trial in trials {
            let captured: Captured = trial.capture(&page).await?;
            let likeness = captured.likeness(Tuning::default());
            for (tuning, verdicts) in &mut grid {
                verdicts.push(captured.verdict(&likeness, *tuning));
            }
        }
        Ok(())
    })?;
    Ok(grid)
}
