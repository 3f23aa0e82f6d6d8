//! The matcher with its knobs exposed, for the benchmarks and the property tests.

pub use super::warm::Tuning;
use super::warm::{self, Retouch};
use super::{Purpose, Request};
use crate::dom::{Capture, Likeness, NodeId, Part, Tree};

/// The matcher that steps use, for an action.
#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    /// Its weights and thresholds.
    pub tuning: Tuning,
    /// Changes each fingerprint as it is taken.
    pub retouch: Retouch<'a>,
}

impl Default for Matcher<'_> {
    fn default() -> Self {
        Self { tuning: Tuning::default(), retouch: &|_, _| {} }
    }
}

impl Matcher<'_> {
    /// What a passing run would remember of an element.
    pub fn remember(&self, page: &Capture, node: NodeId) -> Likeness {
        warm::remember(&Tree::new(page), node, Purpose::Act, &self.tuning, self.retouch)
    }

    /// The page's elements, most alike first.
    pub fn rank(&self, page: &Capture, likeness: &Likeness) -> Vec<NodeId> {
        warm::rank(&Tree::new(page), likeness, &self.tuning, self.retouch)
    }

    /// The element that a stale `selector` is healed to and its score, or why there is none.
    pub fn heal(
        &self,
        page: &Capture,
        selector: Option<&str>,
        likeness: &Likeness,
    ) -> Result<(NodeId, f64), String> {
        let parts = Vec::from_iter(selector.map(Part::locator));
        let request =
            Request { parts: &parts, memory: Some(likeness), ..Request::bare(Purpose::Act) };
        let proposal =
            warm::propose(&Tree::new(page), &request, likeness, &self.tuning, self.retouch)?;
        Ok((proposal.node, proposal.confidence))
    }
}
