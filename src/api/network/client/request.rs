//! [`ApiRequest`], the step that sends a test's own request.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde::Serialize;
use tokio::task::JoinHandle;
use url::Url;

use super::body::{Body, FormPart};
use crate::api::network::http::ResponseBody;
use crate::api::page::navigation::resolve_url;
use crate::api::step::builder::StepBuilder;
use crate::api::step::options::step_options;
use crate::api::{Files, Response, Text};
use crate::config::check_header;
use crate::driver::http::{self, OwnRequest};
use crate::driver::{Attempt, Headers, NetworkRequest, Obstacle, RequestData};
use crate::error::{ErrorKind, Result};
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::record::Call;
use crate::session::StepScope;

/// How long one attempt waits for the response. The request goes on between attempts.
const ATTEMPT_TIME: Duration = Duration::from_millis(500);

/// A step that sends a request, and gives its [`Response`] once the whole body has come.
///
/// The step first lets the context's pages settle, so that the server has what they were saving. It
/// takes at most `navigation_timeout`, and never sends its request twice.
///
/// A status such as 404 does not fail the step. But it fails the test if the test looks at neither
/// the status nor the body, since data that was never seeded could let a later check pass.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct ApiRequest {
    builder: StepBuilder,
    /// The page or the context whose extra headers the request gets.
    scope: Arc<StepScope>,
    method: String,
    url: Result<Url, String>,
    headers: Headers,
    body: Option<Body>,
    max_redirects: u32,
    fails_on_status: Option<bool>,
}

step_options!(ApiRequest);

impl ApiRequest {
    #[track_caller]
    pub(super) fn new(scope: &Arc<StepScope>, method: &str, url: &str) -> Self {
        scope.record().reject_formatted_secret(&url);
        let path = url.split(['?', '#']).next().unwrap_or_default();
        let name = format!("request.{}({path:?})", method.to_lowercase());
        let name = scope.record().redactor.for_message(&name);
        let mut builder = StepBuilder::new(&scope.context_scope(), &name, StepKind::Wait, None)
            .settling_outside_handlers();
        builder.plan.options.timeout = Some(scope.settings().navigation_timeout);
        builder.plan.options.ai = Some(false);
        Self {
            builder,
            scope: Arc::clone(scope),
            method: method.to_owned(),
            url: resolve_url(url, scope.base_url().as_ref()),
            headers: Vec::new(),
            body: None,
            max_redirects: 20,
            fails_on_status: None,
        }
    }

    /// Sets a header, in place of any earlier value and of the context's.
    pub fn header(mut self, name: impl AsRef<str>, value: impl Into<Text>) -> Self {
        let (name, value) = (name.as_ref().to_lowercase(), self.text(value.into()));
        let checked = check_header(&name, &value);
        self.headers.retain(|(known, _)| *known != name);
        self.headers.push((name, value));
        self.note_mistake(checked)
    }

    /// Sets the `authorization` header to `Bearer` and this token.
    pub fn bearer(self, token: impl Into<Text>) -> Self {
        let value = format!("Bearer {}", self.text(token.into()));
        self.header("authorization", value)
    }

    /// Adds names and values to the URL's query.
    pub fn query(
        mut self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Text>)>,
    ) -> Self {
        let pairs = self.pairs(pairs);
        if let Ok(url) = self.url.as_mut()
            && !pairs.is_empty()
        {
            url.query_pairs_mut().extend_pairs(pairs);
        }
        self
    }

    /// Sends a value as JSON. To send a [`Secret`](crate::Secret), put in its `expose()`.
    pub fn json(self, value: impl Serialize) -> Self {
        match serde_json::to_vec(&value) {
            Ok(json) => self.with_bytes("application/json", json),
            Err(error) => {
                self.note_mistake(Err(format!("the body cannot be sent as JSON: {error}")))
            }
        }
    }

    /// Sends text or bytes as they are. The content type is `application/octet-stream`, unless
    /// [`header`](Self::header) sets another.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        self.with_bytes("application/octet-stream", body.into())
    }

    /// Sends names and values as a form does.
    pub fn form(
        self,
        fields: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Text>)>,
    ) -> Self {
        let fields = self.pairs(fields);
        self.with_body(Body::Form(fields))
    }

    /// Sends names and values as the fields of a multipart form.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let upload = page.request().post("/api/photos").multipart([("album", "Cats")]);
    /// expect(upload.multipart_file("photo", "tests/cat.png").await?).to_be_ok().await?;
    /// # Ok(()) }
    /// ```
    pub fn multipart(
        self,
        fields: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Text>)>,
    ) -> Self {
        let parts = self.pairs(fields).into_iter().map(|(name, text)| (name, FormPart::Text(text)));
        self.with_body(Body::Multipart(parts.collect()))
    }

    /// Adds files to a multipart form, under the field `name`.
    pub fn multipart_file(self, name: impl AsRef<str>, files: impl Into<Files>) -> Self {
        match files.into().resolve(&self.scope.test.info.package_dir) {
            Ok(files) => {
                let part = |file| (name.as_ref().to_owned(), FormPart::File(file));
                self.with_body(Body::Multipart(files.into_iter().map(part).collect()))
            }
            Err(mistake) => self.note_mistake(Err(mistake)),
        }
    }

    /// Sets how many redirects are followed before the step fails. The default is 20. With 0, the
    /// step gives the redirect itself. A redirect to another origin drops the request's own
    /// headers.
    pub fn max_redirects(self, max_redirects: u32) -> Self {
        Self { max_redirects, ..self }
    }

    /// With `true`, a status of 400 or more fails the step. With `false`, such a status is fine
    /// even if the test never looks at the response.
    pub fn fail_on_status_code(self, fails: bool) -> Self {
        Self { fails_on_status: Some(fails), ..self }
    }

    fn text(&self, text: Text) -> String {
        text.into_string(self.scope.record())
    }

    fn pairs(
        &self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Text>)>,
    ) -> Vec<(String, String)> {
        pairs
            .into_iter()
            .map(|(name, value)| (name.as_ref().to_owned(), self.text(value.into())))
            .collect()
    }

    fn with_bytes(self, content_type: &'static str, bytes: Vec<u8>) -> Self {
        self.scope.record().reject_formatted_secret(&String::from_utf8_lossy(&bytes));
        self.with_body(Body::Bytes { content_type, bytes })
    }

    fn with_body(mut self, body: Body) -> Self {
        let Some(earlier) = &mut self.body else { return Self { body: Some(body), ..self } };
        let merged = earlier.merge(body);
        self.note_mistake(merged)
    }

    fn note_mistake(mut self, outcome: Result<(), String>) -> Self {
        self.builder.plan.mistake = self.builder.plan.mistake.take().or(outcome.err());
        self
    }

    /// Takes the request as it is to be sent. The error is a message for the user.
    fn take_request(&mut self) -> Result<OwnRequest, String> {
        let mut url = self.url.clone()?;
        url.set_fragment(None);
        if !matches!(url.scheme(), "http" | "https") {
            return Err("only http and https addresses can be requested".to_owned());
        }
        if ::http::Method::from_bytes(self.method.as_bytes()).is_err() {
            return Err(format!("{:?} is not a method", self.method));
        }
        let mut sent = RequestData {
            method: self.method.clone(),
            url: url.into(),
            headers: std::mem::take(&mut self.headers),
            body: None,
            lacks_body: false,
            resource_type: "fetch".to_owned(),
        };
        if let Some((content_type, bytes)) = self.body.take().map(Body::encode).transpose()? {
            sent.body = Some(bytes.into());
            if sent.header("content-type").is_none() {
                sent.headers.push(("content-type".to_owned(), content_type));
            }
        }
        Ok(OwnRequest {
            sent,
            max_redirects: self.max_redirects,
            allowed_hosts: self.scope.allowed_hosts(),
        })
    }
}

impl IntoFuture for ApiRequest {
    type Output = Result<Response>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<Response>> + Send>>;

    fn into_future(mut self) -> Self::IntoFuture {
        let request = match self.take_request() {
            Ok(request) => request,
            Err(mistake) => return self.builder.invalid_step(mistake).into_future(),
        };
        let operation = SendRequest {
            scope: self.scope,
            call: self.builder.plan.call.clone(),
            fails_on_status: self.fails_on_status,
            unsent: Some(request),
            sending: None,
        };
        self.builder.run_for_output(Box::new(operation))
    }
}

type SendOutcome = Attempt<(Arc<NetworkRequest>, Vec<u8>)>;

/// Starts the request in the first attempt. Later attempts only wait for its response.
struct SendRequest {
    scope: Arc<StepScope>,
    call: Call,
    fails_on_status: Option<bool>,
    unsent: Option<OwnRequest>,
    sending: Option<JoinHandle<SendOutcome>>,
}

impl SendRequest {
    async fn send_or_wait(&mut self) -> Attempt<Response> {
        if let Some(request) = self.unsent.take() {
            self.sending = Some(tokio::spawn(http::send(self.scope.driver.clone(), request)));
        }
        let sending =
            self.sending.as_mut().expect("the request has just been started, if not before");
        let ended = tokio::time::timeout(ATTEMPT_TIME, sending).await;
        let ended =
            ended.map_err(|_| Obstacle::Pending("the whole response has not come".to_owned()))?;
        let ended = ended.map_err(|error| Obstacle::Fatal(ErrorKind::Other, error.to_string()))?;
        // The request is never sent twice, so no obstacle may lead to another attempt.
        let (request, body) = ended.map_err(|obstacle| match obstacle {
            Obstacle::Fatal(..) => obstacle,
            _ => Obstacle::Fatal(ErrorKind::Browser, "the context has gone".to_owned()),
        })?;
        let response =
            Response::reported(&self.scope, &request).expect("the request has its response");
        self.judge_status(Response { body: ResponseBody::Fetched(body.into()), ..response })
    }

    fn judge_status(&self, response: Response) -> Attempt<Response> {
        let answer = format!("the server answered {}", response.summary());
        match self.fails_on_status {
            _ if response.received.status < 400 => Ok(response),
            Some(false) => Ok(response),
            Some(true) => Err(Obstacle::Fatal(ErrorKind::Assertion, answer)),
            None => {
                let was_read = self.scope.record().faults.watch_error_response(format!(
                    "{answer}, and the test never looked at that response\n  at           {}\n  \
                     help         if any status will do, add .fail_on_status_code(false)",
                    self.call.site
                ));
                Ok(Response { was_read, ..response })
            }
        }
    }
}

impl Operation for SendRequest {
    type Output = Response;

    fn attempt<'a>(&'a mut self, attempt: AttemptContext<'a>) -> BoxFuture<'a, Attempt<Response>> {
        if self.unsent.is_some() {
            attempt.input_sent.mark_sent();
        }
        Box::pin(self.send_or_wait())
    }
}

impl Drop for SendRequest {
    fn drop(&mut self) {
        if let Some(sending) = &self.sending {
            sending.abort();
        }
    }
}
