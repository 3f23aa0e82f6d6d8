//! A browser context in Firefox: how it is opened, set up and closed, and its cookies and
//! permissions.

mod lifecycle;
mod pages;
pub(super) mod permissions;
mod proxy;
pub(super) mod rules;
pub(super) mod scripts;
mod storage;
