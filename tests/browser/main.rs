//! Tests that drive a real browser through the public API, in one folder for each subject.
//! `support` holds the helpers that they share.

mod actions;
mod ai;
mod assertions;
mod contexts;
mod engines;
mod events;
mod failures;
mod fixture_cases;
mod healing;
mod locators;
mod mocks;
mod network;
mod pages;
mod playwright;
mod runner;
mod support;
mod waiting;
