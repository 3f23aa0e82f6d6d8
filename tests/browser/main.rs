//! Tests against a real browser.

mod actions;
mod ai;
mod assertions;
mod contexts;
mod failures;
mod fixture_cases;
mod healing;
mod locators;
mod network;
mod pages;
mod playwright;
mod runner;
mod support;
mod waiting;
