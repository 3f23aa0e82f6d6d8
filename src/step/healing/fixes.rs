//! Puts a new locator as changes to the calls that the test has written.

use std::ops::Range;

use super::{Healing, chain};
use crate::dom::Part;
use crate::driver::Target;
use crate::heal::Offer;
use crate::record::{Fix, Replacement, Site};

/// Steps that share a locator need one replacement that suits them all, so each offers a few.
pub(super) const OFFERS_KEPT: usize = 5;

/// Some calls of the old locator, and the calls that take their place.
#[derive(PartialEq)]
struct ChainEdit {
    old: Range<usize>,
    new: String,
}

/// The changes that make `new` of `old`: one, or two if calls between them stay.
fn changes(old: &[Part], new: &[Part]) -> Vec<ChainEdit> {
    let is_same = |(old, new): &(&Part, &Part)| old.written == new.written;
    let shorter = old.len().min(new.len());
    let start = old.iter().zip(new).take_while(is_same).count().min(shorter - 1);
    let after =
        old.iter().rev().zip(new.iter().rev()).take_while(is_same).count().min(shorter - 1 - start);
    let (old_end, new_end) = (old.len() - after, new.len() - after);
    // A call that was carried over still has its place in the source.
    let is_kept = |at: &usize| new[*at].site.is_some();
    let kept: Vec<usize> = (start + 1..new_end - 1).filter(is_kept).collect();
    let kept_from = kept.first().and_then(|first| {
        (start + 1..old_end - 1).find(|at| old[*at].written == new[*first].written)
    });
    match (kept_from, kept.first()) {
        (Some(from), Some(&first)) if from + kept.len() < old_end => vec![
            ChainEdit { old: start..from, new: chain(&new[start..first]) },
            ChainEdit {
                old: from + kept.len()..old_end,
                new: chain(&new[first + kept.len()..new_end]),
            },
        ],
        _ => vec![ChainEdit { old: start..old_end, new: chain(&new[start..new_end]) }],
    }
}

impl Healing<'_> {
    /// One fix for each link that the first of `offers` replaces. The other offers are its
    /// alternatives.
    pub(super) fn fixes_for(
        &self,
        target: &Target,
        segment: usize,
        offers: &[Offer],
        confidence: f64,
        reasons: &[String],
    ) -> Vec<Fix> {
        let old = target.selector.segments()[segment];
        let changes_of = |offer: &Offer| {
            changes(old, target.selector.with_segment(segment, &offer.selector).segments()[segment])
        };
        let offers: Vec<(&Offer, Vec<ChainEdit>)> =
            offers.iter().map(|offer| (offer, changes_of(offer))).collect();
        let for_checks = |range: &Range<usize>| {
            let general = offers.iter().filter(|(offer, _)| offer.stands_for_all);
            let same_calls = general.filter_map(|(offer, changes)| {
                Some((offer, changes.iter().find(|it| it.old == *range)?))
            });
            same_calls
                .min_by_key(|(offer, _)| offer.names_text)
                .map(|(_, change)| change.new.clone())
        };
        let replacement = |offer: &Offer, change: &ChainEdit| Replacement {
            kept: change.old.start,
            calls: change.new.clone(),
            kept_after: old.len() - change.old.end,
            for_checks: match offer.stands_for_all && !offer.names_text {
                true => Some(change.new.clone()),
                false => for_checks(&change.old),
            },
        };
        let fix = |replacements| Fix {
            replacements,
            confidence,
            reasons: reasons.iter().map(|reason| self.scene.record.scrub(reason)).collect(),
            ..self.fix_without_replacements(segment)
        };
        match offers.first().map(|(best, changes)| (best, &changes[..])) {
            Some((_, [_])) => {
                let single = offers.iter().filter(|(_, changes)| changes.len() == 1);
                vec![fix(single.map(|(offer, changes)| replacement(offer, &changes[0])).collect())]
            }
            Some((best, several)) => {
                several.iter().map(|change| fix(vec![replacement(best, change)])).collect()
            }
            None => vec![fix(Vec::new())],
        }
    }

    /// A fix that says where a segment of the step's locator is written, and no more.
    pub(super) fn fix_without_replacements(&self, segment: usize) -> Fix {
        let scrub = |text: &str| self.scene.record.scrub(text);
        let whole = self.plan.subject.as_ref().map(|it| it.selector.segments()).unwrap_or_default();
        let call = |part: &Part| {
            (scrub(&part.written), Site::from(part.site.unwrap_or(self.plan.call.site)))
        };
        Fix {
            frames: whole[..segment].iter().map(|frame| scrub(&chain(frame)) + ".").collect(),
            calls: whole[segment].iter().map(call).collect(),
            replacements: Vec::new(),
            detour: None,
            route: self.key(segment).route,
            confidence: 0.0,
            reasons: Vec::new(),
            proposed: None,
        }
    }
}
