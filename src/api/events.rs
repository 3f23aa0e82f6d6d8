//! Waiting for something to happen, with no race against the action that causes it.

use std::pin::Pin;
use std::sync::Arc;

use super::http::Body;
use super::step::{Draft, step_options};
use super::{Context, Dialog, Download, FileChooser, Page, Request, Response, UrlPattern};
use crate::driver::{Attempt, Exchange, Happening, Mark, Obstacle};
use crate::error::Result;
use crate::ladder::{Intent, Operation, Scene, Turn};

const OTHERS_SHOWN: usize = 4;

type Condition<T> = Box<dyn Fn(&T) -> bool + Send + Sync>;

/// A step that gives the next request, popup, download or the like.
///
/// It listens from the moment that it is built. So build it, act, and then await it:
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// let saved = page.wait_for_response("**/api/notes").matching(|response| response.ok());
/// page.get_by_role(Role::Button).name("Save").click().await?;
/// assert_eq!(saved.await?.status(), 201);
/// # Ok(()) }
/// ```
///
/// One that directly follows an action, and is awaited at once, also sees what that action caused,
/// unless another wait has taken that.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Wait<T> {
    draft: Draft,
    listening: Listening<T>,
}

step_options!(Wait<T>);

struct Listening<T> {
    scene: Arc<Scene>,
    built: Mark,
    looks_back: bool,
    /// Such as `a response from "**/api"`.
    wanted: String,
    read: fn(&Arc<Scene>, &Happening) -> Option<T>,
    conditions: Vec<Condition<T>>,
}

impl<T> Wait<T> {
    #[track_caller]
    fn new(scene: &Arc<Scene>, what: &str, read: fn(&Arc<Scene>, &Happening) -> Option<T>) -> Self {
        let draft = Draft::new(scene, &format!("wait_for_{what}"), Intent::Wait, None).onlooking();
        let listening = Listening {
            scene: Arc::clone(scene),
            built: scene.tab.mark(),
            looks_back: false,
            wanted: what.replace('_', " "),
            read,
            conditions: Vec::new(),
        };
        Self { draft, listening }
    }

    /// Passes over those for which `condition` does not hold.
    pub fn matching(mut self, condition: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        self.listening.conditions.push(Box::new(condition));
        self.listening.wanted.push_str(" that meets the condition");
        self
    }
}

impl<T: 'static> Wait<T> {
    fn at(mut self, pattern: UrlPattern, url_of: fn(&T) -> &str) -> Self {
        self.listening.wanted.push_str(&format!(" for {pattern:?}"));
        match pattern.compile(self.draft.scene.venue.base_url().as_ref()) {
            Ok(regex) => {
                self.listening.conditions.push(Box::new(move |it| regex.is_match(url_of(it))))
            }
            Err(mistake) => self.draft.plan.mistake = Some(mistake),
        }
        self
    }
}

impl<T: Send + 'static> IntoFuture for Wait<T> {
    type Output = Result<T>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let looks_back = self.draft.follows_action();
        Box::pin(self.draft.climb(Listening { looks_back, ..self.listening }))
    }
}

impl<T: Send> Operation for Listening<T> {
    type Output = T;

    async fn attempt(&mut self, Turn { tab, .. }: Turn<'_>) -> Attempt<T> {
        let mut others = Vec::new();
        for entry in tab.happenings(self.built, self.looks_back) {
            if let Happening::Request(exchange) | Happening::Response(exchange) = &entry.happening {
                exchange.complete().await;
            }
            let Some(found) = (self.read)(&self.scene, &entry.happening) else { continue };
            if let Happening::Page(new) = &entry.happening
                && !new.has_first_document().await
            {
                return Err(Obstacle::Pending(
                    "a page has opened, but has no document yet".to_owned(),
                ));
            }
            if self.conditions.iter().all(|holds| holds(&found)) {
                tab.take_happening(entry.at);
                return Ok(found);
            }
            others.extend(summary(&entry.happening));
        }
        let latest = others.split_off(others.len().saturating_sub(OTHERS_SHOWN)).join(", ");
        let others = if latest.is_empty() { latest } else { format!(", only {latest}") };
        Err(Obstacle::Pending(format!("there has been no {}{others}", self.wanted)))
    }
}

fn summary(happening: &Happening) -> Option<String> {
    let (Happening::Request(exchange) | Happening::Response(exchange)) = happening else {
        return None;
    };
    let status = exchange.received.get().map(|received| format!(" ({})", received.status));
    Some(format!("{} {}{}", exchange.sent.method, exchange.sent.url, status.unwrap_or_default()))
}

fn request(scene: &Arc<Scene>, happening: &Happening) -> Option<Request> {
    let Happening::Request(exchange) = happening else { return None };
    Some(request_of(scene, exchange))
}

fn request_of(scene: &Scene, exchange: &Arc<Exchange>) -> Request {
    Request {
        lobby: scene.venue.lobby(),
        sent: exchange.request(),
        exchange: Some(Arc::clone(exchange)),
    }
}

fn response(scene: &Arc<Scene>, happening: &Happening) -> Option<Response> {
    let Happening::Response(exchange) = happening else { return None };
    Some(Response {
        request: request_of(scene, exchange),
        received: exchange.received.get()?.clone(),
        body: Body::InBrowser(Arc::clone(exchange)),
    })
}

fn page(scene: &Arc<Scene>, happening: &Happening) -> Option<Page> {
    let Happening::Page(tab) = happening else { return None };
    Some(Page::new(scene.venue.scene_of(tab)))
}

macro_rules! network_waits {
    ($($owner:ty),*) => {$(
        impl $owner {
            /// Waits for a request, from any frame. [`Request`] has an example.
            #[track_caller]
            pub fn wait_for_request(&self, url: impl Into<UrlPattern>) -> Wait<Request> {
                Wait::new(&self.scene, "request", request).at(url.into(), Request::url)
            }

            /// Waits for the start of a response, to any frame. [`Response`] has an example.
            #[track_caller]
            pub fn wait_for_response(&self, url: impl Into<UrlPattern>) -> Wait<Response> {
                Wait::new(&self.scene, "response", response).at(url.into(), Response::url)
            }
        }
    )*};
}

network_waits!(Page, Context);

impl Page {
    /// Waits for a tab or a window that this page opens.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let popup = page.wait_for_popup();
    /// page.get_by_role(Role::Link).name("Terms").click().await?;
    /// expect(popup.await?).to_have_title("Terms of service").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_popup(&self) -> Wait<Page> {
        Wait::new(&self.scene, "popup", page)
    }

    /// Waits for a download to begin.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let download = page.wait_for_download();
    /// page.get_by_role(Role::Link).name("Export").click().await?;
    /// let download = download.await?;
    /// assert_eq!(download.suggested_filename(), "orders.csv");
    /// assert!(download.bytes().await?.starts_with(b"id,"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_download(&self) -> Wait<Download> {
        Wait::new(&self.scene, "download", |scene, happening| {
            let Happening::Download(transfer) = happening else { return None };
            Some(Download { lobby: scene.venue.lobby(), transfer: Arc::clone(transfer) })
        })
    }

    /// Waits for the page to ask for files. The system's own dialog never opens.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let chooser = page.wait_for_file_chooser();
    /// page.get_by_role(Role::Button).name("Add a photo").click().await?;
    /// chooser.await?.set_files("tests/cat.png").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_file_chooser(&self) -> Wait<FileChooser> {
        Wait::new(&self.scene, "file_chooser", |scene, happening| {
            let Happening::Chooser(chooser) = happening else { return None };
            Some(FileChooser { page: Page::new(Arc::clone(scene)), chooser: chooser.clone() })
        })
    }

    /// Waits for a dialog, to see what it said. To choose its answer, use
    /// [`on_dialog`](Self::on_dialog).
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let dialog = page.wait_for_dialog();
    /// page.get_by_role(Role::Button).name("Delete").click().await?;
    /// assert_eq!(dialog.await?.message(), "Delete this note?");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_dialog(&self) -> Wait<Dialog> {
        Wait::new(&self.scene, "dialog", |_, happening| {
            let Happening::Dialog(prompt) = happening else { return None };
            Some(Dialog { prompt: Arc::clone(prompt), is_in_charge: false })
        })
    }
}

impl Context {
    /// Waits for a new page, whoever opens it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page, context: mendwright::Context) -> Result {
    /// let opened = context.wait_for_page();
    /// page.get_by_role(Role::Link).name("Help").click().modifiers("ControlOrMeta").await?;
    /// expect(opened.await?).to_have_url("/help").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_page(&self) -> Wait<Page> {
        Wait::new(&self.scene, "page", page)
    }
}
