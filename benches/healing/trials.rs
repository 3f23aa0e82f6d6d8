//! The pages and cases of a drift folder, and the matcher's verdicts on their captures.

use std::path::{Path, PathBuf};

use mendwright::__private::{Capture, Likeness, Matcher, Tuning, capture};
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

/// One run of a stale selector on the new page.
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
}

pub fn trials(folder: &Path) -> std::io::Result<Vec<Trial>> {
    let pairs =
        Some(folder.join("pairs")).filter(|pairs| pairs.is_dir()).unwrap_or(folder.to_owned());
    let mut pairs: Vec<_> =
        pairs.canonicalize()?.read_dir()?.flatten().map(|entry| entry.path()).collect();
    pairs.retain(|pair| pair.join("cases.json").is_file());
    pairs.sort();
    let mut trials = Vec::new();
    for pair in pairs {
        for case in serde_json::from_slice::<Vec<Case>>(&std::fs::read(pair.join("cases.json"))?)? {
            let kinds = if case.expect.is_some() {
                &[Kind::Healable, Kind::Deleted][..]
            } else {
                &[Kind::Gone]
            };
            trials.extend(kinds.iter().map(|kind| Trial {
                pair: pair.clone(),
                case: case.clone(),
                kind: *kind,
            }));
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

    pub async fn show_old(&self, page: &Page) -> Result {
        page.set_content(std::fs::read_to_string(self.pair.join("old.html"))?).await
    }

    /// Shows the new page, with the right picks marked in a property that no capture holds.
    pub async fn show_new(&self, page: &Page) -> Result {
        page.set_content(std::fs::read_to_string(self.pair.join("new.html"))?).await?;
        let prepare = page
            .evaluate(include_str!("prepare.js"))
            .arg(&self.case)
            .arg(self.kind == Kind::Deleted);
        prepare.await
    }

    pub async fn capture(&self, page: &Page) -> Result<Captured> {
        self.show_old(page).await?;
        let old = capture(&page.locator(&self.case.selector)).await?;
        self.show_new(page).await?;
        let new = capture(&page.locator(&self.case.selector)).await?;
        page.evaluate::<()>("for (const el of document.querySelectorAll('*')) el.toggleAttribute('data-right', !!el.isRight)").await?;
        let right = capture(&page.locator("[data-right]")).await?.matches.remove(0);
        Ok(Captured { trial: self.clone(), old, new, right })
    }
}

pub struct Captured {
    pub trial: Trial,
    pub old: Capture,
    pub new: Capture,
    pub right: Vec<usize>,
}

impl Captured {
    pub fn likeness(&self, tuning: Tuning) -> Likeness {
        Matcher { tuning, ..Matcher::default() }.remember(&self.old, self.old.matches[0][0])
    }

    /// Whether the pick is right, if there is one.
    pub fn verdict(&self, likeness: &Likeness, tuning: Tuning) -> Option<bool> {
        let healed = Matcher { tuning, ..Matcher::default() }.heal(
            &self.new,
            Some(&self.trial.case.selector),
            likeness,
        );
        healed.ok().map(|(node, _)| self.right.contains(&node))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub healable: usize,
    pub right: usize,
    pub wrong: usize,
    pub gone: usize,
    pub gone_healed: usize,
    pub deleted_healed: usize,
}

impl Tally {
    fn add(&mut self, kind: Kind, verdict: Option<bool>) {
        let healed = usize::from(verdict.is_some());
        match kind {
            Kind::Healable => {
                self.healable += 1;
                self.right += usize::from(verdict == Some(true));
                self.wrong += usize::from(verdict == Some(false));
            }
            Kind::Gone => {
                self.gone += 1;
                self.gone_healed += healed;
            }
            Kind::Deleted => self.deleted_healed += healed,
        }
    }
}

impl FromIterator<(Kind, Option<bool>)> for Tally {
    fn from_iter<I: IntoIterator<Item = (Kind, Option<bool>)>>(verdicts: I) -> Self {
        let mut tally = Self::default();
        verdicts.into_iter().for_each(|(kind, verdict)| tally.add(kind, verdict));
        tally
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { healable, right, wrong, gone, gone_healed, deleted_healed } = self;
        write!(
            f,
            "{right:>3}/{healable:<3} right  {wrong:>2} wrong  {gone_healed:>2}/{gone:<2} gone healed  {deleted_healed:>2}/{healable:<3} deleted healed"
        )
    }
}
