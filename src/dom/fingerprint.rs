//! What is remembered of an element. These types are part of the memory files' format.

use serde::{Deserialize, Serialize};

/// The broad sort of thing that an element is. No heal crosses from one to another, except
/// that for an action a control and plain text with the same words may stand in for each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    /// A button, a link, a tab or a menu item.
    Press,
    /// Something to type into.
    Field,
    /// A checkbox, a radio button or a switch.
    Tick,
    /// A select, a list box or a slider.
    Choice,
    /// An `<iframe>`.
    Frame,
    /// Anything that is no control.
    #[default]
    Content,
}

/// Where an element's name comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NameSource {
    /// The text within it.
    #[default]
    Text,
    /// A label beside it.
    Label,
    /// An `aria-label`, a title, a placeholder or the like.
    Hint,
}

/// An element as a person sees it, and a little of its markup. What it lacks is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fingerprint {
    /// What sort of thing it is.
    pub sort: Sort,
    /// Its ARIA role.
    pub role: String,
    /// What it is called, without any badge.
    pub name: String,
    /// Where that name comes from.
    pub name_from: NameSource,
    /// Its title, placeholder and the like, where they differ from its name.
    pub hints: Vec<String>,
    /// If it shows no words: the marks of its pictures, such as `drawing:1x9fk2`, and their
    /// classes.
    pub icon: Vec<String>,
    /// Where a link leads.
    pub href: String,
    /// Whether another link on the page leads there too.
    pub shares_href: bool,

    /// The name of the dialog that it is in.
    pub dialog: String,
    /// The text of the page's current step, as `aria-current` marks it.
    pub step: String,
    /// The page's `<h1>`, unless that is its heading too.
    pub screen: String,
    /// The nearest heading above it.
    pub heading: String,
    /// The heading above that one, unless it is the page's `<h1>`.
    pub section: String,
    /// The name of the tab panel, group or region that it is in.
    pub group: String,
    /// The role of the header, footer, navigation or sidebar that it is in.
    pub landmark: String,
    /// The header of its column.
    pub column: String,
    /// The first texts of the row or card that it is in.
    pub row: Vec<String>,
    /// The place of that row among its siblings, from 1.
    pub row_number: usize,
    /// For what is no control: the few words just before it.
    pub caption: String,
    /// The plain texts nearest to it.
    pub beside: Vec<String>,

    /// Its tag.
    pub tag: String,
    /// An input's type.
    #[serde(rename = "type")]
    pub input_type: String,
    /// Its id, if no other element has it.
    pub id: String,
    /// Its test id, if no other element has it.
    pub test_id: String,
    /// Its `name` attribute, with the value that a button or a checkbox submits, if no other
    /// element has both. Never what was typed.
    pub field: String,
    /// Its classes.
    pub class: String,
    /// The ids and classes of its ancestors, nearest first.
    pub ancestors: String,
    /// Left, top, width and height on the page.
    #[serde(rename = "box")]
    pub bounds: Vec<i32>,
}

impl Fingerprint {
    /// A text that any row must have if it holds this element, or one that could be taken for it.
    pub(crate) fn text_of_its_row(&self) -> Option<&str> {
        let name = Some(&self.name).filter(|_| {
            self.name_from == NameSource::Text && self.sort == Sort::Press && self.hints.is_empty()
        });
        // Brackets stand for a token, a secret or a count, which the page has in another form.
        self.row.first().or(name).map(String::as_str).filter(|text| !text.contains(['[', '(']))
    }

    /// Such as `button "Sign in"`.
    pub fn describe(&self) -> String {
        let what = if self.role.is_empty() { &self.tag } else { &self.role };
        if self.name.is_empty() { what.clone() } else { format!("{what} {:?}", self.name) }
    }
}

/// An element, and how it differed from those most like it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Likeness {
    /// The element itself.
    pub element: Fingerprint,
    /// The names, or else the icons, of the nearest other elements of its sort.
    pub look_alikes: Vec<String>,
    /// Twins are the elements that had its name and its place. This is its own position among them,
    /// from 1, and their number. Both are 0 if there were too many to count.
    pub twins: Vec<usize>,
    /// The words near it that were near none of its twins.
    pub keys: Vec<String>,
    /// Whether it was read from a file of format 1, which did not know dialogs, steps or screens.
    pub is_from_format_1: bool,
}
