//! The window that holds the inspector's controls. The inspector lets a person record a test or
//! pick a locator.
//!
//! The window is in a browser context of its own. So the app's pages cannot reach it, and nothing
//! of it is in their locators, their outlines or the test's record.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::context_state::{ContextState, within_open_timeout};
use super::servers::TestServers;
use crate::config::Settings;
use crate::driver::{
    self, Attempt, BrowserPage, ExposedCall, InputSentMarker, Scope, Script, ScriptPlace,
    ScriptResult,
};
use crate::error::Result;
use crate::protocol::Browser;
use crate::record::Record;

/// Opens a window without tabs or toolbars, to the right of an app's window of this width.
const OPEN_WINDOW: &str = "appWidth => {
    const [width, height] = [480, Math.min(860, screen.availHeight - 80)];
    const left = screen.availLeft + Math.min(appWidth + 40, screen.availWidth - width);
    open('', '', `popup,width=${width},height=${height},left=${left},top=${screen.availTop}`);
}";

pub(crate) struct PanelWindow {
    /// Dropping the context closes the window.
    _context: ContextState,
    page: BrowserPage,
    commands: UnboundedReceiver<Value>,
}

async fn call(page: &BrowserPage, function: &str, argument: Value) -> Attempt<()> {
    let (source, arguments) = (function.to_owned(), vec![argument]);
    let script = Script { source, arguments, result: ScriptResult::Nothing };
    driver::page::evaluate(page, ScriptPlace::MainFrame, &script, &InputSentMarker::default())
        .await?;
    Ok(())
}

impl PanelWindow {
    /// Opens the window with the page `html`. That page can call `sendCommand(command)`, and must
    /// define `showState(state)`. `settings` and `record` are the test's.
    pub async fn open(
        browser: Arc<dyn Browser>,
        settings: &Settings,
        record: &Record,
        html: &str,
    ) -> Result<Self> {
        let mut own = Settings { headful: true, engine: settings.engine, ..Settings::default() };
        own.profile.is_for_person = true;
        // Firefox has one colour scheme and one setting for motion for all its contexts.
        own.profile.color_scheme = settings.profile.color_scheme;
        own.profile.reduced_motion = settings.profile.reduced_motion;
        let (record, servers) =
            (Arc::new(record.for_separate_steps()), TestServers::new(Vec::new()));
        let context = ContextState::open(browser, Arc::new(own), &record, &servers).await?;
        context.apply_initial_rules().await?;
        let (sender, commands) = unbounded_channel();
        let on_command = move |call: ExposedCall| {
            let _ = sender.send(call.arguments().first().cloned().unwrap_or_default());
        };
        let page = within_open_timeout(async {
            let scope = Scope::Context(Arc::clone(&context.driver));
            scope.expose_function("sendCommand", Arc::new(on_command)).await?;
            let opener = driver::context::open_page(&context.driver).await?;
            driver::page::install_missing_scripts(&scope).await;
            let mut changes = scope.changes();
            call(&opener, OPEN_WINDOW, json!(settings.viewport.width)).await?;
            loop {
                // The new page cannot be written until the browser has reported its document.
                if let Some(page) =
                    context.driver.pages().into_iter().find(|it| it.id() != opener.id())
                    && driver::page::write_document(&page, html).await.is_ok()
                {
                    opener.close().await;
                    return Ok(page);
                }
                scope.check_alive()?;
                let _ = changes.changed().await;
            }
        });
        Ok(Self { page: page.await?, _context: context, commands })
    }

    /// Whether the person has closed the window.
    pub fn is_closed(&self) -> bool {
        self.page.check_alive().is_err()
    }

    pub fn next_command(&mut self) -> Option<Value> {
        self.commands.try_recv().ok()
    }

    pub async fn show(&self, state: Value) -> Attempt<()> {
        call(&self.page, "state => showState(state)", state).await
    }
}
