//! A browser context: cookies, storage and cache that one test has to itself.

use std::sync::Arc;

use super::{Browser, BrowserError};
use crate::cdp::Session;
use crate::cdp::protocol::browser::{
    BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use crate::cdp::protocol::target::{CreateBrowserContextParams, DisposeBrowserContextParams};

/// Dropping it closes its pages.
pub(crate) struct Context {
    browser: Arc<Browser>,
    id: BrowserContextId,
}

impl Context {
    pub async fn open(browser: Arc<Browser>) -> Result<Self, BrowserError> {
        let session = browser.session();
        let created = session.call(CreateBrowserContextParams::default()).await?;
        let id = BrowserContextId::new(created["browserContextId"].as_str().unwrap_or_default());
        // A test must not fill the user's Downloads folder.
        session.notify(SetDownloadBehaviorParams {
            browser_context_id: Some(id.clone()),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::Deny)
        });
        Ok(Self { browser, id })
    }

    pub fn id(&self) -> &BrowserContextId {
        &self.id
    }

    pub fn browser_session(&self) -> Session {
        self.browser.session()
    }

    pub fn user_agent(&self) -> &str {
        self.browser.user_agent()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.browser.session().notify(DisposeBrowserContextParams::new(self.id.clone()));
    }
}
