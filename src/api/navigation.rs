//! Putting a document in the page.

use url::Url;

use super::{Page, Step, UrlPattern};
use crate::driver::{self, Attempt, Obstacle, PendingLoad};
use crate::operation::{AttemptContext, Operation, StepKind};
use futures_util::future::BoxFuture;

impl Page {
    /// Opens `url`, relative to the `base_url` setting, and waits for its `load` event.
    ///
    /// It first lets the current page settle, so that a save in flight is not cut off. A status
    /// such as 404 is no failure; a server that cannot be reached is.
    #[track_caller]
    pub fn goto(&self, url: impl AsRef<str>) -> Step {
        let draft = self.draft("goto", StepKind::Navigate).taking(&["referer"]);
        self.scope.record().reject_formatted_secret(&url.as_ref());
        match resolve(url.as_ref(), self.scope.base_url().as_ref()) {
            Ok(url) => draft.step(Navigation { source: Source::Url(url), load: None }),
            Err(mistake) => draft.refuse(mistake),
        }
    }

    /// Replaces the document with `html`, and waits for it to load. The URL stays as it is.
    #[track_caller]
    pub fn set_content(&self, html: impl AsRef<str>) -> Step {
        self.scope.record().reject_formatted_secret(&html.as_ref());
        let source = Source::Html(html.as_ref().to_owned());
        self.draft("set_content", StepKind::Navigate).step(Navigation { source, load: None })
    }

    /// Loads the page again, and waits for its `load` event.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.reload().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn reload(&self) -> Step {
        self.draft("reload", StepKind::Navigate)
            .step(Navigation { source: Source::Same, load: None })
    }

    /// Goes back in the history, within the document or to another. It fails if there is nowhere to go.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.go_back().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn go_back(&self) -> Step {
        self.draft("go_back", StepKind::Navigate)
            .step(Navigation { source: Source::Earlier, load: None })
    }

    /// Goes forward in the history. It fails if there is nowhere to go.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.go_forward().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn go_forward(&self) -> Step {
        self.draft("go_forward", StepKind::Navigate)
            .step(Navigation { source: Source::Later, load: None })
    }

    /// Waits, for as long as `navigation_timeout` says, until the page has loaded at a URL that matches.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.wait_for_url("**/orders/*").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_url(&self, url: impl Into<UrlPattern>) -> Step {
        let (url, mut draft) =
            (url.into(), self.draft("wait_for_url", StepKind::Wait).waiting_for_outcome());
        draft.plan.options.timeout = Some(self.scope.settings().navigation_timeout);
        match url.compile(&self.scope) {
            Ok(matcher) => draft.step_with((matcher, url), |turn, (matcher, url)| {
                let actual = turn.scope.last_url();
                Box::pin(std::future::ready(match matcher.is_match(&actual) {
                    true => turn.scope.page().and_then(driver::page::check_current_document_loaded),
                    false => {
                        Err(Obstacle::Pending(format!("the page is at {actual}, not at {url:?}")))
                    }
                }))
            }),
            Err(mistake) => draft.refuse(mistake),
        }
    }
}

fn resolve(text: &str, base: Option<&Url>) -> Result<Url, String> {
    match Url::options().base_url(base).parse(text) {
        // `localhost:3000` parses, with `localhost` as its scheme.
        Ok(url)
            if url.cannot_be_a_base() && url.path().starts_with(|c: char| c.is_ascii_digit()) =>
        {
            Err(format!("{text:?} has no scheme; did you mean \"http://{text}\"?"))
        }
        Ok(url) => Ok(url),
        Err(url::ParseError::RelativeUrlWithoutBase) => Err(format!(
            "{text:?} is relative, and no base URL is set; set `base_url` in mendwright.toml, \
             in MENDWRIGHT_BASE_URL or in the test's attribute"
        )),
        Err(error) => Err(format!("{text:?} is not a URL: {error}")),
    }
}

enum Source {
    Url(Url),
    Html(String),
    Same,
    Earlier,
    Later,
}

struct Navigation {
    source: Source,
    load: Option<PendingLoad>,
}

impl Operation for Navigation {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, input_sent, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = scope.page()?;
            let load = match (&self.load, &self.source) {
                (Some(load), _) => load.clone(),
                (None, Source::Url(url)) => {
                    driver::page::navigate(page, url.as_str(), target.options.referer.as_deref())
                        .await?
                }
                (None, Source::Html(html)) => driver::page::write_document(page, html).await?,
                (None, Source::Same) => driver::page::reload(page).await?,
                (None, Source::Earlier) => driver::page::go_back(page).await?,
                (None, Source::Later) => driver::page::go_forward(page).await?,
            };
            input_sent.mark_sent();
            driver::page::check_loaded(page, self.load.insert(load)).await
        })
    }
}
