//! Finds where a page draws what a screenshot must not show.

use serde::Deserialize;
use serde_json::{Value, json};

use super::world::World;
use super::{Attempt, Obstacle, Tab, Target};
use crate::dom::{Part, Selector};
use crate::error::ErrorKind;
use crate::image::{Area, Image, ImageError};
use crate::record::Record;
use crate::redact::MASK;
use crate::redact::without_credentials;

/// For shadows and the soft edges of letters.
const MARGIN: f64 = 2.0;
/// A private text that the page repeats is blanked there too, unless it is too short to be told.
const SHORTEST_TELLING: usize = 4;
const DEEPEST_FRAME: usize = 8;

pub(crate) struct Screen {
    pub png: Vec<u8>,
    /// The texts of what is blanked in it, which no words about the page may hold either.
    pub private_texts: Vec<String>,
}

#[derive(Deserialize)]
struct Drawn {
    parts: Vec<DrawnPart>,
    frames: Vec<DrawnFrame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DrawnPart {
    texts: Vec<String>,
    is_private: bool,
    places: Vec<Area>,
    children: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DrawnFrame {
    places: Vec<Area>,
    origin: [f64; 2],
    /// Where one pixel to the right and one pixel down within the frame lead, outside it.
    axes: [[f64; 2]; 2],
    /// The origin and the axes do not tell where its content is drawn.
    has_unknown_transform: bool,
    is_masked: bool,
}

impl DrawnFrame {
    /// The smallest area of the outer document that covers an area within the frame.
    fn outside(&self, [left, top, right, bottom]: Area) -> Area {
        let [across, down] = self.axes;
        std::array::from_fn(|side| {
            let (axis, outermost): (_, fn(f64, f64) -> f64) =
                (side % 2, if side < 2 { f64::min } else { f64::max });
            self.origin[axis]
                + outermost(left * across[axis], right * across[axis])
                + outermost(top * down[axis], bottom * down[axis])
        })
    }
}

struct Private {
    areas: Vec<Area>,
    texts: Vec<String>,
}

/// One search of a tab's documents.
struct Search<'a> {
    answering: Vec<World>,
    record: &'a Record,
    /// If set, the search finds all that a model must not see, and otherwise only secrets.
    is_for_model: bool,
}

impl Search<'_> {
    /// How many secrets `text` shows.
    fn count_in(&self, text: &str) -> usize {
        let scrubbed = self.record.scrub(text);
        let masked = if self.is_for_model { without_credentials(&scrubbed) } else { scrubbed };
        masked.matches(MASK).count().saturating_sub(text.matches(MASK).count())
    }
}

impl Tab {
    /// The viewport without passwords, secrets, credentials in URLs, and what is masked.
    pub async fn private_screen(&self, masks: &[Selector], record: &Record) -> Attempt<Screen> {
        // Looked for before and after, since the page may move in between.
        let before = self.find_private(masks, record).await?;
        let png = self.screenshot_without_caret().await?;
        let after = self.find_private(masks, record).await?;
        let view = self.view().await?;
        let is_to_scale = self.settings().profile.device_scale_factor == 1.0 && view.zoom == 1.0;
        let width = (!is_to_scale).then_some(view.visible[2].round() as usize);
        let png = blank(png, &[before.areas, after.areas].concat(), width).map_err(|error| {
            Obstacle::Fatal(ErrorKind::Browser, format!("the screenshot cannot be masked: {error}"))
        })?;
        Ok(Screen { png, private_texts: [before.texts, after.texts].concat() })
    }

    async fn find_private(&self, masks: &[Selector], record: &Record) -> Attempt<Private> {
        self.apply_masks(masks).await?;
        let search = Search { answering: self.answering_worlds(), record, is_for_model: true };
        self.private_in(&self.main_world()?, &search, 0).await
    }

    /// Where the page draws the test's secrets, measured from the viewport.
    pub(super) async fn find_secrets(&self, record: &Record) -> Attempt<Vec<Area>> {
        let search = Search { answering: self.answering_worlds(), record, is_for_model: false };
        Ok(self.private_in(&self.main_world()?, &search, 0).await?.areas)
    }

    /// Tells each document what `masks` and `ai.mask` hide, so that a capture marks those elements.
    pub async fn apply_masks(&self, masks: &[Selector]) -> Attempt<()> {
        let everywhere: Vec<Selector> =
            self.settings().ai.mask.iter().map(|css| Part::locator(css).into()).collect();
        if let Some(mistake) = everywhere.iter().chain(masks).find_map(Selector::mistake) {
            return Err(Obstacle::mistake(format!("a mask is malformed: {mistake}")));
        }
        for world in self.answering_worlds() {
            world.call::<()>("clearMasks", Value::Null).await?;
            for parts in &everywhere {
                world
                    .call::<()>("addMasks", json!({ "query": { "parts": parts, "aliases": [] } }))
                    .await?;
            }
        }
        for selector in masks {
            match self.route(&Target { selector: selector.clone(), ..Target::default() }).await {
                Ok(route) => route.end.call("addMasks", json!({})).await?,
                Err(Obstacle::Missing { .. }) => {}
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }

    async fn private_in(
        &self,
        world: &World,
        search: &Search<'_>,
        depth: usize,
    ) -> Attempt<Private> {
        let Drawn { parts, frames } = world.call("drawnParts", search.is_for_model.into()).await?;
        let hidden = parts.iter().filter(|part| part.is_private).flat_map(|part| &part.texts);
        let mut private = Private { areas: Vec::new(), texts: hidden.clone().cloned().collect() };
        let repeated: Vec<&str> =
            hidden.map(|text| text.trim()).filter(|text| text.len() >= SHORTEST_TELLING).collect();
        let secrets_in = |part: &DrawnPart| -> usize {
            let count = |text: &String| {
                search.count_in(text)
                    + repeated.iter().map(|known| text.matches(known).count()).sum::<usize>()
            };
            part.texts.iter().map(count).sum()
        };
        let counts: Vec<usize> = parts.iter().map(secrets_in).collect();
        let mut holders = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            // The smallest element that holds all of a secret, which may be spread over its children.
            let in_children: usize =
                part.children.iter().filter_map(|child| counts.get(*child)).sum();
            if part.is_private || counts[index] > in_children {
                private.areas.extend(&part.places);
                holders.push(index);
            }
        }
        if search.is_for_model {
            world.call::<()>("maskTextWithin", holders.into()).await?;
        }
        for (index, frame) in frames.iter().enumerate() {
            let inner = async {
                let world = self
                    .world_within(&world.handle("shownFrame", index.into()).await.ok()?)
                    .await
                    .ok()?;
                let is_ready = depth < DEEPEST_FRAME
                    && search.answering.iter().any(|other| other.unique_id == world.unique_id);
                is_ready.then_some(())?;
                Box::pin(self.private_in(&world, search, depth + 1)).await.ok()
            };
            // A frame that cannot be searched is blanked whole for a model. No step can have typed
            // a secret into it.
            let Some(inner) = inner.await.filter(|_| !frame.is_masked) else {
                private.areas.extend(frame.places.iter().filter(|_| search.is_for_model));
                continue;
            };
            match frame.has_unknown_transform && !inner.areas.is_empty() {
                true => private.areas.extend(&frame.places),
                false => private.areas.extend(inner.areas.iter().map(|area| frame.outside(*area))),
            }
            private.texts.extend(inner.texts);
        }
        Ok(private)
    }
}

/// Areas, like the points that a model names, are in CSS pixels: `width` of them, if that differs.
fn blank(png: Vec<u8>, areas: &[Area], width: Option<usize>) -> Result<Vec<u8>, ImageError> {
    if areas.is_empty() && width.is_none() {
        return Ok(png);
    }
    let whole = Image::decode(&png)?;
    let mut image = width.map(|width| whole.resized(width.max(1))).unwrap_or(whole);
    for [left, top, right, bottom] in areas {
        image.fill([left - MARGIN, top - MARGIN, right + MARGIN, bottom + MARGIN], [0; 3]);
    }
    image.encode()
}
