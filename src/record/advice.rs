//! All that a model can have us do. Nothing outside these types can be asked for.
#![allow(missing_docs, reason = "but for `FailureKind`, public only for the memory files")]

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

/// `E` is an element: by its number in a prompt, its place on the page, or its fingerprint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case", deny_unknown_fields)]
pub enum Remedy<E> {
    /// Nothing needs doing.
    Proceed,
    Wait,
    Element {
        element: E,
        /// Within a canvas, from its top left corner.
        point: Option<[i32; 2]>,
    },
    Way {
        moves: Vec<Move<E>>,
    },
    Handler {
        failure: FailureKind,
    },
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
    /// A menu, a tab or a section.
    Open,
    /// A dialog.
    Close,
}

impl<E> Remedy<E> {
    /// The same remedy with its elements in another form.
    pub(crate) fn map<T>(&self, convert: impl Fn(&E) -> T) -> Remedy<T> {
        let Ok(mapped) =
            self.try_map(|element| Ok::<_, std::convert::Infallible>(convert(element)));
        mapped
    }

    pub(crate) fn try_map<T, Why>(
        &self,
        convert: impl Fn(&E) -> Result<T, Why>,
    ) -> Result<Remedy<T>, Why> {
        let one = |Move { kind, element }: &Move<E>| {
            Ok(Move { kind: *kind, element: element.as_ref().map(&convert).transpose()? })
        };
        Ok(match self {
            Self::Proceed => Remedy::Proceed,
            Self::Wait => Remedy::Wait,
            Self::Element { element, point } => {
                Remedy::Element { element: convert(element)?, point: *point }
            }
            Self::Way { moves } => {
                Remedy::Way { moves: moves.iter().map(one).collect::<Result<_, _>>()? }
            }
            Self::Handler { failure } => Remedy::Handler { failure: *failure },
        })
    }
}

/// What one call to a model cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelCall {
    pub milliseconds: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}
