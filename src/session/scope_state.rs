//! What a test keeps for one page between its steps. A browser context has a state of this type
//! too, for the steps that run on the context itself, though most of it stays empty there.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. *Memory* is a file for
//! each test that describes the elements which its passing runs used.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::handlers::{Handler, LocatorHandler};
use super::passed_assertions::{OptimisticAssertions, PassedAssertion, ProvisionalChecks};
use crate::driver::{LogPosition, Scope, Target};
use crate::memory::FoundElementId;
use crate::operation::StepKind;
use crate::record::FailureKind;
use crate::sync::lock;

pub(crate) struct ScopeState {
    /// The page or the context that this state belongs to.
    pub(super) driver: Scope,
    locator_handlers: Mutex<Vec<Arc<LocatorHandler>>>,
    failure_handlers: Mutex<HashMap<FailureKind, Arc<Handler>>>,
    optimistic_assertions: Mutex<OptimisticAssertions>,
    provisional_checks: Mutex<ProvisionalChecks>,
    last_click: Mutex<Option<LastClick>>,
}

/// A click whose requests are still being collected. Memory stores which requests a click has sent,
/// but the list is complete only when the test sends its next mouse or keyboard input, navigates,
/// or ends.
pub(crate) struct LastClick {
    /// The clicked element's entry in memory.
    pub element: FoundElementId,
    pub target: Target,
    /// The position in the context's event log just before the click.
    pub log_position: LogPosition,
    pub page_url: String,
    /// The names of the controls around the element before the click. They are collected only if
    /// the element is new to memory.
    pub names_before: Option<Vec<String>>,
}

impl ScopeState {
    pub(super) fn new(driver: Scope) -> Self {
        Self {
            driver,
            locator_handlers: Mutex::default(),
            failure_handlers: Mutex::default(),
            optimistic_assertions: Mutex::default(),
            provisional_checks: Mutex::default(),
            last_click: Mutex::default(),
        }
    }

    pub fn locator_handlers(&self) -> MutexGuard<'_, Vec<Arc<LocatorHandler>>> {
        lock(&self.locator_handlers)
    }

    pub(super) fn set_failure_handler(&self, kind: FailureKind, handler: Arc<Handler>) {
        lock(&self.failure_handlers).insert(kind, handler);
    }

    /// The handler for this kind of failure, unless it is running already.
    pub fn idle_failure_handler(&self, kind: FailureKind) -> Option<Arc<Handler>> {
        lock(&self.failure_handlers).get(&kind).filter(|handler| !handler.is_running()).cloned()
    }

    /// Drops the test's handlers. Called when the context closes, to break a cycle of references: a
    /// handler usually holds its `Page`, which holds this state.
    pub(super) fn drop_handlers(&self) {
        lock(&self.failure_handlers).clear();
        lock(&self.locator_handlers).clear();
    }

    pub fn optimistic_assertions(&self) -> MutexGuard<'_, OptimisticAssertions> {
        lock(&self.optimistic_assertions)
    }

    pub fn provisional_checks(&self) -> MutexGuard<'_, ProvisionalChecks> {
        lock(&self.provisional_checks)
    }

    /// Stores a passed assertion if it may have passed too early, so that the end of the test can
    /// run it again. An assertion that something is there may have seen a result that the page
    /// takes back when a request fails (`optimistic_assertions`). A count or an assertion of
    /// absence may have passed while a server had more to send (`provisional_checks`). Each list
    /// decides whether to keep the assertion.
    pub fn store_passed_assertion(&self, assertion: PassedAssertion) {
        match assertion.plan.kind {
            StepKind::Assert(_) => self.optimistic_assertions().store(assertion),
            _ => self.provisional_checks().store(assertion),
        }
    }

    pub fn last_click(&self) -> MutexGuard<'_, Option<LastClick>> {
        lock(&self.last_click)
    }
}
