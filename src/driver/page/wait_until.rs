//! The points of loading a document at which a navigation can end.

use super::frames::Frame;
use crate::driver::Obstacle;

/// How far a navigation must have got before its step ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WaitUntil {
    /// The server has answered, and the new document has replaced the old one.
    Commit,
    /// The document has been parsed, and has fired `DOMContentLoaded`. Its images may be missing.
    DomContentLoaded,
    /// The document has fired `load`.
    #[default]
    Load,
    /// The document has fired `load`, and no request is pending, apart from background ones such as
    /// streams and polls.
    NetworkIdle,
}

impl WaitUntil {
    /// Whether the frame's document has got this far. The network is not looked at.
    pub(super) fn is_reached_by(self, frame: Option<&Frame>) -> bool {
        frame.is_some_and(|frame| match self {
            Self::Commit => true,
            Self::DomContentLoaded => frame.is_parsed || frame.has_loaded,
            Self::Load | Self::NetworkIdle => frame.has_loaded,
        })
    }

    pub(super) fn not_reached(self) -> Obstacle {
        Obstacle::Pending(String::from(match self {
            Self::Commit => "the new document has not come",
            Self::DomContentLoaded => "the page has not fired its DOMContentLoaded event",
            Self::Load | Self::NetworkIdle => "the page has not fired its load event",
        }))
    }
}
