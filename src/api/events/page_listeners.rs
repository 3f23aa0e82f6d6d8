//! The listeners that only a `Page` or only a `Context` has. Those that both have are in
//! `methods.rs`.

use super::listening::on_close_method;
use super::methods::listener_methods;
use crate::api::{Context, Page};

/// Listening to the events of one page. These listeners work like [`on_request`](Self::on_request).
impl Page {
    listener_methods! {
        /// Calls `listener` for each tab or window that this page opens.
        on_popup(Page) = opened_page;
        /// Calls `listener` for each download that begins.
        on_download(Download) = download;
        /// Calls `listener` whenever the page asks for files.
        on_file_chooser(FileChooser) = file_chooser;
        /// Calls `listener` whenever a document of the main frame has loaded.
        on_load(Page) = loaded_page;
    }

    on_close_method! {
        /// Calls `listener` when the page has closed, or at once if it is closed already.
    }
}

impl Context {
    listener_methods! {
        /// Calls `listener` for each page that opens in this context, including popups.
        on_page(Page) = opened_page;
    }
}
