//! The remedies that a model can advise for a failing step. A model's answer is parsed into these
//! types, so it cannot ask for anything else. Memory files store the remedies that have worked.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *remedy* is what an
//! AI model advises for a stuck step, such as using another element or waiting longer. A
//! *fingerprint* is a description by which an element can be recognised later. *Memory* is a file
//! for each test that keeps what its passing runs have learned.
#![allow(
    missing_docs,
    reason = "only `FailureKind` is for users; the rest is for `cargo mendwright`"
)]

use serde::{Deserialize, Serialize};

/// What a model takes to be the cause of a failed step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// The page is the right one, and the element is not there or cannot be used.
    ElementNotFound,
    /// The page is blank or still loading.
    PageNotLoaded,
    /// The app is on another page than the step is meant for.
    UnexpectedPage,
    /// The page shows that a request has failed.
    NetworkError,
    /// The app asks the user to sign in.
    SignInRequired,
    /// None of the others.
    Unknown,
}

impl std::fmt::Display for FailureKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::ElementNotFound => "element not found",
            Self::PageNotLoaded => "page not loaded",
            Self::UnexpectedPage => "unexpected page",
            Self::NetworkError => "network error",
            Self::SignInRequired => "sign-in required",
            Self::Unknown => "unknown",
        })
    }
}

/// What to do about a failing step. `E` identifies an element. It is a number in the model's
/// answer, a node in a copy of the page while the remedy is applied, and a fingerprint in a memory
/// file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case", deny_unknown_fields)]
pub enum Remedy<E> {
    /// Run the step as it is.
    Proceed,
    /// Give the step more time.
    Wait,
    /// Use this element in place of the one that the locator names.
    Element {
        element: E,
        /// If the element is a canvas: the point to use, from its top left corner.
        point: Option<[i32; 2]>,
    },
    /// Make these moves first, such as opening a menu, and then try the step again.
    #[serde(rename = "way")]
    Moves { moves: Vec<Move<E>> },
    /// Run the handler that the test has registered for this kind of failure.
    Handler { failure: FailureKind },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Move<E> {
    #[serde(rename = "move")]
    pub kind: MoveKind,
    pub element: Option<E>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MoveKind {
    ScrollDown,
    ScrollUp,
    Hover,
    PressEscape,
    /// Click the element to open a menu, a tab or a section.
    Open,
    /// Click the element to close a dialog.
    Close,
}

impl<E> Remedy<E> {
    /// Returns the same remedy with each of its elements converted.
    pub(crate) fn map<T>(&self, convert: impl Fn(&E) -> T) -> Remedy<T> {
        let Ok(mapped) =
            self.try_map(|element| Ok::<_, std::convert::Infallible>(convert(element)));
        mapped
    }

    /// Like [`Self::map`], with a conversion that can fail.
    pub(crate) fn try_map<T, Why>(
        &self,
        convert: impl Fn(&E) -> Result<T, Why>,
    ) -> Result<Remedy<T>, Why> {
        let convert_move = |Move { kind, element }: &Move<E>| {
            Ok(Move { kind: *kind, element: element.as_ref().map(&convert).transpose()? })
        };
        Ok(match self {
            Self::Proceed => Remedy::Proceed,
            Self::Wait => Remedy::Wait,
            Self::Element { element, point } => {
                Remedy::Element { element: convert(element)?, point: *point }
            }
            Self::Moves { moves } => {
                Remedy::Moves { moves: moves.iter().map(convert_move).collect::<Result<_, _>>()? }
            }
            Self::Handler { failure } => Remedy::Handler { failure: *failure },
        })
    }
}

/// What one call to a model cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(Deserialize))]
pub struct ModelCall {
    pub milliseconds: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}
