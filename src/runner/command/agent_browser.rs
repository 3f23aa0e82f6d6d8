//! Opens a package's app for `cargo mendwright mcp`, exactly as it is opened for a test. That
//! command runs its steps through the public API. This file adds what only the library can know,
//! such as the element behind a line of the outline, and what a step has caused.
//!
//! To *pin* an element is to have Mendwright's scripts keep it under a number, by which a locator
//! can then refer to that very element.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use url::Url;

use crate::api::{Context, Locator, Page};
use crate::dom::{Query, Selector, SelectorPart};
use crate::driver::agent::{ElementLine, LocatorKind};
use crate::driver::{self, Attempt, ContextEvent, LogPosition, Obstacle};
use crate::error::{Error, ErrorKind, Result};
use crate::inspector::url_in_test;
use crate::operation::StepLocator;
use crate::record::{Heal, StepAccount};
use crate::redact::Redactor;
use crate::runner::setup::{ActiveTry, TestSetup};
use crate::session::{StepScope, add_requests_since, evidence};
use crate::step::await_settled;

/// The pins that healing uses count up from zero, and never get this far.
const FIRST_PIN: u64 = 1 << 40;
/// More than any page has elements.
const PINS_PER_OUTLINE: u64 = 1 << 22;
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A shorter text of a masked element is too likely to occur elsewhere by chance.
const SHORTEST_MASKED_TEXT: usize = 4;

/// The app's web servers and a browser context, which end when this process does.
pub struct AgentBrowser {
    active: ActiveTry,
    scope: Arc<StepScope>,
    next_pin: u64,
    /// Knows the texts of the elements that the setting `ai.mask` hides.
    masked_texts: Redactor,
}

/// A page as a coding agent reads it. Its texts are not masked yet.
#[derive(Default)]
pub struct PageOutline {
    /// The URL, without its origin if that is the base URL's.
    pub url: String,
    /// The document's title.
    pub title: String,
    /// The elements and texts, in the order of the page.
    pub lines: Vec<ElementLine>,
    /// Whether a field holds one of the session's secrets.
    pub has_secret_in_field: bool,
    /// Whether the setting `ai.mask` hides any element.
    pub has_masked_element: bool,
}

/// A moment from which [`AgentBrowser::events_since`] reports.
pub struct EventMark {
    at: Instant,
    position: LogPosition,
    heal_count: usize,
}

/// What has happened since an [`EventMark`].
#[derive(Default)]
pub struct PageEvents {
    /// The requests for documents and data, as in `POST /api/notes → 201`.
    pub requests: Vec<String>,
    /// The errors that pages have logged or thrown.
    pub errors: Vec<String>,
    /// The kind and the message of each dialog.
    pub dialogs: Vec<(String, String)>,
    /// The suggested name of each download.
    pub downloads: Vec<String>,
    /// The pages that have opened.
    pub popups: Vec<Page>,
    /// The locator that a step has gone on with, if it has healed.
    pub healed_to: Option<String>,
}

impl AgentBrowser {
    /// Starts the web servers and the browser of the package in `package_dir`, and opens a page.
    pub async fn start(package_dir: &Path) -> Result<(Self, Page)> {
        let setup = TestSetup::for_agent(package_dir)?;
        let active = setup.start_try(0, setup.open_record(0)).await?;
        let test = &active.state;
        let page = Context::open(test, Arc::clone(&test.settings), None).await?.open_page().await?;
        let scope = page.scope.context_scope();
        Ok((Self { active, scope, next_pin: FIRST_PIN, masked_texts: Redactor::default() }, page))
    }

    /// The URL against which a relative one is resolved.
    pub fn base_url(&self) -> Option<Url> {
        self.scope.base_url()
    }

    /// Whether the page is still open, and neither it nor the browser has crashed.
    pub fn is_alive(page: &Page) -> bool {
        page.scope.driver.check_alive().is_ok()
    }

    /// Waits as the next action of a test would. Returns the work that the page has not finished.
    pub async fn settle(page: &Page) -> Vec<String> {
        await_settled(&page.scope).await
    }

    /// Has a password masked from now on, unless it is so common a word that ordinary text has it.
    pub fn mask_password(&self, password: &str) {
        self.scope.mask_password(password);
    }

    /// Reads the page with its frames.
    pub async fn outline(&mut self, page: &Page) -> Result<PageOutline> {
        let (scope, mut first_pin) = (&page.scope, self.next_pin);
        let reading = async {
            let page = scope.driver.page()?;
            if !self.scope.settings().ai.mask.is_empty() {
                driver::screenshot::apply_masks(page, &[]).await?;
            }
            loop {
                scope.driver.check_alive()?;
                // Each attempt has pins of its own, since one that fails may have used some.
                first_pin += PINS_PER_OUTLINE;
                match driver::agent::outline_page(page, first_pin).await {
                    Err(Obstacle::Pending(_)) => tokio::time::sleep(POLL_INTERVAL).await,
                    other => return other,
                }
            }
        };
        let outline = self.within_timeout(reading).await;
        self.next_pin = first_pin + PINS_PER_OUTLINE;
        let outline = outline?;
        for text in outline.masked_texts.iter().filter(|it| it.len() >= SHORTEST_MASKED_TEXT) {
            self.masked_texts.add_secret(text);
        }
        let redactor = &self.scope.record().redactor;
        Ok(PageOutline {
            url: url_in_test(&page.scope.driver.last_url(), self.base_url().as_ref()),
            title: outline.title,
            lines: outline.lines,
            has_masked_element: outline.has_masked,
            has_secret_in_field: outline.values.iter().any(|it| redactor.finds_secret_in(it)),
        })
    }

    /// Returns a locator that follows the element of a line of the last outline through redraws,
    /// and the calls with which a test finds that element. With `checks_text`, those calls do not
    /// depend on the element's text.
    pub async fn locate(
        &mut self,
        page: &Page,
        line: &ElementLine,
        checks_text: bool,
    ) -> Result<(Locator, String)> {
        let following_pin = self.next_pin;
        self.next_pin += 1;
        let kind = if checks_text { LocatorKind::WithoutText } else { LocatorKind::Any };
        let following = async {
            driver::agent::follow(page.scope.driver.page()?, line, following_pin, kind).await
        };
        let (into_frame, locators) = self.within_timeout(following).await?;
        let best = locators.iter().find(|code| self.mask(code) == **code).or(locators.last());
        let code = format!("{into_frame}{}", best.map_or("", String::as_str));

        let part =
            |written: &str, query| SelectorPart { written: written.into(), site: None, query };
        let frames = line.frames.iter();
        let frames =
            frames.flat_map(|pin| [part("", Query::Pinned(*pin)), part("", Query::EnterFrame)]);
        let selector: Selector =
            frames.chain([part(&code, Query::Pinned(following_pin))]).collect();
        let definition = StepLocator { selector, description: None };
        Ok((Locator { scope: Arc::clone(&page.scope), definition }, code))
    }

    /// Marks the present moment.
    pub fn mark(&self) -> EventMark {
        EventMark {
            at: Instant::now(),
            position: self.scope.context.driver.events().next_position(),
            heal_count: self.scope.record().healing.heals().len(),
        }
    }

    /// Returns what has happened in all pages since `mark`.
    pub fn events_since(&self, mark: &EventMark) -> PageEvents {
        let context = &self.scope.context.driver;
        let mut account = StepAccount::default();
        add_requests_since(mark.at, context, &|url| self.mask(url), &mut account);
        let errors = context.console_entries().into_iter();
        let errors = errors.filter(|entry| entry.at >= mark.at && entry.level == "error");
        let heals = self.scope.record().healing.heals();
        let is_new_locator = |heal: &&Heal| heal.fixes.iter().all(|fix| fix.detour.is_none());
        let heal = heals.iter().skip(mark.heal_count).find(is_new_locator);
        let mut events = PageEvents {
            requests: account.requests,
            errors: errors.map(|entry| entry.text).collect(),
            healed_to: heal.map(|heal| heal.new.clone()),
            ..PageEvents::default()
        };
        let logged = context.events().events_since(mark.position);
        for event in logged {
            match event {
                ContextEvent::Dialog(it) => {
                    events.dialogs.push((it.kind.clone(), it.message.clone()))
                }
                ContextEvent::Download(it) => events.downloads.push(it.suggested_name.clone()),
                ContextEvent::Page(it) => events.popups.push(Page::new(self.scope.page_scope(&it))),
                _ => {}
            }
        }
        events
    }

    /// Takes a PNG of the viewport, without passwords, secrets and masked elements.
    pub async fn screenshot(&self, page: &Page) -> Result<Vec<u8>> {
        self.learn_credentials().await;
        Ok(self.within_timeout(page.scope.masked_screenshot()).await?.png)
    }

    /// Adds the cookies and tokens that the pages use to the secrets that [`Self::mask`] hides.
    pub async fn learn_credentials(&self) {
        evidence::learn_credentials(&self.active.state).await;
    }

    /// Hides secrets, credentials in URLs, and the texts of masked elements.
    pub fn mask(&self, text: &str) -> String {
        self.masked_texts.mask_secrets(&self.scope.record().redactor.for_message(text)).into()
    }

    async fn within_timeout<T>(&self, attempt: impl Future<Output = Attempt<T>>) -> Result<T> {
        let timeout = self.scope.settings().navigation_timeout;
        let outcome = tokio::time::timeout(timeout, attempt).await.map_err(|_| {
            let problem =
                format!("the page has not answered within {timeout:?}; a script may hang");
            Error::new(ErrorKind::Timeout, problem)
        })?;
        outcome.map_err(Obstacle::into_error)
    }
}
