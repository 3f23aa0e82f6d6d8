//! What a locator can do and read.

use std::sync::Arc;
use std::time::Duration;

use super::step::Draft;
use super::{Locator, Step, Text};
use crate::config::ActionKind;
use crate::driver::{Attempt, Chord, Gesture, Obstacle};
use crate::heal::{Property, Purpose};
use crate::ladder::{Intent, Operation, Scene, Turn};
use crate::secret::Secret;

/// Typing may have started a navigation, and then the field does not answer.
const READ_BACK_TIME: Duration = Duration::from_millis(500);

impl Locator {
    /// Clicks with the real mouse, once the element is visible, still, enabled and not covered.
    #[track_caller]
    pub fn click(&self) -> Step {
        self.point("click", ActionKind::Click, Gesture::Click)
    }

    /// Double-clicks, with the checks of [`click`](Self::click).
    #[track_caller]
    pub fn dblclick(&self) -> Step {
        self.point("dblclick", ActionKind::Click, Gesture::DoubleClick)
    }

    /// Moves the mouse onto the element, which may be a disabled one.
    #[track_caller]
    pub fn hover(&self) -> Step {
        self.point("hover", ActionKind::Hover, Gesture::Hover)
    }

    /// Clicks a checkbox, radio button or switch unless it is checked, and waits until it is. A
    /// styled box that is hidden behind its label is clicked through the label.
    #[track_caller]
    pub fn check(&self) -> Step {
        self.action("check", ActionKind::Check, Purpose::Act).step(Check)
    }

    /// Replaces the text of a field or of editable content, as pasting would.
    ///
    /// Date, time, colour and range fields take their value in HTML's format, such as `2031-03-09`.
    #[track_caller]
    pub fn fill(&self, text: impl Into<Text>) -> Step {
        self.action("fill", ActionKind::Fill, Purpose::Fill).step(self.entry(text.into(), false))
    }

    /// Types key by key after what the field already holds, for masks and other key handlers.
    #[track_caller]
    pub fn press_sequentially(&self, text: impl Into<Text>) -> Step {
        self.action("press_sequentially", ActionKind::Press, Purpose::Act)
            .step(self.entry(text.into(), true))
    }

    /// Focuses the element and presses a key such as `Enter`, `a` or `ArrowDown`, or a chord such
    /// as `Shift+Tab` or `ControlOrMeta+a`.
    #[track_caller]
    pub fn press(&self, key: impl AsRef<str>) -> Step {
        let draft = self.action("press", ActionKind::Press, Purpose::Act);
        match Chord::parse(key.as_ref()) {
            Ok(chord) => draft.step_with(chord, |turn, chord| {
                Box::pin(turn.tab.press(turn.target, chord, turn.progress))
            }),
            Err(mistake) => draft.refuse(mistake),
        }
    }

    /// Chooses the option of a `<select>` that has this value or, failing that, this label.
    #[track_caller]
    pub fn select_option(&self, value_or_label: impl Into<Text>) -> Step {
        let wanted = value_or_label.into().reveal(&self.scene.record);
        let mut draft = self.action("select_option", ActionKind::Fill, Purpose::Act);
        draft.plan.expected = Some(format!("an option {wanted:?}"));
        draft.step_with(wanted, |turn, wanted| {
            Box::pin(turn.tab.select(turn.target, wanted, turn.progress))
        })
    }

    /// Reads the text within the element, white space and hidden parts included.
    #[track_caller]
    pub fn text_content(&self) -> Step<String> {
        self.draft("text_content", Intent::Read(Purpose::Read(Property::Text)))
            .step_with((), |turn, ()| Box::pin(turn.tab.text(turn.target)))
    }

    /// Reads the value of an `<input>`, a `<textarea>` or a `<select>`.
    #[track_caller]
    pub fn input_value(&self) -> Step<String> {
        self.draft("input_value", Intent::Read(Purpose::Read(Property::Value)))
            .step_with((), |turn, ()| {
                Box::pin(async move { Ok(turn.tab.value(turn.target).await?.text) })
            })
    }

    /// Counts the matches once the page has settled.
    #[track_caller]
    pub fn count(&self) -> Step<usize> {
        self.draft("count", Intent::Count)
            .step_with((), |turn, ()| Box::pin(turn.tab.count(turn.target)))
    }

    fn entry(&self, text: Text, by_key: bool) -> Entry {
        let secrets = text.is_secret().then(|| Arc::clone(&self.scene));
        Entry { text: text.reveal(&self.scene.record), by_key, secrets }
    }

    #[track_caller]
    fn action(&self, name: &str, kind: ActionKind, purpose: Purpose) -> Draft {
        self.draft(name, Intent::Act(Some(kind), purpose))
    }

    #[track_caller]
    fn point(&self, name: &str, kind: ActionKind, gesture: Gesture) -> Step {
        self.action(name, kind, Purpose::Act).step_with(gesture, |turn, gesture| {
            Box::pin(turn.tab.point_at(turn.target, *gesture, turn.progress))
        })
    }
}

struct Entry {
    text: String,
    by_key: bool,
    /// Where to keep what the field makes of the text, if that is a secret.
    secrets: Option<Arc<Scene>>,
}

impl Operation for Entry {
    type Output = ();

    async fn attempt(&mut self, Turn { tab, target, progress }: Turn<'_>) -> Attempt<()> {
        match self.by_key {
            true => tab.type_text(target, &self.text, progress).await?,
            false => tab.fill(target, &self.text, progress).await?,
        }
        // A mask or a `maxlength` gives the secret another form. One box of a code is too short to
        // look for.
        if let Some(scene) = &self.secrets
            && let Ok(Ok(value)) = tokio::time::timeout(READ_BACK_TIME, tab.value(target)).await
            && value.text.len() >= 4
        {
            scene.record.keep_secret(&Secret::new(value.text));
        }
        Ok(())
    }
}

struct Check;

impl Operation for Check {
    type Output = ();

    async fn attempt(&mut self, Turn { tab, target, progress }: Turn<'_>) -> Attempt<()> {
        // After the click, later attempts only watch: a second click would undo the first.
        if progress.last_advance().is_none() {
            if tab.is_checked(target).await? {
                return Ok(());
            }
            tab.point_at(target, Gesture::Click, progress).await?;
        }
        match tab.is_clicked_checked(target).await? {
            true => Ok(()),
            false => Err(Obstacle::Unready("it was clicked, but is not checked".to_owned())),
        }
    }
}
