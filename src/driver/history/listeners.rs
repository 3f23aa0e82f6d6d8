//! The functions that are told of each event of a page or a context.

use std::sync::Arc;

/// Runs on the thread that reads the browser's events, so it must only start its work and return.
pub(crate) type EventFunction<E> = Arc<dyn Fn(&E) + Send + Sync>;

struct Registration<E> {
    number: u64,
    /// `None` for a function that listens to the whole context.
    page_id: Option<String>,
    function: EventFunction<E>,
}

/// The listeners of one context, oldest first. `E` is the type of the events.
pub(crate) struct Listeners<E> {
    registered: Vec<Registration<E>>,
    last_number: u64,
}

impl<E> Default for Listeners<E> {
    fn default() -> Self {
        Self { registered: Vec::new(), last_number: 0 }
    }
}

impl<E> Listeners<E> {
    /// Adds a listener to one page, or with `None` to the whole context. Returns its number.
    pub fn add(&mut self, page_id: Option<&str>, function: EventFunction<E>) -> u64 {
        self.last_number += 1;
        let (number, page_id) = (self.last_number, page_id.map(str::to_owned));
        self.registered.push(Registration { number, page_id, function });
        number
    }

    /// Removes a listener, and returns it so that the caller can drop it without holding a lock.
    pub fn remove(&mut self, number: u64) -> Option<EventFunction<E>> {
        let removed = self.registered.extract_if(.., |it| it.number == number).next();
        removed.map(|registration| registration.function)
    }

    /// Returns the listeners for an event that has happened in the page with this id.
    pub(in crate::driver) fn for_event_in(&self, page_id: Option<&str>) -> Vec<EventFunction<E>> {
        let listens =
            |it: &&Registration<E>| it.page_id.is_none() || it.page_id.as_deref() == page_id;
        self.registered.iter().filter(listens).map(|it| Arc::clone(&it.function)).collect()
    }
}
