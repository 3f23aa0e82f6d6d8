//! The methods that set something up for the rest of a page's or a context's life: routes, extra
//! headers, init scripts, exposed functions and dialog handlers.
//!
//! The methods do little more than box the test's closures and call `register.rs`, which does the
//! setting up. `task.rs` runs the closures concurrently with the test.

pub(super) mod register;
pub(super) mod returns;
pub(super) mod task;

/// Adds these methods to `Page` or `Context`. The file that uses this macro must import the items
/// that the methods name.
macro_rules! handler_methods {
    ($owner:ty) => {
        /// Routes, headers, scripts and dialogs.
        impl $owner {
            /// Hands each request for `url` to `handler`, which answers it through its [`Route`].
            ///
            /// A page's routes cover its frames, its workers and its popups; a context's cover all
            /// its pages. If several routes match, the one that was added last gets the request
            /// first, and a page's routes come before its context's. [`times`](Step::times) limits
            /// how many requests a route serves. Routing turns off the HTTP cache and bypasses
            /// service workers.
            ///
            /// The handler is cloned for each request, so keep any state that its calls share in an
            /// `Arc`. If the handler fails or panics, so does the test.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.route("**/api/orders", |route| route.fulfill().status(500)).times(1).await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn route<H, F, K>(&self, url: impl Into<UrlPattern>, handler: H) -> Step
            where
                H: FnOnce(Route) -> F + Clone + Send + Sync + 'static,
                F: $crate::HandlerReturn<K>,
            {
                register::add_route(&self.scope, url.into(), register::box_handler(handler))
            }

            /// Hands each later WebSocket for `url` to `handler`, which stands in for its server
            /// through the [`WebSocketRoute`](crate::WebSocketRoute). The pattern may be written
            /// with `ws://` or `http://`, or relative to `base_url`. The sockets of workers and of
            /// a page's popups are not covered.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.route_web_socket("**/chat", |socket| {
            ///     socket.on_message(|socket, message| match message.as_text() {
            ///         Some("ping") => socket.send("pong"),
            ///         _ => socket.close_with(1003, "not understood"),
            ///     });
            ///     socket.send("welcome")
            /// })
            /// .await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn route_web_socket<H, R, K>(&self, url: impl Into<UrlPattern>, handler: H) -> Step
            where
                H: FnOnce($crate::WebSocketRoute) -> R + Clone + Send + Sync + 'static,
                R: $crate::ListenerReturn<K>,
            {
                let handler = register::box_listener(handler);
                $crate::api::network::mocks::socket::add_route(&self.scope, url.into(), handler)
            }

            /// Answers requests from a HAR file, whose path is relative to the package's folder.
            /// A request that the file has no answer for fails the test.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.route_from_har("tests/weather.har").url("**/api/**").ignore_params(["now"]).await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn route_from_har(
                &self,
                path: impl AsRef<std::path::Path>,
            ) -> $crate::RouteFromHar {
                $crate::RouteFromHar::new(&self.scope, path.as_ref())
            }

            /// Records the requests from now on, and writes them to a HAR file when the context is
            /// closed or the test ends. The path is relative to the package's folder.
            #[track_caller]
            pub fn record_har(&self, path: impl AsRef<std::path::Path>) -> $crate::RecordHar {
                $crate::RecordHar::new(&self.scope, path.as_ref())
            }

            /// Returns an HTTP client that shares the context's cookies, and has the extra headers
            /// of this page or context.
            #[cfg(feature = "request")]
            pub fn request(&self) -> $crate::ApiRequestContext {
                $crate::ApiRequestContext { scope: std::sync::Arc::clone(&self.scope) }
            }

            /// Removes the routes that were added with exactly this pattern. With a
            /// [`label`](Step::label), only the routes that have that label are removed. Fails if
            /// there is no such route.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.unroute("**/api/orders").await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn unroute(&self, url: impl Into<UrlPattern>) -> Step {
                register::remove_routes(&self.scope, "unroute", Some(url.into()))
            }

            /// Removes all routes that were added to this page or context itself.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.unroute_all().await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn unroute_all(&self) -> Step {
                register::remove_routes(&self.scope, "unroute_all", None)
            }

            /// Sends these headers with every request, in place of those set before. A page's
            /// headers are added to its context's, and replace any of the same name. A header that
            /// holds a credential, such as `authorization` or any [`Secret`](crate::Secret), goes
            /// only to the app's origins: that of `base_url`, those that the test serves or opens
            /// with `goto`, and those in the `app_origins` setting.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.set_extra_http_headers([("x-tenant", "acme")]).await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn set_extra_http_headers(
                &self,
                headers: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Text>)>,
            ) -> Step {
                let headers = headers
                    .into_iter()
                    .map(|(name, value)| (name.as_ref().to_owned(), value.into()));
                register::set_extra_headers(&self.scope, headers.collect())
            }

            /// Runs these statements in every later document, including frames, before the
            /// document's own scripts.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.add_init_script("Math.random = () => 0.5").await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn add_init_script(&self, script: impl AsRef<str>) -> Step {
                register::add_init_script(&self.scope, script.as_ref())
            }

            /// Gives every document a `window[name]` that calls `function` and returns a promise.
            ///
            /// If the page passes one argument, `function` gets it as it is; several arrive as a
            /// tuple. The test's actions and assertions wait for a running call to return. If
            /// `function` fails, the promise is rejected and the test fails.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.expose_function("add", async |(a, b): (i32, i32)| Ok(a + b)).await?;
            /// assert_eq!(page.evaluate::<i32>("add(2, 3)").await?, 5);
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn expose_function<A, R, H, F>(&self, name: impl AsRef<str>, function: H) -> Step
            where
                A: DeserializeOwned,
                R: Serialize,
                H: FnOnce(A) -> F + Clone + Send + Sync + 'static,
                F: IntoFuture<Output = Result<R>, IntoFuture: Send>,
            {
                let function = register::box_exposed_function(|_, arguments| function(arguments));
                register::expose_function(&self.scope, "expose_function", name.as_ref(), function)
            }

            /// Like [`expose_function`](Self::expose_function), but `function` is first given the
            /// page and the frame that have called it.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.expose_binding("whereAmI", async |source, ()| Ok(source.frame_url().to_owned())).await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn expose_binding<A, R, H, F>(&self, name: impl AsRef<str>, function: H) -> Step
            where
                A: DeserializeOwned,
                R: Serialize,
                H: FnOnce($crate::BindingSource, A) -> F + Clone + Send + Sync + 'static,
                F: IntoFuture<Output = Result<R>, IntoFuture: Send>,
            {
                let function = register::box_exposed_function(function);
                register::expose_function(&self.scope, "expose_binding", name.as_ref(), function)
            }

            /// Lets `handler` answer every [`Dialog`] from now on, in place of any earlier handler.
            /// A page's handler takes precedence over its context's. If the handler fails or
            /// panics, so does the test.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.on_dialog(|dialog| dialog.accept());
            /// page.get_by_role(Role::Button).name("Delete").click().await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn on_dialog<H, F, K>(&self, handler: H)
            where
                H: FnOnce(Dialog) -> F + Clone + Send + Sync + 'static,
                F: $crate::HandlerReturn<K>,
            {
                register::set_dialog_handler(&self.scope, register::box_handler(handler));
            }
        }
    };
}
pub(crate) use handler_methods;
