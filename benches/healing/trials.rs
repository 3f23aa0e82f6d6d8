//! The pages and cases of a drift folder, and how their outcomes are counted.

use std::path::{Path, PathBuf};

use mendwright::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize, Serialize)]
pub struct Case {
    pub selector: String,
    pub expect: Option<String>,
    pub remove: Option<String>,
    #[serde(default)]
    pub note: String,
}

/// One run of a stale selector on a changed page.
#[derive(Clone)]
pub struct Trial {
    pub pair: PathBuf,
    pub case: Case,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Healable,
    Gone,
    /// A healable case with its right answer deleted.
    Deleted,
    /// The old page with its ids, classes and wrappers changed by this seed.
    Everyday(u32),
}

/// Every case of the folder, as each of the kinds that `kinds_of` gives it.
pub fn trials(folder: &Path, kinds_of: impl Fn(&Case) -> Vec<Kind>) -> std::io::Result<Vec<Trial>> {
    let pairs =
        Some(folder.join("pairs")).filter(|pairs| pairs.is_dir()).unwrap_or(folder.to_owned());
    let mut pairs: Vec<_> =
        pairs.canonicalize()?.read_dir()?.flatten().map(|entry| entry.path()).collect();
    pairs.retain(|pair| pair.join("cases.json").is_file());
    pairs.sort();
    let mut trials = Vec::new();
    for pair in pairs {
        for case in serde_json::from_slice::<Vec<Case>>(&std::fs::read(pair.join("cases.json"))?)? {
            let trial = |kind| Trial { pair: pair.clone(), case: case.clone(), kind };
            trials.extend(kinds_of(&case).into_iter().map(trial));
        }
    }
    Ok(trials)
}

impl Trial {
    pub fn pair_name(&self) -> String {
        self.pair.file_name().unwrap_or_default().display().to_string()
    }

    /// Pages of one app share markup, and their folders the first word of their names.
    pub fn app(&self) -> String {
        self.pair_name().split('-').next().unwrap_or_default().to_owned()
    }

    pub fn has_answer(&self) -> bool {
        matches!(self.kind, Kind::Healable | Kind::Everyday(_))
    }

    pub async fn show_old(&self, page: &Page) -> Result {
        page.set_content(std::fs::read_to_string(self.pair.join("old.html"))?).await
    }

    /// Shows the changed page, with the right picks marked in a property that no capture holds.
    /// Returns whether the selector is stale there.
    pub async fn show_new(&self, page: &Page) -> Result<bool> {
        if let Kind::Everyday(seed) = self.kind {
            self.show_old(page).await?;
            return page
                .evaluate(include_str!("everyday.js"))
                .arg(&self.case.selector)
                .arg(seed)
                .await;
        }
        page.set_content(std::fs::read_to_string(self.pair.join("new.html"))?).await?;
        let prepare = page.evaluate::<()>(include_str!("prepare.js")).arg(&self.case);
        prepare.arg(self.kind == Kind::Deleted).await.map(|()| true)
    }
}

/// What came of a trial, and whether the element was a right pick.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Healed { is_right: bool },
    Proposed { is_right: bool },
    Refused,
}

/// The counts for some trials.
pub struct Tally(pub Vec<(Kind, Outcome)>);

impl Tally {
    pub const HEADER: &str =
        "healable  healed  wrong  proposed first    gone  healed  proposed    deleted  healed";

    pub fn count(&self, is_of_kind: fn(Kind) -> bool, is_counted: fn(Outcome) -> bool) -> usize {
        self.0.iter().filter(|(kind, outcome)| is_of_kind(*kind) && is_counted(*outcome)).count()
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let healable: fn(Kind) -> bool = |kind| matches!(kind, Kind::Healable | Kind::Everyday(_));
        let gone: fn(Kind) -> bool = |kind| kind == Kind::Gone;
        let deleted: fn(Kind) -> bool = |kind| kind == Kind::Deleted;
        let is_healed = |outcome| matches!(outcome, Outcome::Healed { .. });
        write!(
            f,
            "{:>8}  {:>6}  {:>5}  {:>14}  {:>6}  {:>6}  {:>8}  {:>9}  {:>6}",
            self.count(healable, |_| true),
            self.count(healable, |it| it == Outcome::Healed { is_right: true }),
            self.count(healable, |it| it == Outcome::Healed { is_right: false }),
            self.count(healable, |it| it == Outcome::Proposed { is_right: true }),
            self.count(gone, |_| true),
            self.count(gone, is_healed),
            self.count(gone, |it| matches!(it, Outcome::Proposed { .. })),
            self.count(deleted, |_| true),
            self.count(deleted, is_healed),
        )
    }
}
