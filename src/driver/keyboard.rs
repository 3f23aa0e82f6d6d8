//! Real keyboard input, and the fields that take none.

use std::fmt;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::input::{Input, Verdict};
use super::locate::{Place, Route};
use super::world::World;
use super::{Attempt, Chord, Obstacle, Progress, Stroke, Tab, Target};
use crate::error::ErrorKind;
use crate::protocol::cdp::commands::input::InsertTextParams;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Focus {
    /// Keys then go to the frame's document, where no guard knows of our target.
    focus_is_in_frame: bool,
    is_password: bool,
}

/// Where the caret goes in a field that is given the focus.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Caret {
    Start,
    End,
}

/// How an option of a `<select>` is named.
#[derive(Serialize)]
#[serde(tag = "by", content = "wanted", rename_all = "camelCase")]
pub(crate) enum OptionChoice {
    ValueOrLabel(String),
    Value(String),
    Label(String),
    Index(usize),
}

impl fmt::Display for OptionChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ValueOrLabel(text) => write!(f, "{text:?}"),
            Self::Value(value) => write!(f, "with the value {value:?}"),
            Self::Label(label) => write!(f, "with the label {label:?}"),
            Self::Index(index) => write!(f, "at index {index}"),
        }
    }
}

impl Tab {
    /// Says whether the field is one for a password.
    pub async fn fill(&self, target: &Target, text: &str, progress: &Progress) -> Attempt<bool> {
        let field = self.shown_route(target).await?.end;
        let Some((mut input, focus)) = self.focus(&field, Some(text), Caret::End).await? else {
            let options = json!({ "text": text });
            return self
                .set_by_script(&field, "pickValue", options, progress)
                .await
                .map(|()| false);
        };
        progress.advance();
        if text.is_empty() {
            self.press_chord(&Chord::parse("Delete").map_err(Obstacle::mistake)?).await;
        } else {
            let _ = self.session.call(InsertTextParams::new(text)).await;
        }
        let verdict = match input.verdict().await {
            // Text that no field announced went nowhere.
            Verdict::Unseen => Verdict::Blocked,
            verdict => verdict,
        };
        verdict.into_attempt(self).map(|()| focus.is_password)
    }

    /// Whether keys would now go to a password field, in any frame.
    pub async fn is_on_password(&self) -> bool {
        let worlds = self.answering_worlds();
        let asked =
            join_all(worlds.iter().map(|world| world.call::<bool>("isOnPassword", Value::Null)));
        self.unless_leaving(asked)
            .await
            .is_some_and(|answers| answers.iter().any(|answer| matches!(answer, Ok(true))))
    }

    pub async fn press(&self, target: &Target, chord: &Chord, progress: &Progress) -> Attempt<()> {
        let field = self.shown_route(target).await?.end;
        if self.is_drag_cancelled_by(chord) {
            return self.strike(&Stroke::Press(chord.clone()), &target.handling, progress).await;
        }
        let (mut input, _) =
            self.focus(&field, None, Caret::Start).await?.ok_or_else(Obstacle::replaced)?;
        progress.advance();
        self.press_chord(chord).await;
        input.verdict().await.into_attempt(self)
    }

    /// Only the first key is guarded: a page may pass the focus on, as in a code of six boxes.
    pub async fn type_text(&self, target: &Target, text: &str, progress: &Progress) -> Attempt<()> {
        let field = self.shown_route(target).await?.end;
        let input = self.focus(&field, None, Caret::End).await?.map(|(input, _)| input);
        self.type_letters(&field.world, text, progress, input).await
    }

    pub(super) async fn type_letters(
        &self,
        world: &World,
        text: &str,
        progress: &Progress,
        mut guarded: Option<Input<'_>>,
    ) -> Attempt<()> {
        for (index, letter) in text.replace("\r\n", "\n").chars().enumerate() {
            if index > 0 && !self.let_page_react(world).await {
                let reason = format!("the page was left after {index} of the characters");
                return Err(Obstacle::Fatal(ErrorKind::NotActionable, reason));
            }
            progress.advance();
            match Chord::typing(letter) {
                Some(chord) => self.press_chord(&chord).await,
                None => drop(self.session.call(InsertTextParams::new(letter)).await),
            }
            if let Some(input) = guarded.as_mut().filter(|_| index == 0) {
                input.verdict().await.into_attempt(self)?;
            }
        }
        Ok(())
    }

    pub async fn select(
        &self,
        target: &Target,
        wanted: &[OptionChoice],
        progress: &Progress,
    ) -> Attempt<()> {
        let field = self.shown_route(target).await?.end;
        let options = json!({ "choices": wanted });
        field.call::<()>("checkOptions", options.clone()).await?;
        self.set_by_script(&field, "chooseOptions", options, progress).await
    }

    /// Gives the element the focus, or takes it away.
    pub async fn set_focus(
        &self,
        target: &Target,
        has_focus: bool,
        progress: &Progress,
    ) -> Attempt<()> {
        let field = self.route(target).await?.end;
        field.call::<()>("checkFocusable", json!({ "hasFocus": has_focus })).await?;
        self.set_by_script(&field, "setFocus", json!({ "hasFocus": has_focus }), progress).await
    }

    pub async fn dispatch_event(
        &self,
        target: &Target,
        kind: &str,
        init: &Value,
        progress: &Progress,
    ) -> Attempt<()> {
        let element = self.route(target).await?.end;
        element.call::<bool>("readVisible", json!({})).await?;
        self.set_by_script(&element, "dispatch", json!({ "type": kind, "init": init }), progress)
            .await
    }

    async fn shown_route(&self, target: &Target) -> Attempt<Route> {
        let route = self.route(target).await?;
        for frame in &route.frames {
            frame.call::<String>("checkField", json!({ "text": null })).await?;
        }
        Ok(route)
    }

    /// Checks the field and focuses it, which is part of the input: leaving the last field may well
    /// start a request. `None` if the text that is to replace its own cannot be typed there.
    async fn focus(
        &self,
        field: &Place,
        text: Option<&str>,
        caret: Caret,
    ) -> Attempt<Option<(Input<'_>, Focus)>> {
        let (mut input, device) = (self.plan_input(&field.world), Some("keyboard"));
        if !input.is_alone() {
            field.call::<String>("checkField", json!({ "text": text })).await?;
            input.begin_elsewhere(device).await;
        }
        let options = json!({ "text": text, "caret": caret, "cue": input.cue(device) });
        let Some(focus) = field.call::<Option<Focus>>("focusField", options).await? else {
            return Ok(None);
        };
        input.note_begun();
        if focus.focus_is_in_frame {
            input.verdict().await;
        }
        Ok(Some((input, focus)))
    }

    async fn set_by_script(
        &self,
        field: &Place,
        name: &str,
        options: Value,
        progress: &Progress,
    ) -> Attempt<()> {
        let _input = self.begin_input(&field.world).await?;
        progress.advance();
        field.call(name, options).await.map_err(|obstacle| match obstacle {
            Obstacle::Pending(_) => Verdict::Unseen.into_attempt(self).err().unwrap_or(obstacle),
            // The script checks before it changes anything.
            other => {
                progress.reset();
                other
            }
        })
    }

    pub(super) async fn press_chord(&self, chord: &Chord) {
        let (down, up) = (self.send_keys(chord, true), self.send_keys(chord, false));
        join_all(down.into_iter().chain(up)).await;
    }

    /// Says whether the document is still there to take the next key.
    async fn let_page_react(&self, world: &World) -> bool {
        self.unless_leaving(world.send("reactToKey", Value::Null))
            .await
            .is_some_and(|reply| reply.is_ok())
    }
}
