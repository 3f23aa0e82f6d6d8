//! The steps behind `page.goto` and the other methods that put a document in the page, and behind
//! `page.wait_for_url`.
//!
//! A step is a call that runs when the test awaits it. It is attempted repeatedly until it works or
//! time is up. `reject_formatted_secret` fails the test if a URL or HTML was made by formatting a
//! `Secret`, as with `format!`, since the page would get `[secret]` in place of the real value.

use futures_util::future::BoxFuture;
use url::Url;

use super::stability::{PendingWorkFilter, check_is_idle};
use crate::api::step::options::StepOption;
use crate::api::{Page, Step, UrlPattern};
use crate::driver::{self, Attempt, Obstacle, PendingLoad, WaitUntil};
use crate::operation::{AttemptContext, Operation, StepKind};

#[track_caller]
pub(super) fn goto(page: &Page, url: &str) -> Step {
    let builder = page.step_builder("goto", StepKind::Navigate).accepting(&[
        StepOption::Referer,
        StepOption::Response,
        StepOption::WaitUntil,
    ]);
    page.scope.record().reject_formatted_secret(&url);
    match resolve_url(url, page.scope.base_url().as_ref()) {
        Ok(url) => builder.step(Navigation::of(page, Destination::Url(url))),
        Err(mistake) => builder.invalid_step(mistake),
    }
}

#[track_caller]
pub(super) fn set_content(page: &Page, html: &str) -> Step {
    page.scope.record().reject_formatted_secret(&html);
    navigate(page, "set_content", Destination::Html(html.to_owned()))
}

#[track_caller]
pub(super) fn navigate(page: &Page, name: &str, destination: Destination) -> Step {
    let options: &[_] = match destination {
        Destination::Html(_) => &[StepOption::WaitUntil],
        _ => &[StepOption::Response, StepOption::WaitUntil],
    };
    page.step_builder(name, StepKind::Navigate)
        .accepting(options)
        .step(Navigation::of(page, destination))
}

#[track_caller]
pub(super) fn wait_for_url(page: &Page, url: UrlPattern) -> Step {
    let mut builder = page
        .step_builder("wait_for_url", StepKind::Wait)
        .waiting_for_outcome()
        .accepting(&[StepOption::WaitUntil]);
    builder.plan.options.timeout = Some(page.scope.settings().navigation_timeout);
    match url.compile(&page.scope) {
        Ok(matcher) => {
            builder.step_with((matcher, url, page.clone()), |attempt, (matcher, url, page)| {
                Box::pin(async move {
                    let (actual, until) =
                        (attempt.scope.last_url(), attempt.target.options.wait_until);
                    if !matcher.is_match(&actual) {
                        return Err(Obstacle::Pending(format!(
                            "the page is at {actual}, not at {url:?}"
                        )));
                    }
                    driver::page::check_current_document_loaded(attempt.scope.page()?, until)?;
                    check_network(page, until).await
                })
            })
        }
        Err(mistake) => builder.invalid_step(mistake),
    }
}

/// With `WaitUntil::NetworkIdle`, reports `Pending` while the page has requests to wait for.
async fn check_network(page: &Page, until: WaitUntil) -> Attempt<()> {
    match until {
        WaitUntil::NetworkIdle => check_is_idle(&page.scope, PendingWorkFilter::Network).await,
        _ => Ok(()),
    }
}

/// Parses `text` as a URL that may be relative to `base`. The error is a message for the user.
pub(crate) fn resolve_url(text: &str, base: Option<&Url>) -> Result<Url, String> {
    match Url::options().base_url(base).parse(text) {
        // Reject a host and port without a scheme. `localhost:3000` would otherwise be accepted as
        // a URL whose scheme is `localhost`.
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

pub(super) enum Destination {
    Url(Url),
    Html(String),
    Reload,
    Back,
    Forward,
}

/// Starts a navigation. Once an attempt has succeeded in starting it, later attempts only check
/// whether the new document has loaded.
struct Navigation {
    page: Page,
    destination: Destination,
    /// The navigation, once it has been started.
    load: Option<PendingLoad>,
}

impl Navigation {
    fn of(page: &Page, destination: Destination) -> Box<Self> {
        Box::new(Self { page: page.clone(), destination, load: None })
    }
}

impl Operation for Navigation {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, input_sent, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = scope.page()?;
            let load = match (&self.load, &self.destination) {
                (Some(load), _) => load.clone(),
                (None, Destination::Url(url)) => {
                    driver::page::navigate(page, url.as_str(), target.options.referer.as_deref())
                        .await?
                }
                (None, Destination::Html(html)) => driver::page::write_document(page, html).await?,
                (None, Destination::Reload) => driver::page::reload(page).await?,
                (None, Destination::Back) => driver::page::go_back(page).await?,
                (None, Destination::Forward) => driver::page::go_forward(page).await?,
            };
            input_sent.mark_sent();
            let until = target.options.wait_until;
            driver::page::check_loaded(page, self.load.insert(load), until).await?;
            if target.options.needs_response {
                driver::page::request_of_last_navigation(page)?;
            }
            check_network(&self.page, until).await
        })
    }
}
