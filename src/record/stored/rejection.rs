//! The heals and detours that a person has rejected in `cargo mendwright review`. Memory stores
//! them, so that they are not made again. They are stored as data, so they stay valid when the
//! wording of a message changes.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. A *detour* is something done on an AI
//! model's advice to make a step work, such as closing a dialog. A *move* is a small action that
//! brings an element within reach, such as scrolling or opening a menu. *Memory* is a file for each
//! test that keeps what its passing runs have learned.

use serde::{Deserialize, Serialize};

use super::remedy::{FailureKind, Move, MoveKind};

/// The change to a step that was rejected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case", deny_unknown_fields)]
pub enum Rejection {
    /// Another locator was used.
    Locator {
        /// The locator.
        to: String,
    },
    /// A locator that still works was to be replaced by one that is less likely to break.
    Steadier,
    /// The step waited past its timeout.
    Wait,
    /// A handler that the test registered with `page.on_failure(…)` ran, and the step was tried
    /// again.
    Handler {
        /// The kind of failure that the handler is for.
        failure: FailureKind,
    },
    /// The mouse went to a point within a canvas.
    Point {
        /// The point as `x,y`.
        at: String,
        /// The canvas's locator.
        within: String,
    },
    /// Some moves were made before the step. Every click among them is stored as `MoveKind::Open`,
    /// even a click that closes something.
    Moves {
        /// The moves, each with the locator of its element.
        moves: Vec<Move<String>>,
    },
}

impl Rejection {
    /// Returns a copy in which `change` has been applied to each text.
    pub(crate) fn map_texts(&self, change: impl Fn(&str) -> String) -> Self {
        let one = |Move { kind, element }: &Move<String>| Move {
            kind: *kind,
            element: element.as_deref().map(&change),
        };
        match self {
            Self::Locator { to } => Self::Locator { to: change(to) },
            Self::Point { at, within } => Self::Point { at: change(at), within: change(within) },
            Self::Moves { moves } => Self::Moves { moves: moves.iter().map(one).collect() },
            Self::Steadier | Self::Wait | Self::Handler { .. } => self.clone(),
        }
    }

    /// Parses the sentence with which version 1 of memory files and of `run.json` stored a change.
    /// The sentences below are part of those old formats, so they must stay as they are even if the
    /// wording of Mendwright's messages changes.
    pub(crate) fn from_words(words: &str) -> Self {
        use FailureKind::*;
        const HANDLERS: [(&str, FailureKind); 6] = [
            ("element not found", ElementNotFound),
            ("page not loaded", PageNotLoaded),
            ("unexpected page", UnexpectedPage),
            ("network error", NetworkError),
            ("sign-in required", SignInRequired),
            ("unknown", Unknown),
        ];
        let handler = HANDLERS
            .iter()
            .find(|(name, _)| words == format!("ran the handler for {name:?} first"));
        let point = words.strip_prefix("pointed at ").and_then(|rest| rest.split_once(" within "));
        match (handler, point, words.strip_suffix(" first")) {
            _ if words == "waited past its timeout" => Self::Wait,
            (Some((_, failure)), ..) => Self::Handler { failure: *failure },
            (_, Some((at, within)), _) => {
                Self::Point { at: at.to_owned(), within: within.to_owned() }
            }
            (.., Some(moves)) => Self::Moves { moves: moves_from_words(moves) },
            _ => Self::Locator { to: words.to_owned() },
        }
    }
}

/// Parses a list of moves that is separated by commas. A locator may hold a comma too, so a piece
/// that does not begin like a move is the rest of the previous move's locator.
fn moves_from_words(words: &str) -> Vec<Move<String>> {
    const STARTS: [(&str, MoveKind); 5] = [
        ("clicked ", MoveKind::Open),
        ("hovered ", MoveKind::Hover),
        ("pressed Escape", MoveKind::PressEscape),
        ("scrolled up", MoveKind::ScrollUp),
        ("scrolled down", MoveKind::ScrollDown),
    ];
    let mut moves: Vec<Move<String>> = Vec::new();
    for piece in words.split(", ") {
        match STARTS.iter().find_map(|(start, kind)| Some((*kind, piece.strip_prefix(start)?))) {
            Some((kind, locator)) => moves
                .push(Move { kind, element: (!locator.is_empty()).then(|| locator.to_owned()) }),
            None => {
                if let Some(locator) = moves.last_mut().and_then(|last| last.element.as_mut()) {
                    locator.extend([", ", piece]);
                }
            }
        }
    }
    moves
}
