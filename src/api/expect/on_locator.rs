//! The assertions about a locator's elements. Each method's description says when it passes.
//!
//! Each method returns a [`Step`], which checks the page repeatedly once it is awaited. A page has
//! settled when its pending work, such as requests and timers, has ended.

use serde::Serialize;

use crate::api::Role;
use crate::api::screenshot::screenshot_assertion_method;
use crate::api::{Expect, Locator, Pattern, Step};
use crate::assertions::expectation::{AccessibleText, BooleanState, Expectation};
use crate::assertions::text_comparison::TextComparison;
use crate::dom::Matcher;

impl Expect<Locator> {
    /// The element's whole text is `text`, with white space normalised, or matches a regex. A regex
    /// is tested against the text with its original white space. See also
    /// [`use_inner_text`](Step::use_inner_text).
    #[track_caller]
    pub fn to_have_text(self, text: impl Into<Pattern>) -> Step {
        let text = self.matcher(text.into());
        self.assert("to_have_text", Expectation::Text(TextComparison::WholeText, text))
    }

    /// The element's text contains `text`, with the same upper and lower case, or matches a regex.
    #[track_caller]
    pub fn to_contain_text(self, text: impl Into<Pattern>) -> Step {
        let text = self.matcher(text.into());
        self.assert("to_contain_text", Expectation::Text(TextComparison::PartOfText, text))
    }

    /// The field's value is exactly `value`, or matches a regex.
    #[track_caller]
    pub fn to_have_value(self, value: impl Into<Pattern>) -> Step {
        let value = self.matcher(value.into());
        self.assert("to_have_value", Expectation::Value(value))
    }

    /// Exactly `count` elements match, once the page has settled.
    #[track_caller]
    pub fn to_have_count(self, count: usize) -> Step {
        self.assert("to_have_count", Expectation::Count(count))
    }

    /// The element has an area and is not hidden by style.
    #[track_caller]
    pub fn to_be_visible(self) -> Step {
        self.assert("to_be_visible", Expectation::Visible(true))
    }

    /// The element is hidden or not there at all, once the page has settled. An element with no
    /// area does not count as hidden if content that overflows it is visible.
    #[track_caller]
    pub fn to_be_hidden(self) -> Step {
        self.assert("to_be_hidden", Expectation::Visible(false))
    }

    /// The checkbox, radio button or switch is checked.
    #[track_caller]
    pub fn to_be_checked(self) -> Step {
        self.assert("to_be_checked", Expectation::Checked)
    }

    /// The checkbox is indeterminate, or has `aria-checked="mixed"`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("Select all")).to_be_indeterminate().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_indeterminate(self) -> Step {
        self.assert("to_be_indeterminate", Expectation::State(BooleanState::Indeterminate, true))
    }

    /// The matches have these whole texts, in this order, and there are no others.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Listitem)).to_have_texts(["Tea", "Milk"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_texts(self, texts: impl IntoIterator<Item: Into<Pattern>>) -> Step {
        let texts = self.matchers(texts.into_iter().map(Into::into).collect());
        self.assert("to_have_texts", Expectation::Texts(TextComparison::WholeText, texts))
    }

    /// Some of the matches contain these texts, one each, in this order.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Row)).to_contain_texts(["Ada", "Grace"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_contain_texts(self, texts: impl IntoIterator<Item: Into<Pattern>>) -> Step {
        let texts = self.matchers(texts.into_iter().map(Into::into).collect());
        self.assert("to_contain_texts", Expectation::Texts(TextComparison::PartOfText, texts))
    }

    /// The chosen options of a `<select>` have just these values, in the order of the list.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("Toppings")).to_have_values(["olives", "basil"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_values(self, values: impl IntoIterator<Item: Into<Pattern>>) -> Step {
        let values = self.matchers(values.into_iter().map(Into::into).collect());
        self.assert("to_have_values", Expectation::Values(values))
    }

    /// The attribute is exactly `value`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_text("Help")).to_have_attribute("href", "/help").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_attribute(self, name: impl AsRef<str>, value: impl Into<Pattern>) -> Step {
        self.assert_attribute("to_have_attribute", name.as_ref(), value.into())
    }

    /// The element has the attribute, with any value.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.locator("details")).not().to_have_attribute_named("open").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_attribute_named(self, name: impl AsRef<str>) -> Step {
        self.assert(
            "to_have_attribute_named",
            Expectation::Attribute(name.as_ref().to_owned(), None),
        )
    }

    /// The `id` is exactly `id`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Main)).to_have_id("content").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_id(self, id: impl Into<Pattern>) -> Step {
        self.assert_attribute("to_have_id", "id", id.into())
    }

    /// The whole `class` attribute is `classes`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Alert)).to_have_class("toast error").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_class(self, classes: impl Into<Pattern>) -> Step {
        self.assert_attribute("to_have_class", "class", classes.into())
    }

    /// The element has each of these space-separated classes, in any order. It may have others too.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Tab).first()).to_contain_class("active").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_contain_class(self, classes: impl AsRef<str>) -> Step {
        self.assert("to_contain_class", Expectation::Classes(classes.as_ref().to_owned()))
    }

    /// The matches have these whole `class` attributes, in this order, and there are no others.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Tab)).to_have_classes(["tab active", "tab"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_classes(self, lists: impl IntoIterator<Item: Into<Pattern>>) -> Step {
        let lists = self.matchers(lists.into_iter().map(Into::into).collect());
        self.assert("to_have_classes", Expectation::ClassLists(TextComparison::WholeText, lists))
    }

    /// There are as many matches as entries in `lists`. The first match has the classes of the
    /// first entry, and so on. A match may have other classes too.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Row)).to_contain_classes(["paid", "late unpaid"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_contain_classes(self, lists: impl IntoIterator<Item: AsRef<str>>) -> Step {
        let lists = lists.into_iter().map(|list| Matcher::exact(list.as_ref())).collect();
        self.assert(
            "to_contain_classes",
            Expectation::ClassLists(TextComparison::PartOfText, lists),
        )
    }

    /// The computed value of a CSS property is exactly `value`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Alert)).to_have_css("color", "rgb(255, 0, 0)").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_css(self, property: impl AsRef<str>, value: impl Into<Pattern>) -> Step {
        let value = self.matcher(value.into());
        self.assert("to_have_css", Expectation::Css(property.as_ref().to_owned(), value))
    }

    /// The element's JavaScript property `name` equals `value` as JSON, once the page has settled.
    /// A name with dots, such as `validity.valid`, leads to a nested property.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.locator("video")).to_have_js_property("paused", false).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_js_property(self, name: impl AsRef<str>, value: impl Serialize) -> Step {
        let assertion = self.start("to_have_js_property");
        match serde_json::to_value(value) {
            Ok(value) => {
                assertion.builder.scope.record().reject_formatted_secret(&value);
                assertion.check(Expectation::JsProperty(name.as_ref().to_owned(), value))
            }
            Err(error) => assertion.invalid_step(format!("the value is not JSON: {error}")),
        }
    }

    /// The element has this ARIA role.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_test_id("save")).to_have_role(Role::Button).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_role(self, role: Role) -> Step {
        self.assert("to_have_role", Expectation::Role(role.name()))
    }

    /// The element's whole accessible name is `name`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_test_id("save")).to_have_accessible_name("Save the note").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_accessible_name(self, name: impl Into<Pattern>) -> Step {
        let name = self.matcher(name.into());
        self.assert("to_have_accessible_name", Expectation::Name(name))
    }

    /// The element's whole accessible description is `description`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("PIN")).to_have_accessible_description("Four digits").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_accessible_description(self, description: impl Into<Pattern>) -> Step {
        let text = self.matcher(description.into());
        self.assert(
            "to_have_accessible_description",
            Expectation::AccessibleText(AccessibleText::Description, text),
        )
    }

    /// The field's whole error message is `message`, or matches a regex. For an invalid field, the
    /// error message is the text of the element that its `aria-errormessage` points at. For a valid
    /// field, the error message is empty.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("PIN")).to_have_accessible_error_message("Too short").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_accessible_error_message(self, message: impl Into<Pattern>) -> Step {
        let text = self.matcher(message.into());
        self.assert(
            "to_have_accessible_error_message",
            Expectation::AccessibleText(AccessibleText::ErrorMessage, text),
        )
    }

    /// The element is not disabled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Button).name("Pay")).to_be_enabled().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_enabled(self) -> Step {
        self.assert("to_be_enabled", Expectation::State(BooleanState::Enabled, true))
    }

    /// The element is disabled: by its own attribute, by a `<fieldset>` or by `aria-disabled`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Button).name("Pay")).to_be_disabled().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_disabled(self) -> Step {
        self.assert("to_be_disabled", Expectation::State(BooleanState::Enabled, false))
    }

    /// The field is neither disabled nor read-only.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("Name")).to_be_editable().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_editable(self) -> Step {
        self.assert("to_be_editable", Expectation::State(BooleanState::Editable, true))
    }

    /// The element has the focus.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("Search")).to_be_focused().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_focused(self) -> Step {
        self.assert("to_be_focused", Expectation::State(BooleanState::Focused, true))
    }

    /// The field has no value, or the element no text, once the page has settled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("New note")).to_be_empty().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_empty(self) -> Step {
        self.assert("to_be_empty", Expectation::State(BooleanState::Empty, true))
    }

    /// The element is in the document, visible or not.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.locator("#spinner")).not().to_be_attached().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_attached(self) -> Step {
        self.assert("to_be_attached", Expectation::Attached)
    }

    /// Some of the element is in the viewport.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Alert)).to_be_in_viewport().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_in_viewport(self) -> Step {
        self.assert("to_be_in_viewport", Expectation::InViewport(0.0))
    }

    /// At least this share of the element, from 0 to 1, is in the viewport.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Dialog)).to_be_in_viewport_by(1.0).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_in_viewport_by(self, ratio: f64) -> Step {
        self.assert("to_be_in_viewport_by", Expectation::InViewport(ratio))
    }

    /// The element's accessibility tree contains what `template` lists, in that order, and perhaps
    /// more. A name or a text between slashes is a regex. A line `- /children: equal` in the
    /// template forbids children other than those listed beside it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Main))
    ///     .to_match_aria_snapshot(
    ///         r#"
    ///         - heading "Orders" [level=1]
    ///         - list:
    ///           - listitem: /Order \d+/
    ///         "#,
    ///     )
    ///     .await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_match_aria_snapshot(self, template: impl AsRef<str>) -> Step {
        self.start("to_match_aria_snapshot").match_aria_template(template.as_ref())
    }

    #[track_caller]
    fn assert_attribute(self, method: &str, name: &str, value: Pattern) -> Step {
        let value = self.matcher(value);
        self.assert(method, Expectation::Attribute(name.to_owned(), Some(value)))
    }
}

screenshot_assertion_method!(Locator);
