//! The documents on the way to a step's element, and the elements in them that a model is shown.

use std::time::Duration;

use tokio::time::timeout;

use crate::ai::Coordinates;
use crate::dom::{Capture, NodeId, Part, Selector};
use crate::driver::{self, Attempt, CaptureExtent, DocumentCapture, Obstacle, Target};
use crate::heal::{self, Purpose};
use crate::memory::{Sought, pattern_of};
use crate::naming::digest;
use crate::record::Remedy;
use crate::step::climb::Climb;
use crate::step::{Plan, Scene};

const LISTED: usize = 80;
/// Of a document around the step's own, where only something in the way matters.
const LISTED_OUTSIDE: usize = 25;
const LOOK_TIME: Duration = Duration::from_secs(10);

pub(super) struct Survey {
    /// One for each segment of the locator, as far as the step got.
    pub documents: Vec<DocumentCapture>,
    /// In the order of their numbers.
    pub listed: Vec<Spot>,
}

/// An element of a survey.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spot {
    pub segment: usize,
    pub node: NodeId,
}

/// An element of the live page, which later surveys can find.
#[derive(Clone)]
pub(super) struct Pin {
    segment: usize,
    number: u64,
    /// How it read when it was chosen.
    line: Option<String>,
}

/// Bounds a look at the page, and puts what went wrong into words.
pub(super) async fn look<T>(attempt: impl Future<Output = Attempt<T>>) -> Result<T, String> {
    match timeout(LOOK_TIME, attempt).await {
        Ok(Ok(seen)) => Ok(seen),
        Ok(Err(Obstacle::Fatal(_, why) | Obstacle::Pending(why))) => {
            Err(format!("the page could not be looked at: {why}"))
        }
        _ => Err("the page could not be looked at".to_owned()),
    }
}

impl Survey {
    pub async fn take(climb: &Climb<'_>, last: usize) -> Result<Self, String> {
        let mut documents = Vec::new();
        for segment in 0..=last {
            documents.push(
                look(async {
                    driver::element::capture_document(
                        climb.scene.scope.page()?,
                        &climb.target,
                        segment,
                        CaptureExtent::Whole,
                    )
                    .await
                })
                .await?,
            );
        }
        Ok(Self { documents, listed: Vec::new() })
    }

    pub fn capture(&self, segment: usize) -> &Capture {
        &self.documents[segment].capture
    }

    /// Numbers the elements, and gives a line for each.
    pub fn list(&mut self, climb: &Climb<'_>, coordinates: &Coordinates) -> Vec<String> {
        let (mut lines, last) = (Vec::new(), self.documents.len() - 1);
        for (segment, document) in self.documents.iter().enumerate().rev() {
            let capture = document.capture.without_masked();
            let nodes = match segment == last {
                true => climb.healing.with_request(&climb.target, segment, |request| {
                    heal::listing(&capture, request.ok(), LISTED)
                }),
                false => heal::listing(&capture, None, LISTED_OUTSIDE),
            };
            let line_of = heal::line_of(&capture);
            lines.extend(nodes.iter().map(|node| match (segment, capture.on_screen(*node)) {
                (0, Some(sides)) => {
                    let [x, y, width, height] = coordinates.box_for_model(sides);
                    format!("{} at {x},{y} size {width}x{height}", line_of(*node))
                }
                (0, None) => format!("{}, off the screen", line_of(*node)),
                _ => format!("{}, in a frame", line_of(*node)),
            }));
            self.listed.extend(nodes.into_iter().map(|node| Spot { segment, node }));
        }
        lines
    }

    pub fn numbered(&self, number: usize) -> Result<Spot, String> {
        let spot = number.checked_sub(1).and_then(|at| self.listed.get(at));
        spot.copied().ok_or_else(|| {
            format!("there is no element {number} among the {} listed", self.listed.len())
        })
    }

    /// A digest of what the page says, without its numbers and its layout.
    pub fn gist(&self, scene: &Scene) -> String {
        let says = |document: &DocumentCapture| {
            let shown = document
                .capture
                .nodes
                .iter()
                .filter(|node| node.visible && (node.interactive || node.role == "heading"));
            shown
                .map(|node| format!("{} {} {}\n", node.role, node.name, node.disabled))
                .collect::<String>()
        };
        digest(
            pattern_of(&scene.record.scrub(&self.documents.iter().map(says).collect::<String>()))
                .as_bytes(),
        )
    }

    /// A digest of the dialogs that are open, without their numbers.
    pub fn dialogs(&self, scene: &Scene) -> String {
        let texts: Vec<&str> =
            self.documents.iter().flat_map(|it| heal::open_dialogs(&it.capture)).collect();
        digest(pattern_of(&scene.record.scrub(&texts.join(" "))).as_bytes())
    }

    pub fn pin(&self, remedy: &Remedy<Spot>, scene: &Scene) -> Remedy<Pin> {
        remedy.map(|&Spot { segment, node }| {
            let number = scene.findings().next_pin();
            self.documents[segment].pin(node, number);
            Pin { segment, number, line: Some(self.identity(Spot { segment, node })) }
        })
    }

    fn identity(&self, Spot { segment, node }: Spot) -> String {
        heal::line_of(self.capture(segment))(node)
    }

    pub async fn pin_canvas_at(
        &self,
        point: [i32; 2],
        scene: &Scene,
    ) -> Result<Remedy<Pin>, String> {
        let number = scene.findings().next_pin();
        let within = look(self.documents[0].pin_canvas_at(point, number)).await?;
        let element = Pin { segment: 0, number, line: None };
        within
            .map(|point| Remedy::Element { element, point: Some(point) })
            .ok_or_else(|| format!("there is no canvas at {point:?}"))
    }

    /// Where the pinned elements are now. A model takes seconds, in which the page may have changed.
    pub async fn unpin(&self, remedy: &Remedy<Pin>) -> Result<Remedy<Spot>, String> {
        let mut pinned = Vec::new();
        for document in &self.documents {
            pinned.push(look(document.pinned()).await?);
        }
        remedy.try_map(|Pin { segment, number, line }| {
            let node =
                pinned.get(*segment).and_then(|nodes| nodes.iter().find(|(pin, _)| pin == number));
            let spot = node.map(|(_, node)| Spot { segment: *segment, node: *node });
            let is_unchanged =
                |spot: &Spot| line.as_ref().is_none_or(|line| *line == self.identity(*spot));
            spot.filter(is_unchanged)
                .ok_or_else(|| "the element that it chose has changed since".to_owned())
        })
    }

    pub fn remember(&self, remedy: &Remedy<Spot>, plan: &Plan) -> Remedy<Sought> {
        remedy.map(|&Spot { segment, node }| Sought {
            depth: segment,
            likeness: heal::remember(self.capture(segment), node, purpose_of(remedy, plan)),
            peers: if plan.is_find() {
                heal::peers_of(self.capture(segment), node)
            } else {
                Vec::new()
            },
        })
    }

    pub fn find_again(&self, remedy: &Remedy<Sought>, plan: &Plan) -> Option<Remedy<Spot>> {
        let spot = |Sought { depth, likeness, peers }: &Sought| {
            let capture = &self.documents.get(*depth).ok_or(())?.capture;
            let node = heal::find_again(capture, likeness, purpose_of(remedy, plan)).ok_or(())?;
            let has_same_peers =
                peers.is_empty() || heal::are_same_peers(peers, &heal::peers_of(capture, node));
            has_same_peers.then_some(Spot { segment: *depth, node }).ok_or(())
        };
        remedy.try_map(spot).ok()
    }
}

fn purpose_of<E>(remedy: &Remedy<E>, plan: &Plan) -> Purpose {
    plan.intent
        .purpose()
        .filter(|_| matches!(remedy, Remedy::Element { .. }))
        .unwrap_or(Purpose::Act)
}

impl Pin {
    /// A locator for this very element, through the frames of the step's own.
    pub fn target(&self, of_step: &Target) -> Target {
        let pinned = Selector::from(Part::pinned(self.number));
        Target {
            selector: of_step
                .selector
                .up_to_segment(self.segment)
                .with_segment(self.segment, &pinned),
            ..Target::default()
        }
    }
}
