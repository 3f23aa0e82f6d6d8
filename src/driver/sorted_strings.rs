//! A small set of strings that stays in order. A `BTreeSet` would take much longer to compile.

#[derive(Default)]
pub(super) struct SortedStrings(Vec<String>);

impl SortedStrings {
    /// Adds `text`, unless the set has it already.
    pub fn insert(&mut self, text: &str) {
        if let Err(index) = self.0.binary_search_by(|known| known.as_str().cmp(text)) {
            self.0.insert(index, text.to_owned());
        }
    }

    pub fn as_slice(&self) -> &[String] {
        &self.0
    }

    /// Returns the strings in order, and leaves the set empty.
    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.0)
    }
}
