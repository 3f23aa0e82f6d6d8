//! Tests against a real browser.

mod actions;
mod ai;
mod aria;
mod assertions;
mod attribute;
mod cases;
mod evaluate;
mod frames;
mod healing;
mod history;
mod locators;
mod memory;
mod messages;
mod navigation;
mod properties;
mod remembered;
mod secrets;
mod settling;
mod site;
mod snapshots;
mod support;
