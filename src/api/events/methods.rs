//! The methods for events that `Page` and `Context` share. A page's events include those of its
//! frames and dedicated workers. A context's are those of all its pages and workers.

/// Defines a method that adds a listener, for each `name(Event) = function in convert.rs`.
macro_rules! listener_methods {
    ($(
        $(#[$doc:meta])*
        $name:ident($event:ident) = $convert:ident $(needing $reported:ident)?;
    )*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name<H, R, K>(&self, listener: H) -> $crate::Listener
        where
            H: FnOnce($crate::$event) -> R + Clone + Send + Sync + 'static,
            R: $crate::ListenerReturn<K>,
        {
            use $crate::api::events::{convert, listening};
            $(listening::require_reports(&self.scope, $crate::driver::Reported::$reported);)?
            let listener = $crate::api::handlers::register::box_listener(listener);
            listening::listen(&self.scope, convert::$convert, listener)
        }
    )*};
}

/// Defines a method for each function of the same name in `lists.rs`.
macro_rules! list_methods {
    ($($(#[$doc:meta])* $name:ident -> $output:ty;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&self) -> $crate::Step<$output> {
            $crate::api::events::lists::$name(&self.scope)
        }
    )*};
}

/// Adds the methods to `Page` or `Context`.
macro_rules! event_methods {
    ($owner:ty) => {
        /// Waiting for one event.
        impl $owner {
            /// Waits for a request, from any frame. [`Request`](crate::Request) has an example.
            #[track_caller]
            pub fn wait_for_request(&self, url: impl Into<UrlPattern>) -> Wait<$crate::Request> {
                let convert = $crate::api::events::convert::request;
                Wait::new(&self.scope, "request", Some(url.into()), convert)
            }

            /// Waits for the start of a response, to any frame. [`Response`](crate::Response) has
            /// an example.
            #[track_caller]
            pub fn wait_for_response(&self, url: impl Into<UrlPattern>) -> Wait<$crate::Response> {
                let convert = $crate::api::events::convert::response;
                Wait::new(&self.scope, "response", Some(url.into()), convert)
            }

            /// Waits for a request whose whole response has come.
            #[track_caller]
            pub fn wait_for_request_finished(
                &self,
                url: impl Into<UrlPattern>,
            ) -> Wait<$crate::Request> {
                let convert = $crate::api::events::convert::finished_request;
                Wait::new(&self.scope, "request_finished", Some(url.into()), convert)
            }

            /// Waits for a request to fail. A status such as 404 is no failure.
            #[track_caller]
            pub fn wait_for_request_failed(
                &self,
                url: impl Into<UrlPattern>,
            ) -> Wait<$crate::Request> {
                let convert = $crate::api::events::convert::failed_request;
                Wait::new(&self.scope, "request_failed", Some(url.into()), convert)
            }

            /// Waits for a message in the console.
            #[track_caller]
            pub fn wait_for_console_message(&self) -> Wait<$crate::ConsoleMessage> {
                let convert = $crate::api::events::convert::console_message;
                Wait::new(&self.scope, "console_message", None, convert)
            }

            /// Waits for an uncaught error. The error that this gives no longer fails the test.
            #[track_caller]
            pub fn wait_for_page_error(&self) -> Wait<$crate::PageError> {
                let convert = $crate::api::events::convert::page_error;
                Wait::new(&self.scope, "page_error", None, convert)
                    .on_found($crate::PageError::allow)
            }

            /// Waits for a WebSocket to be opened.
            #[track_caller]
            pub fn wait_for_web_socket(&self) -> Wait<$crate::WebSocket> {
                let convert = $crate::api::events::convert::web_socket;
                Wait::new(&self.scope, "web_socket", None, convert)
                    .needing($crate::driver::Reported::Sockets)
            }

            /// Waits for a worker to start. Only a context sees shared workers and service workers.
            #[track_caller]
            pub fn wait_for_worker(&self) -> Wait<$crate::Worker> {
                Wait::new(&self.scope, "worker", None, $crate::api::events::convert::worker)
            }
        }

        /// Listening to events.
        ///
        /// A listener is a plain closure or an async one. It is cloned for each event, so keep what
        /// its calls share in an `Arc`. When a step ends, the listeners have been called for all
        /// events so far, though an async one may not have finished. If a listener fails or panics,
        /// so does the test.
        ///
        /// ```no_run
        /// # use mendwright::prelude::*;
        /// # async fn example(page: Page) -> Result {
        /// # use std::sync::{Arc, Mutex};
        /// let urls = Arc::new(Mutex::new(Vec::new()));
        /// let seen = Arc::clone(&urls);
        /// page.on_request(move |request| seen.lock().unwrap().push(request.url().to_owned()));
        /// page.on_response(|response| assert!(response.status() < 500, "{response:?}"));
        /// # Ok(()) }
        /// ```
        impl $owner {
            $crate::api::events::methods::listener_methods! {
                /// Calls `listener` for each request. Each hop of a redirect is a request.
                on_request(Request) = request;
                /// Calls `listener` at the start of each response.
                on_response(Response) = response;
                /// Calls `listener` for each request whose whole response has come.
                on_request_finished(Request) = finished_request;
                /// Calls `listener` for each request that fails. A status such as 404 is no
                /// failure.
                on_request_failed(Request) = failed_request;
                /// Calls `listener` for each message in the console, other than an uncaught error.
                on_console(ConsoleMessage) = console_message;
                /// Calls `listener` for each uncaught error. An error of the app still fails the
                /// test, unless the listener calls its [`allow`](crate::PageError::allow).
                on_page_error(PageError) = page_error;
                /// Calls `listener` for each WebSocket that connects to a server.
                on_web_socket(WebSocket) = web_socket needing Sockets;
                /// Calls `listener` for each worker that starts. Only a context sees shared workers
                /// and service workers.
                on_worker(Worker) = worker;
            }
        }

        /// Listing past events, oldest first.
        ///
        /// A list covers all documents since the page or the context was opened, and is read once
        /// the pages have settled. A context keeps 10,000 entries of each kind. After that, reading
        /// the list fails until it is cleared.
        impl $owner {
            $crate::api::events::methods::list_methods! {
                /// Gives the requests.
                requests -> Vec<$crate::Request>;
                /// Gives the responses, in the order of their requests.
                responses -> Vec<$crate::Response>;
                /// Gives the requests that have failed. A status such as 404 is no failure.
                failed_requests -> Vec<$crate::Request>;
                /// Gives the messages in the console, other than uncaught errors.
                console_messages -> Vec<$crate::ConsoleMessage>;
                /// Gives the uncaught errors. They then no longer fail the test, unless a later
                /// action causes one again, so assert what the list holds.
                page_errors -> Vec<$crate::PageError>;
                /// Gives the WebSockets that have connected to a server, open or closed.
                web_sockets -> Vec<$crate::WebSocket>;
                /// Gives the workers that are running. Only a context lists shared workers and
                /// service workers.
                workers -> Vec<$crate::Worker>;
                /// Empties the lists of requests and responses, at which `to_have_requested` looks
                /// too.
                clear_requests -> ();
                /// Empties the list of console messages.
                clear_console_messages -> ();
                /// Empties the list of uncaught errors. An error that the test has not read still
                /// fails the test.
                clear_page_errors -> ();
            }
        }
    };
}

pub(crate) use {event_methods, list_methods, listener_methods};
