//! Wakes the tasks that are waiting for something to happen in a page or a browser context.

use tokio::sync::watch;

/// Announces that something has happened, without saying what. Clones wake the same tasks.
#[derive(Clone)]
pub(super) struct ChangeNotifier {
    own: watch::Sender<()>,
    /// For a page's notifier: the channel of the page's context, which is woken too.
    context: Option<watch::Sender<()>>,
}

impl ChangeNotifier {
    pub fn for_context() -> Self {
        Self { own: watch::Sender::new(()), context: None }
    }

    pub fn for_page(context: &Self) -> Self {
        Self { own: watch::Sender::new(()), context: Some(context.own.clone()) }
    }

    pub fn notify(&self) {
        self.own.send_replace(());
        if let Some(context) = &self.context {
            context.send_replace(());
        }
    }

    /// Returns a receiver that wakes at every change from now on.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.own.subscribe()
    }

    /// Waits until `condition` is true, checking the condition again at each change.
    pub async fn until(&self, condition: impl Fn() -> bool) {
        let mut changes = self.subscribe();
        while !condition() && changes.changed().await.is_ok() {}
    }
}
