//! What a review can reject, as facts that do not depend on the wording of any message.

use serde::{Deserialize, Serialize};

use super::{FailureKind, Move, MoveKind};

/// A change to a step, by which a rejection of it is recognised.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case", deny_unknown_fields)]
pub enum Rejection {
    /// Another locator was used.
    Locator {
        /// The locator.
        to: String,
    },
    /// The step waited past its timeout.
    Wait,
    /// A handler ran first.
    Handler {
        /// What it is for.
        failure: FailureKind,
    },
    /// The mouse went to a point within a canvas.
    Point {
        /// The point as `x,y`.
        at: String,
        /// The canvas's locator.
        within: String,
    },
    /// Some moves were made first. Any click among them counts as opening.
    Moves {
        /// Each with its element's locator.
        moves: Vec<Move<String>>,
    },
}

impl Rejection {
    /// The same with each of its texts changed.
    pub(crate) fn map_texts(&self, change: impl Fn(&str) -> String) -> Self {
        let one = |Move { kind, element }: &Move<String>| Move {
            kind: *kind,
            element: element.as_deref().map(&change),
        };
        match self {
            Self::Locator { to } => Self::Locator { to: change(to) },
            Self::Point { at, within } => Self::Point { at: change(at), within: change(within) },
            Self::Moves { moves } => Self::Moves { moves: moves.iter().map(one).collect() },
            Self::Wait | Self::Handler { .. } => self.clone(),
        }
    }

    /// Reads the words in which memory's format 1, and `run.json` 1, stored a change. They are part
    /// of those formats, whatever today's messages say.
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

/// A locator may hold a comma too, so a piece that starts no move belongs to the one before.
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
            None => moves
                .last_mut()
                .and_then(|last| last.element.as_mut())
                .into_iter()
                .for_each(|it| it.extend([", ", piece])),
        }
    }
    moves
}
