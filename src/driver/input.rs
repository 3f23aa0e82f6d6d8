//! What mouse and keyboard input share: telling the frames that it is coming, and learning whether
//! it arrived where it was aimed.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::{Either, join_all, select};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::world::{World, read_value};
use super::{Attempt, Obstacle, Tab};
use crate::error::ErrorKind;

/// A frame that is not the target may not hold up input for longer.
const BYSTANDER_TIME: Duration = Duration::from_millis(500);

/// Whether a step has done what cannot be undone, shared between its attempt and the ladder.
#[derive(Default)]
pub(crate) struct Progress(Mutex<Option<Instant>>);

impl Progress {
    /// Notes that input, or a script, is going out now.
    pub fn advance(&self) {
        self.set(Some(Instant::now()));
    }

    /// Notes that what went out had no effect.
    pub fn reset(&self) {
        self.set(None);
    }

    pub fn last_advance(&self) -> Option<Instant> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, at: Option<Instant>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = at;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Landed,
    /// The element was replaced between press and release.
    Lost,
    /// The element moved away between press and release.
    Missed,
    /// A guard kept it from the page.
    Blocked,
    Unseen,
}

impl Verdict {
    pub fn into_attempt(self) -> Attempt<()> {
        let kind = ErrorKind::NotActionable;
        let unsure = "it is not sent again, since the page may have acted on it";
        match self {
            Self::Landed => Ok(()),
            Self::Blocked => Err(Obstacle::Transient(
                kind,
                "the input was about to hit another element, and was held back".to_owned(),
            )),
            Self::Lost => Err(Obstacle::Fatal(
                kind,
                format!("the page replaced the element while the button was down; {unsure}"),
            )),
            Self::Missed => Err(Obstacle::Fatal(
                kind,
                "the element moved away while the button was down, so it got no click, and nor \
                 would a person's; a field that loses the focus often shifts the layout so"
                    .to_owned(),
            )),
            Self::Unseen => Err(Obstacle::Fatal(
                kind,
                format!("the input was sent, but was not seen to reach the element; {unsure}"),
            )),
        }
    }
}

/// Input under way. Dropping it lifts the guards, so a step that fails leaves the page usable.
pub(super) struct Input<'a> {
    tab: &'a Tab,
    number: u64,
    target: World,
    guarded: Vec<World>,
}

impl Tab {
    /// From here on, the work that the page starts is put down to this input. With a `device`,
    /// every frame also checks that its first event hits the target.
    pub(super) async fn begin_input(
        &self,
        target: &World,
        device: Option<&str>,
    ) -> Attempt<Input<'_>> {
        let number = {
            let mut state = self.state();
            state.input += 1;
            let number = state.input;
            state.network.input_began(number);
            number
        };
        let mut bystanders = self.answering_worlds();
        bystanders.retain(|world| world.unique_id != target.unique_id);
        let announce = |world: &World, is_target: bool| {
            let options = json!({ "input": number, "device": device, "isTarget": is_target });
            world.send("beginInput", options)
        };
        let told: Vec<_> = bystanders.iter().map(|world| announce(world, false)).collect();
        let target_told = announce(target, true);
        bystanders.push(target.clone());
        let guarded = if device.is_some() { bystanders } else { Vec::new() };
        let input = Input { tab: self, number, target: target.clone(), guarded };
        let _ = tokio::time::timeout(BYSTANDER_TIME, join_all(told)).await;
        read_value::<()>(&target_told.await?)?;
        Ok(input)
    }

    /// Resolves once `holds`, looking again at each event.
    pub(super) async fn until(&self, holds: impl Fn() -> bool) {
        let mut changes = self.changes();
        while !holds() && changes.changed().await.is_ok() {}
    }
}

impl Input<'_> {
    /// Lifts the guards, and says what became of the input.
    pub async fn verdict(&mut self) -> Verdict {
        let mut guarded = std::mem::take(&mut self.guarded);
        if guarded.pop().is_none() {
            return Verdict::Landed;
        }
        let disarm = |world: &World| world.send("disarmGuard", Value::Null);
        let read = |reply: Result<Value, _>| reply.ok().and_then(|reply| read_value(&reply).ok());
        let (at_target, elsewhere) = (disarm(&self.target), join_all(guarded.iter().map(disarm)));

        // Input that starts a navigation gets no answer until that ends, or none at all.
        let has_landed = || self.tab.state().landed == self.number;
        let has_left = std::pin::pin!(self.tab.until(|| has_landed() && self.tab.is_leaving()));
        let at_target = match select(at_target, has_left).await {
            Either::Left((reply, _)) => read(reply),
            Either::Right(_) => None,
        };
        match at_target {
            Some(Verdict::Unseen) | None if has_landed() => Verdict::Landed,
            Some(Verdict::Unseen) | None => {
                let mut elsewhere = elsewhere.await.into_iter().map(read);
                let was_blocked = elsewhere.any(|verdict| verdict == Some(Verdict::Blocked));
                if was_blocked { Verdict::Blocked } else { Verdict::Unseen }
            }
            Some(verdict) => verdict,
        }
    }
}

impl Drop for Input<'_> {
    fn drop(&mut self) {
        for world in &self.guarded {
            drop(world.send("disarmGuard", Value::Null));
        }
        self.tab.state().needs_flush = true;
    }
}
