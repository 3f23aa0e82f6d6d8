//! One attempt at anything in a tab. Nothing here waits and tries again: what is in the way comes
//! back as an [`Obstacle`], and the ladder decides what follows.

mod capture;
mod console;
mod evaluate;
mod events;
mod frames;
mod input;
mod keyboard;
mod keys;
mod locate;
mod moves;
mod navigate;
mod network;
mod obstacle;
mod outline;
mod pointer;
mod privacy;
mod read;
mod screen;
mod scripts;
mod settle;
mod setup;
mod tab;
mod world;

pub(crate) use capture::Captured;
pub(crate) use evaluate::Script;
pub(crate) use input::Progress;
pub(crate) use keys::Chord;
pub(crate) use locate::Target;
pub(crate) use navigate::Load;
pub(crate) use network::RequestSummary;
pub(crate) use obstacle::{Attempt, Obstacle};
pub(crate) use outline::OutlineLine;
pub(crate) use pointer::Gesture;
pub(crate) use privacy::Screen;
pub(crate) use screen::Highlight;
pub(crate) use settle::{Busy, BusyKind, Patience};
pub(crate) use tab::Tab;
