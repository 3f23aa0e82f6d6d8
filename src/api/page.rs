//! The page that a test is given.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::find::finders;
use super::step::Draft;
use super::{Locator, Step};
use crate::heal::{Property, Purpose};
use crate::ladder::{Intent, Scene, Subject};
use crate::terminal;

/// How the page's own reads climb. They have no element, so nothing of theirs can heal.
pub(super) const READ: Intent = Intent::Read(Purpose::Read(Property::Text));

/// A browser tab with cookies and storage of its own. Clones are the same tab.
#[derive(Clone)]
pub struct Page {
    pub(super) scene: Arc<Scene>,
}

finders!(Page);

impl Page {
    /// Reads the page's URL, once it has settled.
    #[track_caller]
    pub fn url(&self) -> Step<String> {
        self.draft("url", READ).step_with((), |turn, ()| Box::pin(turn.tab.url()))
    }

    /// Reads the page's title, once it has settled.
    #[track_caller]
    pub fn title(&self) -> Step<String> {
        self.draft("title", READ).step_with((), |turn, ()| Box::pin(turn.tab.title()))
    }

    /// Sends a DevTools protocol command to the page, for what Mendwright has no method for.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// use mendwright::serde_json::json;
    ///
    /// # async fn example(page: Page) -> Result {
    /// page.cdp("Emulation.setCPUThrottlingRate", json!({ "rate": 4 })).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn cdp(&self, method: impl AsRef<str>, params: impl Serialize) -> Step<Value> {
        let draft = self.draft("cdp", READ);
        let params = match serde_json::to_value(params) {
            Ok(Value::Null) => Value::Object(serde_json::Map::new()),
            Ok(params) if params.is_object() => params,
            _ => return draft.refuse("the parameters must be a JSON object".to_owned()),
        };
        draft.step_with((method.as_ref().to_owned(), params), |turn, (method, params)| {
            Box::pin(turn.tab.raw_command(method, params.clone()))
        })
    }

    /// In headful mode, stops the test until Enter is pressed, so that you can look around. In
    /// headless mode it says so and goes on, and so cannot hang CI.
    #[track_caller]
    pub fn pause(&self) -> Step {
        Step::new(self.draft("pause", Intent::Wait), |draft| {
            Box::pin(async move {
                draft.start();
                let site = draft.plan.call.site;
                if draft.scene.settings.headful {
                    terminal::wait_for_enter(format!("paused at {site}. Press Enter to go on."))
                        .await;
                } else {
                    terminal::notice(&format!(
                        "skipped the pause at {site}, since the browser is headless"
                    ));
                }
                Ok(())
            })
        })
    }

    pub(crate) fn new(scene: Arc<Scene>) -> Self {
        Self { scene }
    }

    pub(super) fn scope(&self) -> Locator {
        Locator { scene: Arc::clone(&self.scene), subject: Subject::default() }
    }

    #[track_caller]
    pub(super) fn draft(&self, name: &str, intent: Intent) -> Draft {
        Draft::new(&self.scene, name, intent, None)
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Page({})", self.scene.record.scrub(&self.scene.tab.last_url()))
    }
}

/// Copies the document that `locator` looks in, with what it matches. For the benchmarks.
#[track_caller]
pub fn capture(locator: &Locator) -> Step<crate::dom::Capture> {
    locator.draft("capture", Intent::Count).step_with((), |turn, ()| {
        Box::pin(async move { Ok(turn.tab.capture(turn.target, 0).await?.capture) })
    })
}
