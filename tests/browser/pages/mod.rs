//! Tests of pages: navigation, scripts, frames, dialogs, popups, and apps that use a framework.

mod evaluate;
mod frames;
mod navigation;
mod react_and_vue;
mod scripts_dialogs_and_popups;
