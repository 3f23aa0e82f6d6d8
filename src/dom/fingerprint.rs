//! Defines a fingerprint: a description of an element by what a person sees of it, and by a little
//! of its markup.
//!
//! A passing test stores the fingerprints of its elements in a memory file. When a locator breaks
//! later, the fingerprint is used to find the same element again, which is called healing. These
//! types are part of the format of memory files, so their serialized names must not change.

use serde::{Deserialize, Serialize};

/// The broad kind of an element. Healing never replaces an element by one of another kind, with one
/// exception: for an action, a control and plain text with the same words may replace each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ElementKind {
    /// A button, a link, a tab or a menu item.
    #[serde(rename = "press")]
    Clickable,
    /// A field to type into.
    Field,
    /// A checkbox, a radio button or a switch.
    #[serde(rename = "tick")]
    Checkable,
    /// A select, a list box or a slider.
    Choice,
    /// An `<iframe>`.
    Frame,
    /// Any element that is not a control.
    #[default]
    Content,
}

/// Where an element's name comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NameSource {
    /// The text inside the element.
    #[default]
    Text,
    /// A label beside the element.
    Label,
    /// An `aria-label`, a title, a placeholder or the like.
    Hint,
}

/// A description of one element. A field that does not apply to the element is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fingerprint {
    /// The broad kind of the element.
    #[serde(rename = "sort")]
    pub kind: ElementKind,
    /// The ARIA role.
    pub role: String,
    /// The element's name as a person reads it, without a badge such as a count of unread messages.
    pub name: String,
    /// Where `name` comes from.
    pub name_from: NameSource,
    /// The element's title, placeholder and similar texts, where they differ from `name`.
    pub hints: Vec<String>,
    /// For an element that shows no words: an identifier for each picture in it, such as
    /// `drawing:1x9fk2`, and the classes of those pictures.
    pub icon: Vec<String>,
    /// For a link, its destination.
    pub href: String,
    /// Whether another link on the page has the same destination.
    pub shares_href: bool,

    /// The name of the dialog that contains the element.
    pub dialog: String,
    /// The text of the current step of a wizard or the like, as `aria-current` marks it on the
    /// page.
    pub step: String,
    /// The text of the page's `<h1>`. Empty if that `<h1>` is the element's `heading`.
    pub screen: String,
    /// The nearest heading above the element.
    pub heading: String,
    /// The nearest earlier heading of a higher level than `heading`, such as the `<h2>` over an
    /// `<h3>`. Empty if that is the page's `<h1>`.
    pub section: String,
    /// The name of the tab panel, group or region that contains the element.
    pub group: String,
    /// The role of the header, footer, navigation or sidebar that contains the element.
    pub landmark: String,
    /// The header of the table column that contains the element.
    pub column: String,
    /// The first texts of the row or card that contains the element.
    pub row: Vec<String>,
    /// The position of that row or card among its siblings, from 1.
    pub row_number: usize,
    /// For an element that is not a control: the few words just before it.
    pub caption: String,
    /// The plain texts that are nearest to the element.
    pub beside: Vec<String>,

    /// The tag name.
    pub tag: String,
    /// The `type` of an `<input>`.
    #[serde(rename = "type")]
    pub input_type: String,
    /// The `id`, unless another element has the same one.
    pub id: String,
    /// The test id, unless another element has the same one.
    pub test_id: String,
    /// The `name` attribute, with the value that a button or a checkbox submits. Empty if another
    /// element has the same name and value. Text that was typed into a field is never stored.
    pub field: String,
    /// The element's classes.
    pub class: String,
    /// The ids and classes of the element's ancestors, nearest first.
    pub ancestors: String,
    /// The element's left, top, width and height on the page.
    #[serde(rename = "box")]
    pub bounds: Vec<i32>,
}

impl Fingerprint {
    /// Returns a text that a list row must contain if it holds this element, or an element that
    /// could be mistaken for it. Rows without the text can be skipped in a search for the element.
    /// Returns `None` if no such text is known.
    pub(crate) fn required_row_text(&self) -> Option<&str> {
        let name = Some(&self.name).filter(|_| {
            self.name_from == NameSource::Text
                && self.kind == ElementKind::Clickable
                && self.hints.is_empty()
        });
        // A text with brackets is not returned. The brackets may mark a placeholder for a random
        // key, a secret or a count, such as `[token:1a2b]`. The page shows the real value there, so
        // no row would contain the text.
        self.row.first().or(name).map(String::as_str).filter(|text| !text.contains(['[', '(']))
    }

    /// Returns a short description for messages, such as `button "Sign in"`.
    pub fn describe(&self) -> String {
        let what = if self.role.is_empty() { &self.tag } else { &self.role };
        if self.name.is_empty() { what.clone() } else { format!("{what} {:?}", self.name) }
    }

    /// Like [`Self::describe`], with a text of the element's row, dialog or heading.
    pub(crate) fn describe_with_place(&self) -> String {
        let mut texts = self.row.iter().chain([&self.dialog, &self.heading]).chain(&self.beside);
        match texts.find(|text| !text.is_empty()) {
            Some(text) => format!("{} near {text:?}", self.describe()),
            None => self.describe(),
        }
    }
}

/// All that is remembered about an element: its fingerprint, and how it differed from the most
/// similar elements on the page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RememberedElement {
    /// The element's own fingerprint.
    pub element: Fingerprint,
    /// The names of the nearest other elements of the same kind, or their icons if they have no
    /// names.
    pub look_alikes: Vec<String>,
    /// Twins are elements with the same name in the same part of the page. Holds two numbers: this
    /// element's position among the twins, from 1, and how many twins there were. Both are 0 if
    /// there were too many to count.
    pub twins: Vec<usize>,
    /// The words that were near this element and near none of its twins.
    pub keys: Vec<String>,
    /// Whether this description was read from a memory file of format 1, the older file format.
    /// That format did not store the fingerprint's `dialog`, `step` and `screen`.
    pub is_from_format_1: bool,
}
