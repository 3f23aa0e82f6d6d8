//! Whether the document that a step looks at can be trusted: it may be blank, an error page, or on
//! its way out.

use serde_json::json;

use super::world::World;
use super::{Attempt, Obstacle, Tab, Target};

impl Tab {
    /// For a check that a blank page or an error page would pass.
    pub async fn require_loaded_document(&self) -> Attempt<()> {
        self.require_loaded(&self.main_world()?).await
    }

    pub async fn require_loaded_document_of(&self, target: &Target) -> Attempt<()> {
        self.require_loaded(&self.route(target).await?.end.world).await
    }

    /// Nothing is on a blank page or an error page, which proves nothing about the app.
    pub(super) async fn require_loaded(&self, world: &World) -> Attempt<()> {
        let (status, is_in_doubt, is_chosen) = {
            let (frames, frame) = (&self.state().frames, &world.frame);
            let is_chosen = frames.get(frame).is_some_and(|frame| frame.is_chosen);
            (frames.status_of(frame), frames.doubted_document(frame).is_some(), is_chosen)
        };
        let problem = match status {
            Some(status @ 500..) => Some(format!("the server answered with status {status}")),
            Some(status) if is_in_doubt => Some(format!(
                "the server answered with status {status}, and no action or positive assertion \
                 has shown that this is the right page"
            )),
            _ => world.call("whyNotLoaded", json!({ "mayBeBlank": is_chosen })).await?,
        };
        problem.map_or(Ok(()), |problem: String| {
            Err(Obstacle::Pending(format!("{problem}, so an absence proves nothing")))
        })
    }

    /// The ids of the frames from the main one down to the target's, as far as they can be found.
    async fn frames_on_route(&self, target: &Target) -> Vec<String> {
        let Ok(route) = self.route(target).await else { return vec![self.id().to_owned()] };
        route.frames.iter().chain([&route.end]).map(|place| place.world.frame.clone()).collect()
    }

    /// The ids of the documents around the target that came with a status such as 404, and that the
    /// test has not accepted.
    pub async fn doubted_documents(&self, target: &Target) -> Vec<String> {
        if !self.state().frames.has_doubted_document() {
            return Vec::new();
        }
        let on_route = self.frames_on_route(target).await;
        let frames = &self.state().frames;
        on_route.iter().filter_map(|frame| frames.doubted_document(frame)).collect()
    }

    /// The test has shown that it means to be on this document, whatever its status. Some servers
    /// send a healthy single-page app with a 404.
    pub fn accept_document(&self, id: &str) {
        self.members().iter().for_each(|tab| tab.state().frames.accept_document(id));
    }

    /// How many documents the tab's frames have had.
    pub fn documents_committed(&self) -> u64 {
        self.state().frames.arrivals().commits
    }

    /// Fails while a navigation is replacing the main document, or while one that the last input
    /// started is replacing a frame around the target.
    pub async fn require_staying(&self, target: &Target) -> Attempt<()> {
        let leaving: Vec<(String, String)> = {
            let state = self.state();
            let is_last_input = |input| input != 0 && input == state.inputs.begun;
            let navigations = state.frames.navigations();
            navigations
                .filter(|(frame, going)| *frame == self.id() || is_last_input(going.input))
                .map(|(frame, going)| (frame.to_owned(), going.url.clone()))
                .collect()
        };
        if leaving.is_empty() {
            return Ok(());
        }
        // A main frame that is being left answers no call, so its frames cannot be looked for.
        let on_route = match self.is_leaving() {
            true => vec![self.id().to_owned()],
            false => self.frames_on_route(target).await,
        };
        match leaving.iter().find(|(frame, _)| on_route.contains(frame)) {
            Some((_, url)) => Err(Obstacle::Pending(format!("the page is being left for {url}"))),
            None => Ok(()),
        }
    }
}
