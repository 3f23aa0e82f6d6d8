//! Captures of the documents on the way to a step's element: the page, and each frame that its
//! locator enters. An AI model is shown a numbered list of their elements.
//!
//! A model takes seconds to answer, and the page may change meanwhile. So the elements that it
//! names are *pinned* in the live page (kept there under a number), and found again in fresh
//! captures before anything is done to them.
//!
//! A *step* is one awaited call of a test, such as a click. A *capture* is a copy of the page's
//! elements as data. A *segment* is the part of a locator that searches one frame. A *remedy* is
//! what an AI model advises for a stuck step, such as using another element or waiting longer.
//! *Memory* is a file for each test that keeps what its passing runs have learned. A *fingerprint*
//! is a description by which an element can be recognised later.

use std::time::Duration;

use tokio::time::timeout;

use crate::ai::Coordinates;
use crate::dom::{Capture, NodeId, Selector, SelectorPart};
use crate::driver::{self, Attempt, CaptureExtent, DocumentCapture, Obstacle, Target};
use crate::heal::{self, Purpose};
use crate::memory::{ChosenElement, pattern_of};
use crate::naming::digest;
use crate::operation::StepPlan;
use crate::record::Remedy;
use crate::session::StepScope;
use crate::step::healing::with_heal_request;
use crate::step::step_run::StepRun;

/// How many elements are listed from the document that should hold the step's element.
const MOST_ELEMENTS_LISTED: usize = 80;
/// How many elements are listed from each of the outer documents, which contain that document's
/// frame. An element there matters only if it is in the step's way, as a dialog may be.
const MOST_OUTER_ELEMENTS_LISTED: usize = 25;
const PAGE_READ_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct FrameCaptures {
    /// One capture for each segment of the locator, as far as the step has got. The page's is
    /// first.
    pub documents: Vec<DocumentCapture>,
    /// The elements that the model was shown, in the order of their numbers.
    listed: Vec<CapturedElement>,
}

/// An element in one of the captures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct CapturedElement {
    /// The index of its document.
    pub segment: usize,
    pub node: NodeId,
}

/// An element of the live page, which the page's scripts keep under a number.
#[derive(Clone)]
pub(super) struct PinnedElement {
    segment: usize,
    number: u64,
    /// The element's description when it was chosen. If that changes, the choice no longer counts.
    description: Option<String>,
}

/// Limits the time for reading something from the page, and puts any failure into words.
pub(super) async fn read_page<T>(read: impl Future<Output = Attempt<T>>) -> Result<T, String> {
    match timeout(PAGE_READ_TIMEOUT, read).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(Obstacle::Fatal(_, why) | Obstacle::Pending(why))) => {
            Err(format!("the page could not be looked at: {why}"))
        }
        _ => Err("the page could not be looked at".to_owned()),
    }
}

impl FrameCaptures {
    /// Captures the documents of the step's locator up to and including `last_segment`.
    pub async fn take(run: &StepRun<'_>, last_segment: usize) -> Result<Self, String> {
        let mut documents = Vec::new();
        for segment in 0..=last_segment {
            let capturing = async {
                let page = run.scope.driver.page()?;
                driver::element::capture_document(page, &run.target, segment, CaptureExtent::Whole)
                    .await
            };
            documents.push(read_page(capturing).await?);
        }
        Ok(Self { documents, listed: Vec::new() })
    }

    pub fn capture(&self, segment: usize) -> &Capture {
        &self.documents[segment].capture
    }

    /// Chooses the elements to show to the model, and returns a line for each. The innermost
    /// document's elements come first, led by those that the step most likely means.
    pub fn list_elements(&mut self, run: &StepRun<'_>, coordinates: &Coordinates) -> Vec<String> {
        self.listed.clear();
        let mut lines = Vec::new();
        let last_segment = self.documents.len() - 1;
        for (segment, document) in self.documents.iter().enumerate().rev() {
            let capture = document.capture.without_masked();
            let nodes = match segment == last_segment {
                true => with_heal_request(run, &run.target, segment, |request| {
                    heal::elements_for_model(&capture, request.ok(), MOST_ELEMENTS_LISTED)
                }),
                false => heal::elements_for_model(&capture, None, MOST_OUTER_ELEMENTS_LISTED),
            };
            let describe = heal::element_describer(&capture);
            for node in nodes {
                let description = describe(node);
                lines.push(match (segment, capture.bounds_in_viewport(node)) {
                    (0, Some(bounds)) => {
                        let [x, y, width, height] = coordinates.box_for_model(bounds);
                        format!("{description} at {x},{y} size {width}x{height}")
                    }
                    (0, None) => format!("{description}, off the screen"),
                    _ => format!("{description}, in a frame"),
                });
                self.listed.push(CapturedElement { segment, node });
            }
        }
        lines
    }

    /// The element that had this number in the model's list, which counts from 1.
    pub fn listed_element(&self, number: usize) -> Result<CapturedElement, String> {
        let element = number.checked_sub(1).and_then(|index| self.listed.get(index));
        element.copied().ok_or_else(|| {
            format!("there is no element {number} among the {} listed", self.listed.len())
        })
    }

    /// Describes the element that had this number in the model's list, without masked text.
    pub fn describe_listed(&self, number: usize) -> Result<String, String> {
        let CapturedElement { segment, node } = self.listed_element(number)?;
        Ok(heal::describe(&self.capture(segment).with_masked_text_hidden().nodes[node]))
    }

    /// A digest of the roles, names and disabled states of the page's visible controls and
    /// headings. In the names, it ignores hashes (generated ids such as "3fa85f64") and numbers of
    /// two or more digits. Some remedies in memory, such as "stop waiting and perform the step
    /// now", are about the whole page, and a later run reuses them only if this digest is the same.
    pub fn page_digest(&self, scope: &StepScope) -> String {
        let nodes = self.documents.iter().flat_map(|document| &document.capture.nodes);
        let text: String = nodes
            .filter(|node| node.visible && (node.interactive || node.role == "heading"))
            .map(|node| format!("{} {} {}\n", node.role, node.name, node.disabled))
            .collect();
        digest_without_numbers(scope, &text)
    }

    /// A digest of the text of the open dialogs. It ignores the same ids and numbers as
    /// `page_digest`.
    pub fn dialogs_digest(&self, scope: &StepScope) -> String {
        let dialogs =
            self.documents.iter().flat_map(|document| heal::open_dialogs(&document.capture));
        digest_without_numbers(scope, &dialogs.collect::<Vec<&str>>().join(" "))
    }

    /// Pins the remedy's elements in the live page.
    pub fn pin(
        &self,
        remedy: &Remedy<CapturedElement>,
        scope: &StepScope,
    ) -> Remedy<PinnedElement> {
        remedy.map(|&element| {
            let number = scope.test.locator_findings().next_pin();
            self.documents[element.segment].pin(element.node, number);
            let description = Some(self.describe(element));
            PinnedElement { segment: element.segment, number, description }
        })
    }

    fn describe(&self, element: CapturedElement) -> String {
        heal::element_describer(self.capture(element.segment))(element.node)
    }

    /// Pins the canvas at a point of the viewport, and returns the remedy of using that point in
    /// it.
    pub async fn pin_canvas_at(
        &self,
        point: [i32; 2],
        scope: &StepScope,
    ) -> Result<Remedy<PinnedElement>, String> {
        let number = scope.test.locator_findings().next_pin();
        let element = PinnedElement { segment: 0, number, description: None };
        match read_page(self.documents[0].pin_canvas_at(point, number)).await? {
            Some(point_in_canvas) => Ok(Remedy::Element { element, point: Some(point_in_canvas) }),
            None => Err(format!("there is no canvas at {point:?}")),
        }
    }

    /// Finds the remedy's pinned elements in these captures. Fails if one has gone or changed.
    pub async fn find_pinned(
        &self,
        remedy: &Remedy<PinnedElement>,
    ) -> Result<Remedy<CapturedElement>, String> {
        let mut pins_by_document = Vec::new();
        for document in &self.documents {
            pins_by_document.push(read_page(document.pinned()).await?);
        }
        let find = |pinned: &PinnedElement| {
            let pins = pins_by_document.get(pinned.segment)?;
            let (_, node) = pins.iter().find(|(number, _)| *number == pinned.number)?;
            let element = CapturedElement { segment: pinned.segment, node: *node };
            let is_unchanged =
                pinned.description.as_ref().is_none_or(|old| *old == self.describe(element));
            is_unchanged.then_some(element)
        };
        remedy.try_map(|pinned| {
            find(pinned).ok_or_else(|| "the element that it chose has changed since".to_owned())
        })
    }

    /// The remedy as memory stores it, with a fingerprint for each element. For `page.find("…")`,
    /// the texts of the element's peers (the similar elements that it was chosen among) are stored
    /// too: a description such as "the cheapest" depends on them.
    pub fn remember(
        &self,
        remedy: &Remedy<CapturedElement>,
        plan: &StepPlan,
    ) -> Remedy<ChosenElement> {
        remedy.map(|&CapturedElement { segment, node }| {
            let capture = self.capture(segment);
            ChosenElement {
                depth: segment,
                remembered: heal::remember(capture, node, purpose_of(remedy, plan)),
                peers: if plan.is_find() { heal::peer_texts(capture, node) } else { Vec::new() },
            }
        })
    }

    /// Finds the elements of a remedy from memory. Returns `None` unless all of them are on the
    /// page, and each that was stored with the texts of its peers (see `remember`) still has the
    /// same peers.
    pub fn find_remembered(
        &self,
        remedy: &Remedy<ChosenElement>,
        plan: &StepPlan,
    ) -> Option<Remedy<CapturedElement>> {
        let find = |chosen: &ChosenElement| {
            let capture = &self.documents.get(chosen.depth)?.capture;
            let node =
                heal::find_remembered(capture, &chosen.remembered, purpose_of(remedy, plan))?;
            let has_same_peers = chosen.peers.is_empty()
                || heal::are_same_peers(&chosen.peers, &heal::peer_texts(capture, node));
            has_same_peers.then_some(CapturedElement { segment: chosen.depth, node })
        };
        remedy.try_map(|chosen| find(chosen).ok_or(())).ok()
    }
}

/// Secrets are masked first, since a secret could be found from a digest by trying guesses.
fn digest_without_numbers(scope: &StepScope, text: &str) -> String {
    digest(pattern_of(&scope.record().redactor.mask_secrets(text)).as_bytes())
}

/// What a remedy's element is needed for. An element that replaces the step's own is needed for
/// whatever the step does. Any other belongs to a preparatory action, such as opening a menu, and
/// so is acted on.
fn purpose_of<E>(remedy: &Remedy<E>, plan: &StepPlan) -> Purpose {
    match remedy {
        Remedy::Element { .. } => plan.kind.purpose().unwrap_or(Purpose::Act),
        _ => Purpose::Act,
    }
}

impl PinnedElement {
    /// Returns a target (a locator with its options) that matches only this pinned element. It
    /// enters the element's frame in the same way as `step_target` does.
    pub fn target(&self, step_target: &Target) -> Target {
        let pinned = Selector::from(SelectorPart::pinned(self.number));
        let frames = step_target.selector.up_to_segment(self.segment);
        Target { selector: frames.with_segment(self.segment, &pinned), ..Target::default() }
    }
}
