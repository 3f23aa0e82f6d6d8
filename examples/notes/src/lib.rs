//! A small axum app in which signed-in users keep notes on shared boards. It exists to be tested by
//! the example suite in `tests/e2e`.

mod store;

use std::convert::Infallible;

use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{FromRequestParts, Multipart, Path, State};
use axum::http::{StatusCode, header, request::Parts};
use axum::response::sse::{Event, Sse};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{delete, get, post};
use axum::{Form, Json, Router};
use futures_util::stream;
use serde::Deserialize;

pub use store::{Note, Store};

const SIGN_IN_PAGE: &str = include_str!("../pages/sign-in.html");

/// Returns the router with all of the app's pages and API routes.
pub fn app(store: Store) -> Router {
    Router::new()
        .route("/", get(Redirect::to("/boards/home")))
        .route("/sign-in", get(Html(SIGN_IN_PAGE)).post(sign_in))
        .route("/boards/{board}", get(async |_: User| Html(include_str!("../pages/board.html"))))
        .route(
            "/board.js",
            get(([(header::CONTENT_TYPE, "text/javascript")], include_str!("../pages/board.js"))),
        )
        .route("/api/boards/{board}/notes", get(list).post(add))
        .route("/api/boards/{board}/notes/{id}", delete(remove))
        .route("/api/boards/{board}/import", post(import))
        .route("/api/changes", get(changes))
        .route("/api/announcement", get(follow_announcement).put(announce))
        .with_state(store)
}

/// The status and the message with which a handler fails.
struct ErrorResponse(StatusCode, String);

impl From<rusqlite::Error> for ErrorResponse {
    fn from(error: rusqlite::Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl From<axum::extract::multipart::MultipartError> for ErrorResponse {
    fn from(error: axum::extract::multipart::MultipartError) -> Self {
        Self(error.status(), error.body_text())
    }
}

impl IntoResponse for ErrorResponse {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}

/// The name of the signed-in user, extracted from the session cookie. Without a valid session, a
/// page request is redirected to the sign-in page, and an API request gets a 401.
struct User(String);

impl FromRequestParts<Store> for User {
    type Rejection = Response;

    async fn from_request_parts(request: &mut Parts, store: &Store) -> Result<Self, Response> {
        let cookies = request.headers.get(header::COOKIE).and_then(|cookies| cookies.to_str().ok());
        let token =
            cookies.and_then(|all| all.split("; ").find_map(|it| it.strip_prefix("session=")));
        match store.user_of(token.unwrap_or_default()) {
            Ok(Some(name)) => Ok(Self(name)),
            Ok(None) if request.uri.path().starts_with("/api/") => {
                Err(StatusCode::UNAUTHORIZED.into_response())
            }
            Ok(None) => Err(Redirect::to("/sign-in").into_response()),
            Err(error) => Err(ErrorResponse::from(error).into_response()),
        }
    }
}

#[derive(Deserialize)]
struct Credentials {
    name: String,
    password: String,
}

async fn sign_in(
    State(store): State<Store>,
    Form(given): Form<Credentials>,
) -> Result<Response, ErrorResponse> {
    Ok(match store.sign_in(&given.name, &given.password)? {
        Some(token) => {
            let cookie = format!("session={token}; Path=/; HttpOnly; SameSite=Lax");
            ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
        }
        None => Html(SIGN_IN_PAGE.replace(" hidden>", ">")).into_response(),
    })
}

async fn list(
    _: User,
    State(store): State<Store>,
    Path(board): Path<String>,
) -> Result<Json<Vec<Note>>, ErrorResponse> {
    Ok(Json(store.notes(&board)?))
}

async fn add(
    User(name): User,
    State(store): State<Store>,
    Path(board): Path<String>,
    text: String,
) -> Result<StatusCode, ErrorResponse> {
    store.add(&board, &name, &text)?;
    Ok(StatusCode::CREATED)
}

async fn remove(
    _: User,
    State(store): State<Store>,
    Path((board, id)): Path<(String, i64)>,
) -> Result<(), ErrorResponse> {
    Ok(store.delete(&board, id)?)
}

/// Adds a note for each line of each uploaded file.
async fn import(
    User(name): User,
    State(store): State<Store>,
    Path(board): Path<String>,
    mut files: Multipart,
) -> Result<(), ErrorResponse> {
    while let Some(file) = files.next_field().await? {
        file.text().await?.lines().try_for_each(|line| store.add(&board, &name, line))?;
    }
    Ok(())
}

/// Streams server-sent events: one at once, and another whenever a note is added or deleted.
async fn changes(_: User, State(store): State<Store>) -> impl IntoResponse {
    let mut changes = store.changes();
    changes.mark_changed();
    Sse::new(stream::unfold(changes, async |mut changes| {
        changes.changed().await.ok()?;
        Some((Ok::<_, Infallible>(Event::default().data("changed")), changes))
    }))
}

/// Sets the text that every open board shows, such as a warning of maintenance.
async fn announce(_: User, State(store): State<Store>, text: String) {
    store.announce(text);
}

/// Opens a WebSocket that gets the announcement at once, and again whenever it changes.
async fn follow_announcement(
    _: User,
    State(store): State<Store>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let mut announcement = store.announcement();
    upgrade.on_upgrade(async move |mut socket| {
        loop {
            let text = announcement.borrow_and_update().clone();
            if socket.send(text.into()).await.is_err() || announcement.changed().await.is_err() {
                return;
            }
        }
    })
}
