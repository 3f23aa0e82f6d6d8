//! How well and how fast Mendwright heals. `docs/healing.md` has the methods and the figures.

mod drift;
mod prediction;
mod similo;
mod speed;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/browser/support/test_runs.rs"]
mod test_runs;
mod trials;

use std::process::ExitCode;

use drift::Learner;

const USAGE: &str = "usage: cargo bench --bench healing -- [speed | drift FOLDER [other-test] | prediction FOLDER | everyday FOLDER SEED | similo FOLDER]";

fn main() -> ExitCode {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["speed"] => speed::run(),
        ["drift", folder] => drift::redesigns(folder.as_ref(), Learner::SameTest),
        ["drift", folder, "other-test"] => drift::redesigns(folder.as_ref(), Learner::OtherTest),
        ["prediction", folder] => prediction::run(folder.as_ref()),
        ["everyday", folder, seed] => seed
            .parse()
            .map_err(|_| USAGE.to_owned())
            .and_then(|seed| drift::everyday(folder.as_ref(), seed)),
        ["similo", folder] => {
            similo::run(folder.as_ref()).map_err(|error| format!("{folder}: {error}"))
        }
        _ => Err(USAGE.to_owned()),
    };
    outcome.map_or_else(
        |problem| {
            eprintln!("{problem}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
