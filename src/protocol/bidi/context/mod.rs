//! A browser context in Firefox: how it is opened, set up and closed, and its cookies and
//! permissions.

pub(super) mod allowed_hosts;
mod lifecycle;
mod pages;
pub(super) mod permissions;
pub(super) mod rules;
pub(super) mod scripts;
mod storage;
