//! [`RecordHar`], the step that starts to record requests for a HAR file.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use crate::api::UrlPattern;
use crate::api::step::builder::StepBuilder;
use crate::api::step::options::step_options;
use crate::driver::{ContextEvent, NetworkRequest, RequestData, UrlMatcher};
use crate::error::{Error, ErrorKind, Result};
use crate::har::{self, HarEntry, HarRequest, HarResponse};
use crate::record::{replace_file, write_private};
use crate::session::{StepScope, evidence};
use crate::sync::{join_all, lock};

/// How long the browser may take to hand over one body.
const BODY_TIME: Duration = Duration::from_secs(10);

/// The step that [`record_har`](crate::Page::record_har) makes.
///
/// The file holds no cookie and no header with a credential. The test's secrets, the tokens that
/// its pages have sent, and fields with names such as `password` or `access_token` are masked in
/// it.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct RecordHar {
    builder: StepBuilder,
    options: RecordingOptions,
}

step_options!(RecordHar);

#[derive(Clone)]
pub(super) struct RecordingOptions {
    pub path: PathBuf,
    pub url: UrlPattern,
    pub includes_credentials: bool,
    /// Whether a test that has failed leaves the file as it is.
    pub needs_pass: bool,
}

impl RecordingOptions {
    pub fn new(scope: &StepScope, path: &Path) -> Self {
        let path = scope.test.info.package_dir.join(path);
        Self { path, url: "**".into(), includes_credentials: false, needs_pass: false }
    }
}

impl RecordHar {
    #[track_caller]
    pub(crate) fn new(scope: &Arc<StepScope>, path: &Path) -> Self {
        Self {
            builder: StepBuilder::for_setup(scope, "record_har"),
            options: RecordingOptions::new(scope, path),
        }
    }

    /// Records only the requests for these URLs.
    pub fn url(mut self, url: impl Into<UrlPattern>) -> Self {
        self.options.url = url.into();
        self
    }

    /// Sets whether the file keeps cookies, credentials and secrets. Only its owner can then read
    /// it.
    pub fn include_credentials(mut self, are_included: bool) -> Self {
        self.options.includes_credentials = are_included;
        self
    }
}

impl IntoFuture for RecordHar {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        start_recording(self.builder, self.options)
    }
}

pub(super) fn start_recording(
    builder: StepBuilder,
    options: RecordingOptions,
) -> Pin<Box<dyn Future<Output = Result> + Send>> {
    let scope = Arc::clone(&builder.scope);
    let matcher = match options.url.compile(&scope) {
        _ if options.path.extension().is_some_and(|it| it == "zip") => {
            Err("a HAR cannot be written as an archive; name a .har file".to_owned())
        }
        compiled => compiled,
    };
    let step = match matcher {
        Ok(matcher) => {
            let recorder =
                Arc::new(HarRecorder { scope, options, matcher, requests: Mutex::default() });
            builder.step_with(recorder, |_, recorder| {
                recorder.listen();
                Box::pin(std::future::ready(Ok(())))
            })
        }
        Err(mistake) => builder.invalid_step(mistake),
    };
    step.into_future()
}

struct HarRecorder {
    scope: Arc<StepScope>,
    options: RecordingOptions,
    matcher: UrlMatcher,
    requests: Mutex<Vec<Arc<RecordedRequest>>>,
}

/// A request with its bodies, which the browser and the context's log would not keep for long.
struct RecordedRequest {
    exchange: Arc<NetworkRequest>,
    sent: Mutex<Arc<RequestData>>,
    response_body: OnceLock<Vec<u8>>,
}

impl HarRecorder {
    fn listen(self: &Arc<Self>) {
        let (driver, recorder) = (&self.scope.driver, Arc::clone(self));
        driver
            .context()
            .listeners()
            .add(driver.page_id(), Arc::new(move |event| recorder.on_event(event)));
        let recorder = Arc::clone(self);
        self.scope.context.add_recording(Box::new(move |has_passed| {
            Box::pin(async move { recorder.write(has_passed).await })
        }));
    }

    fn on_event(&self, event: &ContextEvent) {
        match event {
            ContextEvent::Request(exchange) => {
                let url = &exchange.sent.url;
                if url.starts_with("http") && self.matcher.is_match(url) {
                    let (exchange, sent) = (Arc::clone(exchange), Mutex::new(exchange.request()));
                    let recorded =
                        RecordedRequest { exchange, sent, response_body: OnceLock::new() };
                    lock(&self.requests).push(Arc::new(recorded));
                }
            }
            ContextEvent::RequestEnded(exchange) => {
                let is_it =
                    |recorded: &&Arc<RecordedRequest>| Arc::ptr_eq(&recorded.exchange, exchange);
                if let Some(recorded) = lock(&self.requests).iter().rfind(is_it).cloned() {
                    self.scope.test.runtime.spawn(async move { recorded.load_bodies().await });
                }
            }
            _ => {}
        }
    }

    async fn write(&self, has_passed: bool) -> Result {
        let RecordingOptions { path, includes_credentials, needs_pass, .. } = &self.options;
        if *needs_pass && !has_passed {
            let text =
                format!("{} is left as it is, since the test has not passed", path.display());
            self.scope.test.notice(&text);
            return Ok(());
        }
        let requests = std::mem::take(&mut *lock(&self.requests));
        join_all(requests.iter().map(|request| request.load_bodies())).await;
        let mut entries = Vec::from_iter(requests.iter().map(|request| request.to_entry()));
        let written = if *includes_credentials {
            write_private(path, har::to_json(&entries).as_bytes())
        } else {
            evidence::learn_credentials(&self.scope.test).await;
            let sent_tokens = entries.iter().flat_map(|it| har::tokens_sent_with(&it.request));
            self.scope.record().add_tokens(sent_tokens);
            for entry in &mut entries {
                *entry = har::without_credentials(entry, &self.scope.record().redactor);
            }
            replace_file(path, har::to_json(&entries).as_bytes(), None)
        };
        written.map_err(|error| {
            Error::new(ErrorKind::Other, format!("{} cannot be written: {error}", path.display()))
        })
    }
}

impl RecordedRequest {
    /// Asks the browser for the bodies that are still missing. One that it lacks stays missing.
    async fn load_bodies(&self) {
        let loading = async {
            let lacks_request_body = lock(&self.sent).lacks_body;
            if lacks_request_body && self.exchange.fetch_request_body().await {
                *lock(&self.sent) = self.exchange.request();
            }
            if self.response_body.get().is_none()
                && self.exchange.status().is_some()
                && let Ok(body) = self.exchange.body().await
            {
                let _ = self.response_body.set(body);
            }
        };
        let _ = tokio::time::timeout(BODY_TIME, loading).await;
    }

    fn to_entry(&self) -> HarEntry {
        let exchange = &self.exchange;
        let mut request = to_har_request(&lock(&self.sent));
        request.headers = exchange.all_headers(false).unwrap_or(request.headers);
        let response = match (exchange.received.get(), exchange.failure()) {
            (Some(head), _) => Ok(HarResponse {
                status: head.status,
                status_text: head.status_text.clone(),
                headers: exchange.all_headers(true).unwrap_or_else(|_| head.headers.clone()),
                body: self.response_body.get().cloned(),
            }),
            (None, Some(error)) => Err(error.name.clone()),
            (None, None) => Err("it had not been answered when the recording ended".to_owned()),
        };
        HarEntry {
            started: SystemTime::now() - exchange.began.elapsed(),
            duration: exchange.ended.get().map(|ended| *ended - exchange.began).unwrap_or_default(),
            request,
            response,
        }
    }
}

pub(super) fn to_har_request(sent: &RequestData) -> HarRequest {
    HarRequest {
        method: sent.method.clone(),
        url: sent.url.clone(),
        headers: sent.headers.clone(),
        body: (!sent.lacks_body).then(|| sent.body.as_deref().unwrap_or_default().to_vec()),
    }
}
