//! A context whose first page starts ahead of its test, on a core that the test before leaves idle.

use std::sync::Arc;
use std::time::Duration;

use super::Browser;
use crate::protocol::cdp::Answer;
use crate::protocol::cdp::commands::target::{CreateBrowserContextParams, CreateTargetParams};
use crate::sync::lock;

/// The running test's own page needs every core while it starts.
const HEAD_START: Duration = Duration::from_millis(100);

pub(super) struct Spare {
    context: String,
    page: Option<Answer>,
}

impl Spare {
    /// Gives the browser one, unless it has one.
    pub async fn prepare(browser: &Arc<Browser>) {
        if lock(&browser.spare).is_none()
            && let Ok(created) = browser.session().call(CreateBrowserContextParams::default()).await
            && let Some(context) = created["browserContextId"].as_str()
        {
            *lock(&browser.spare) = Some(Self { context: context.to_owned(), page: None });
        }
        let browser = Arc::downgrade(browser);
        tokio::spawn(async move {
            tokio::time::sleep(HEAD_START).await;
            let browser = browser.upgrade()?;
            let mut spare = lock(&browser.spare);
            let spare = spare.as_mut().filter(|spare| spare.page.is_none())?;
            spare.page = Some(browser.session().call(CreateTargetParams {
                browser_context_id: Some(spare.context.clone().into()),
                ..CreateTargetParams::new("about:blank")
            }));
            Some(())
        });
    }

    /// The ids of a context and of its blank page, if one has been started.
    pub async fn take(browser: &Browser) -> Option<(String, Option<String>)> {
        let Self { context, page } = lock(&browser.spare).take_if(|spare| spare.page.is_some())?;
        let page = page?.await.ok().and_then(|it| Some(it["targetId"].as_str()?.to_owned()));
        Some((context, page))
    }
}
