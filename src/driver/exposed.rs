//! Functions of the test's that the page may call.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Deserialize;
use serde_json::{Value, json};

use super::tab::Tracker;
use super::world::text_at;
use super::{Attempt, Obstacle, Tab};
use crate::injected::bundle;
use crate::protocol::cdp::Session;
use crate::protocol::cdp::runtime::{
    AddBindingParams, CallArgument, CallFunctionOnParams, ExecutionContextId,
};

pub(super) const BINDING: &str = "__mendwrightCall";

/// Called on the connection's thread, so it must only start the work.
pub(crate) type Exposed = Arc<dyn Fn(PageCall) + Send + Sync>;

/// A call from the page, which waits for its result. The page counts as busy until it is dropped.
pub(crate) struct PageCall {
    pub arguments: Vec<Value>,
    name: String,
    id: u64,
    number: u64,
    tab: Tab,
    session: Session,
    context: i64,
}

#[derive(Deserialize)]
struct Payload {
    name: String,
    id: u64,
    arguments: Vec<Value>,
}

impl PageCall {
    pub async fn answer(self, result: Result<Value, String>) {
        let arguments = [self.name.clone().into(), self.id.into(), json!(result)];
        let arguments =
            arguments.map(|value| CallArgument { value: Some(value), ..Default::default() });
        let deliver = CallFunctionOnParams {
            execution_context_id: Some(ExecutionContextId::new(self.context)),
            arguments: Some(arguments.to_vec()),
            ..CallFunctionOnParams::new(
                "(name, id, result) => globalThis[`__mendwrightAnswer ${name}`](id, result)",
            )
        };
        // The document may have gone in the meantime.
        let _ = self.session.call(deliver).await;
    }
}

impl Drop for PageCall {
    fn drop(&mut self) {
        let mut state = self.tab.state();
        state.calls.remove(&self.number);
        state.needs_frame = true;
        drop(state);
        self.tab.tracker.announce_change();
    }
}

impl Tab {
    pub async fn expose(&self, name: &str, function: Exposed) -> Attempt<()> {
        let has_it =
            |tab: &Self| tab.tracker.ruled(|rules| rules.exposed.get(name).map(drop)).is_some();
        if has_it(self) || self.members().iter().any(has_it) {
            return Err(Obstacle::mistake(format!("a function {name:?} is exposed already")));
        }
        self.rules().exposed.insert(name.to_owned(), function);
        self.tell_documents(|session| session.call(AddBindingParams::new(BINDING))).await?;
        self.add_script(&bundle::applied(bundle::EXPOSE_SCRIPT, &name.into()), true).await
    }
}

impl Tracker {
    pub fn page_called(&self, session: &Session, params: &Value) -> Option<()> {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let Payload { name, id, arguments } =
            serde_json::from_str(&text_at(params, "/payload")).ok()?;
        let function = self.ruled(|rules| rules.exposed.get(&name).cloned())?;
        let (tab, context) = (self.tab()?, params["executionContextId"].as_i64()?);
        let number = CALLS.fetch_add(1, Ordering::Relaxed);
        self.state().calls.insert(number, name.clone());
        function(PageCall { arguments, name, id, number, tab, session: session.clone(), context });
        Some(())
    }
}
