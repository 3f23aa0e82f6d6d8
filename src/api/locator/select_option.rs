//! [`SelectOption`], which names an option of a `<select>`.

use crate::api::Text;
use crate::driver::OptionChoice;
use crate::record::Record;

/// An option of a `<select>`, for [`Locator::select_option`](crate::Locator::select_option).
///
/// You can pass plain text in place of a `SelectOption`. It then names the first option that has
/// this text as its value or as its label.
///
/// ```no_run
/// # use mendwright::{prelude::*, SelectOption};
/// # async fn example(page: Page) -> Result {
/// page.get_by_label("Month").select_option(SelectOption::label("2")).await?;
/// page.get_by_label("Year").select_option(SelectOption::index(0)).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct SelectOption(OptionKey);

#[derive(Clone, Debug)]
enum OptionKey {
    ValueOrLabel(Text),
    Value(Text),
    Label(Text),
    Index(usize),
}

impl SelectOption {
    /// The first option with this `value`.
    pub fn value(value: impl Into<Text>) -> Self {
        Self(OptionKey::Value(value.into()))
    }

    /// The first option with this whole label.
    pub fn label(label: impl Into<Text>) -> Self {
        Self(OptionKey::Label(label.into()))
    }

    /// The option at `index`, counting from zero.
    pub fn index(index: usize) -> Self {
        Self(OptionKey::Index(index))
    }

    /// Converts the option for the driver, the layer that talks to the browser. If the value or
    /// label is a secret, it is registered with the test's `record`, which masks it in all output.
    pub(crate) fn into_choice(self, record: &Record) -> OptionChoice {
        match self.0 {
            OptionKey::ValueOrLabel(text) => OptionChoice::ValueOrLabel(text.into_string(record)),
            OptionKey::Value(value) => OptionChoice::Value(value.into_string(record)),
            OptionKey::Label(label) => OptionChoice::Label(label.into_string(record)),
            OptionKey::Index(index) => OptionChoice::Index(index),
        }
    }
}

impl<T: Into<Text>> From<T> for SelectOption {
    fn from(value_or_label: T) -> Self {
        Self(OptionKey::ValueOrLabel(value_or_label.into()))
    }
}
