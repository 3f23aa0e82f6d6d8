//! The methods for finding elements, which a page, a locator and a frame share.

/// Adds the methods to a type whose `root_locator()` returns the locator to search within.
macro_rules! finders {
    ($owner:ty) => {
        impl $owner {
            /// Finds elements by a selector, or by another locator, which then searches only within
            /// this page, frame or element.
            ///
            /// A selector is CSS, which pierces open shadow roots and also knows Playwright's
            /// pseudo-classes, such as `:has-text("…")` and `:visible`. Playwright's engines, such
            /// as `text=…` and `xpath=…`, work too, and `>>` chains selectors.
            #[track_caller]
            pub fn locator(&self, selector: impl $crate::SelectorOrLocator) -> $crate::Locator {
                self.root_locator().find_within(&selector)
            }

            /// Finds elements by their ARIA role, leaving out those hidden from assistive
            /// technology. Narrow the result with [`name`](crate::Locator::name).
            #[track_caller]
            pub fn get_by_role(&self, role: $crate::Role) -> $crate::Locator {
                self.root_locator().find($crate::dom::SelectorPart::role(role.name()))
            }

            /// Finds the smallest elements that contain `text`. If `text` is a string, upper and
            /// lower case count as the same.
            #[track_caller]
            pub fn get_by_text(&self, text: impl Into<$crate::Pattern>) -> $crate::Locator {
                self.root_locator().find_text(text.into(), $crate::dom::SelectorPart::text)
            }

            /// Finds elements by their `<label>`, `aria-label` or `aria-labelledby`.
            #[track_caller]
            pub fn get_by_label(&self, text: impl Into<$crate::Pattern>) -> $crate::Locator {
                self.root_locator().find_text(text.into(), $crate::dom::SelectorPart::label)
            }

            /// Finds fields by their `placeholder`.
            #[track_caller]
            pub fn get_by_placeholder(&self, text: impl Into<$crate::Pattern>) -> $crate::Locator {
                self.root_locator().find_text(text.into(), $crate::dom::SelectorPart::placeholder)
            }

            /// Finds images by their `alt` text.
            #[track_caller]
            pub fn get_by_alt_text(&self, text: impl Into<$crate::Pattern>) -> $crate::Locator {
                self.root_locator().find_text(text.into(), $crate::dom::SelectorPart::alt_text)
            }

            /// Finds elements by their `title` attribute.
            #[track_caller]
            pub fn get_by_title(&self, text: impl Into<$crate::Pattern>) -> $crate::Locator {
                self.root_locator().find_text(text.into(), $crate::dom::SelectorPart::title)
            }

            /// Finds elements by the whole value of their test id attribute. That attribute is
            /// `data-testid`, unless the `test_id_attribute` setting names others.
            #[track_caller]
            pub fn get_by_test_id(&self, id: impl Into<$crate::Pattern>) -> $crate::Locator {
                self.root_locator().find_text(id.into(), $crate::dom::SelectorPart::test_id)
            }

            /// Returns a locator for searching inside the `<iframe>` that `selector` matches, even
            /// if the frame has another origin.
            #[track_caller]
            pub fn frame_locator(&self, selector: impl AsRef<str>) -> $crate::FrameLocator {
                self.root_locator().find_frame(selector.as_ref())
            }
        }
    };
}
pub(crate) use finders;
