//! A page: a tab, a window or a popup.

use serde_json::Value;

use super::error::{ProtocolError, Reply};
use super::input::InputEvent;
use super::network::NetworkError;
use super::rules::Rule;
use crate::config::ViewportSize;

pub(crate) trait Page: Send + Sync {
    /// The page's id, which is also the id of its main frame.
    fn id(&self) -> &str;

    /// Applies `rule` to this page, with its frames and its dedicated workers. A script is added to
    /// the context's scripts. Any other rule replaces the context's rule of the same kind. Resizing
    /// a headful window needs several commands in turn.
    fn declare(&self, rule: Rule) -> Reply<()>;

    /// Returns an error if the page does not follow all of its rules, because the browser has
    /// refused one or cannot apply it to this page. Does not wait for the browser.
    fn setup_error(&self) -> Option<ProtocolError>;

    /// Replies once the listener has been told of every request that the page had begun when it
    /// last answered a call.
    fn flush_request_events(&self) -> Reply<()>;

    /// Runs Mendwright's own scripts in the blank first document of a page that was reported with
    /// `lacks_scripts`. Needs several commands in turn.
    fn install_own_scripts(&self) -> Reply<()>;

    /// Starts to load `url`, and replies once the server has answered or the load has failed.
    fn navigate(&self, url: &str, referer: Option<&str>) -> Reply<NavigationStart>;

    fn stop_loading(&self);

    /// Starts to load the present document again.
    fn reload(&self) -> Reply<()>;

    /// Gives the number by which `go_to_history_entry` finds the entry that is `offset` entries
    /// from the present one. Gives `None` if the engine can tell already that there is no such
    /// entry.
    fn history_entry(&self, offset: isize) -> Reply<Option<i64>>;

    /// Starts to move to an entry of the history. Gives false if there is no such entry.
    fn go_to_history_entry(&self, entry: i64) -> Reply<bool>;

    /// Replaces the content of the main frame's document, which keeps its URL and its realms.
    fn set_content(&self, html: &str) -> Reply<()>;

    /// Gives true for a popup that shows a placeholder until the document that it was opened for
    /// comes. The reply may come only after that document has.
    fn shows_placeholder(&self) -> Reply<bool>;

    fn bring_to_front(&self) -> Reply<()>;

    /// Makes sure that the page behaves as the focused window does, so that it gets `focus` and
    /// `blur` events. Await this before each input.
    fn take_focus(&self) -> Reply<()>;

    /// Sends the events of one gesture, such as a click or a key press, in order and with no pause
    /// in between. Replies once the page has handled them. During a drag, this may need several
    /// commands in turn.
    fn perform(&self, events: Vec<InputEvent>) -> Reply<()>;

    /// Inserts text at the caret with no key events, as a paste or an input method does. The focus
    /// must be in the frame with the id `frame`, or in a frame within it.
    fn insert_text(&self, frame: &str, text: &str) -> Reply<()>;

    /// Call this once the page has begun an HTML drag. From then on, the events of `perform` move,
    /// drop or cancel that drag. `at` is the move that began it. Needs several commands in turn.
    fn take_over_drag(&self, at: InputEvent) -> Reply<()>;

    /// Takes a PNG screenshot of `clip`, or with `None` of the viewport in device pixels.
    fn screenshot(&self, clip: Option<ScreenshotClip>) -> Reply<Vec<u8>>;

    /// Starts to record a video of the page that is at most this large.
    fn start_video(&self, size: ViewportSize) -> Reply<()>;

    /// Ends the video, and gives it as an MP4 file. Needs several commands in turn.
    fn finish_video(&self) -> Reply<Vec<u8>>;

    /// Prints the page to a PDF.
    fn pdf(&self, layout: &PdfLayout) -> Reply<Vec<u8>>;

    /// Runs the statements in `source` in each later document of the main frame, before the page's
    /// own scripts, until `remove_script` is called with the id that this gives. An engine may run
    /// them in other frames too.
    fn add_removable_script(&self, source: &str) -> Reply<String>;

    fn remove_script(&self, id: &str);

    /// Closes the page without asking it. `Event::PageEnded` follows.
    fn close(&self) -> Reply<()>;

    /// Sends a command of the Chrome DevTools Protocol that a test has written itself.
    fn send_cdp_command(&self, method: &str, params: Value) -> Reply<Value>;
}

/// How a navigation has begun.
pub(crate) enum NavigationStart {
    /// A new document is on its way. Holds the document's id.
    Document(String),
    /// Only the URL's fragment has changed.
    SameDocument,
    /// The URL has led to a download, and the page stays as it is.
    Download,
    Failed(NetworkError),
}

/// A part of the main document, in CSS pixels from the document's corner.
#[derive(Clone, Copy)]
pub(crate) struct ScreenshotClip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    /// The image's size divided by the clip's size in device pixels.
    pub scale: f64,
    pub fits_viewport: bool,
}

/// How a page is printed. Lengths are in millimetres.
#[derive(Clone)]
pub(crate) struct PdfLayout {
    /// The paper's width and height when it stands upright.
    pub paper: [f64; 2],
    /// The top, right, bottom and left margins.
    pub margins: [f64; 4],
    pub is_landscape: bool,
    pub prints_background: bool,
    pub scale: f64,
    /// The pages to print, such as `1-3` and `7`. An empty list prints all pages.
    pub page_ranges: Vec<String>,
}
