//! What Mendwright needs from a browser: the traits [`Browser`], [`Context`], [`Page`] and
//! [`Realm`], and the one type of [`Event`] that comes back.
//!
//! Every back end keeps these promises:
//!
//! - A method sends its command when it is called, and not when its [`Reply`] is awaited. So a
//!   command can be sent from `Drop`, and several can be sent before any is awaited. A method that
//!   needs several commands in turn says so, and goes on only while its reply is awaited.
//! - A context's [`Listener`] has been given an event before any later reply can be seen.
//! - A context is set up by declaring [`Rule`]s. The back end applies them to every page, frame and
//!   worker, including those that open later.
//! - What an engine cannot do fails with [`ProtocolError::Unsupported`].

mod browser;
mod context;
mod error;
mod event;
mod input;
pub(super) mod json;
mod network;
mod page;
mod realm;
mod request_body;
mod rules;
pub(super) mod serialized;

pub(crate) use browser::{Browser, BrowserInfo, ContextSetup, MOCK_SERVER_HOST, OwnScripts};
pub(crate) use context::{Context, ContextFacts, CookieData, OriginScript, Reported};
pub(crate) use error::{LARGEST_MESSAGE, ProtocolError, Reply, ready};
pub(crate) use event::{
    ConsoleEvent, ConsoleSource, Dialog, DownloadEvent, Event, FrameEvent, Listener, RealmKind,
    StackFrame,
};
pub use input::MouseButton;
pub(crate) use input::{DeviceState, InputAction, InputEvent, KeyEvent, ViewportPoint, modifiers};
pub use network::{AbortReason, WebSocketMessage};
pub(crate) use network::{
    BodyStore, Headers, NetworkError, NetworkErrorKind, PasswordRequest, Paused, PausedEvent,
    REQUEST_BODY_BYTES_REPORTED, RESPONSE_BODY_BYTES_KEPT, RequestChange, RequestData,
    RequestFailure, RequestStart, ResponseHead, SocketChange,
};
pub(crate) use page::{NavigationStart, Page, PdfLayout, ScreenshotClip};
pub(crate) use realm::{
    EXPOSED_BINDING, ISOLATED_WORLD_NAME, MARK_ELEMENT, NodeReference, ObjectId, REMOVE_MARK,
    Realm, Returned, SIGNAL_BINDING, call_with_argument, function_source,
};
pub(crate) use request_body::RequestBody;
pub use rules::NetworkThrottle;
pub(crate) use rules::{DeclaredRules, InterceptionRule, MediaRule, NetworkConditions, Rule};
