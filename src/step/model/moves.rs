//! The moves of another way: checked, put into words, and made.

use std::pin::Pin as Boxed;

use tokio::time::Instant;

use super::survey::{Pin, Spot, Survey, look};
use crate::driver::{self, Attempt, Gesture, Target};
use crate::error::Result;
use crate::heal;
use crate::record::{Detour, Move, MoveKind, Rejection};
use crate::step::climb::Climb;
use crate::step::{Intent, Operation, Options, Plan, Scene, Turn, climb};

impl Climb<'_> {
    /// The moves as a person would write them, if each is allowed.
    pub(super) async fn check_way(
        &self,
        survey: &Survey,
        moves: &[Move<Spot>],
    ) -> Result<Detour, String> {
        let (mut told, mut steps, mut facts) = (Vec::new(), Vec::new(), Vec::new());
        let scope = &self.scene.scope;
        let may_show_outcome = scope.as_page().is_some_and(driver::page::has_had_input)
            || !driver::page::diagnostics(scope).failed.is_empty();
        for Move { kind, element } in moves {
            let capture = survey.capture(element.map_or(0, |spot| spot.segment));
            heal::check_move(capture, *kind, element.map(|spot| spot.node), may_show_outcome)?;
            let (verb, spot) = match (kind, element) {
                (MoveKind::Open | MoveKind::Close, Some(spot)) => ("click", spot),
                (MoveKind::Hover, Some(spot)) => ("hover", spot),
                (kind, _) => {
                    told.push(
                        if *kind == MoveKind::PressEscape {
                            "pressed Escape"
                        } else if *kind == MoveKind::ScrollUp {
                            "scrolled up"
                        } else {
                            "scrolled down"
                        }
                        .to_owned(),
                    );
                    facts.push(Move { kind: *kind, element: None });
                    continue;
                }
            };
            let mut offers = heal::locators_for(capture, spot.node);
            offers.retain(|offer| self.scene.is_printable(&offer.selector));
            let unique = look(survey.documents[spot.segment].unique(
                spot.node,
                offers,
                |it| &it.selector,
                1,
            ))
            .await?;
            let own =
                &unique.first().ok_or("the element that it chose has changed since")?.selector;
            let locator =
                self.target.selector.up_to_segment(spot.segment).with_segment(spot.segment, own);
            told.push(format!("{verb}ed {locator}"));
            steps.push(format!("{locator}.{verb}()"));
            let kind = if *kind == MoveKind::Hover { MoveKind::Hover } else { MoveKind::Open };
            facts.push(Move { kind, element: Some(locator.to_string()) });
        }
        let steps = if steps.len() == moves.len() { steps } else { Vec::new() };
        Ok(Detour {
            steps,
            ..Detour::by_hand(
                format!("{} first", told.join(", ")),
                Rejection::Moves { moves: facts },
                "add that to the test",
            )
        })
    }

    pub(super) async fn make_moves(
        &self,
        survey: &Survey,
        moves: &[Move<Spot>],
        pinned: &[Move<Pin>],
        until: Instant,
    ) -> Result<(), String> {
        for (Move { kind, element }, pinned) in moves.iter().zip(pinned) {
            let bounds = element
                .filter(|spot| spot.segment == 0)
                .and_then(|spot| survey.capture(0).on_screen(spot.node));
            let operation = Moving {
                kind: *kind,
                target: pinned
                    .element
                    .as_ref()
                    .map(|pin| pin.target(&self.target))
                    .unwrap_or_default(),
                over: bounds.map(|[x, y, width, height]| [x + width / 2, y + height / 2]),
            };
            let timeout = Some(until.duration_since(Instant::now()));
            let options =
                Options { timeout, heal: Some(false), ai: Some(false), ..Options::default() };
            let plan = Plan {
                options,
                ..Plan::new(self.plan.call.clone(), Intent::Act(None, heal::Purpose::Act))
            };
            let make_move = async {
                let moved = climb_aside(self.scene, plan, operation).await;
                moved.map_err(|error| format!("a move of its plan failed: {}", first_line(&error)))
            };
            match kind {
                MoveKind::Open | MoveKind::Close => {
                    self.scene.without_changing_state(until, make_move).await?
                }
                _ => make_move.await?,
            }
        }
        Ok(())
    }
}

pub(super) fn first_line(error: &crate::error::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

/// A move is a step like any other. Boxed, since it is made from within a step.
fn climb_aside(
    scene: &Scene,
    plan: Plan,
    operation: Moving,
) -> Boxed<Box<dyn Future<Output = Result> + Send + '_>> {
    Box::pin(climb(scene, plan, operation))
}

struct Moving {
    kind: MoveKind,
    target: Target,
    over: Option<[i32; 2]>,
}

impl Operation for Moving {
    type Output = ();

    async fn attempt(&mut self, Turn { scope, progress, .. }: Turn<'_>) -> Attempt<()> {
        let page = scope.page()?;
        match self.kind {
            MoveKind::ScrollDown | MoveKind::ScrollUp => {
                driver::input::scroll_by_screen(page, self.over, self.kind == MoveKind::ScrollDown)
                    .await
            }
            MoveKind::PressEscape => driver::input::press_escape(page).await,
            MoveKind::Hover => {
                driver::element::perform_gesture(page, &self.target, Gesture::Hover, progress).await
            }
            MoveKind::Open | MoveKind::Close => {
                driver::element::perform_gesture(page, &self.target, Gesture::Click, progress).await
            }
        }
    }
}
