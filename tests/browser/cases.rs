//! The pages in `fixtures/cases`, each run with default settings and no waits added.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mendwright::prelude::*;
use mendwright::{ErrorKind, Regex};
use serde_json::Value;

use crate::history::History;
use crate::site::Site;

fn cases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/cases")
}

async fn run_step(page: &Page, site: &Site, step: &Value) -> Result {
    let is_verb = |key: &&String| !["value", "key", "frame"].contains(&key.as_str());
    let verb = step.as_object().unwrap().keys().find(is_verb).unwrap();
    let text = |key: &str| step[key].as_str().unwrap();
    let locator = match step["frame"].as_str() {
        Some(frame) => page.frame_locator(frame).locator(text(verb)),
        None => page.locator(text(verb)),
    };
    match verb.as_str() {
        "goto" => page.goto(site.url(&format!("/{}", text(verb)))),
        "click" => locator.click(),
        "dblclick" => locator.dblclick(),
        "hover" => locator.hover(),
        "check" => locator.check(),
        "fill" => locator.fill(text("value")),
        "type" => locator.press_sequentially(text("value")),
        "select" => locator.select_option(text("value")),
        "press" => locator.press(text("key")),
        "expect_text" => expect(locator).to_have_text(text("value")),
        "expect_value" => expect(locator).to_have_value(text("value")),
        "expect_count" => expect(locator).to_have_count(step["value"].as_u64().unwrap() as usize),
        "expect_visible" => expect(locator).to_be_visible(),
        "expect_hidden" => expect(locator).to_be_hidden(),
        "expect_url_ends" => {
            expect(page).to_have_url(Regex::new(&format!("{}$", regex::escape(text(verb))))?)
        }
        other => panic!("unknown step {other}"),
    }
    .await
}

pub fn names() -> impl Iterator<Item = String> {
    let folders = std::fs::read_dir(cases_folder()).unwrap();
    BTreeSet::from_iter(folders.map(|folder| folder.unwrap().file_name().display().to_string()))
        .into_iter()
}

pub struct Case {
    pub name: String,
    json: Value,
}

impl Case {
    pub fn read(name: &str) -> Self {
        let mut case = Self { name: name.replace('_', "-"), json: Value::Null };
        case.json = serde_json::from_str(&case.file("case.json")).unwrap();
        case
    }

    fn file(&self, name: &str) -> String {
        std::fs::read_to_string(cases_folder().join(&self.name).join(name)).unwrap()
    }

    pub fn passes(&self) -> bool {
        self.json["outcome"] == "pass"
    }

    pub fn has_slow_requests(&self) -> bool {
        self.file("index.html").contains("/api/delay")
    }

    pub fn learns(&self) -> bool {
        self.json["learn"] == true
    }

    pub async fn serve(&self) -> Site {
        Site::of_folder(&cases_folder().join(&self.name)).await
    }

    /// Passes on the page as it was before.
    pub fn learn(&self, history: &History) {
        history.pass(async |page| {
            let site = self.serve().await;
            site.put("/index.html", &self.file("before.html"));
            self.run_steps(&page, &site).await
        });
    }

    async fn run_steps(&self, page: &Page, site: &Site) -> Result {
        for step in self.json["steps"].as_array().unwrap() {
            run_step(page, site, step).await?;
        }
        Ok(())
    }

    /// Runs the steps, which must end as the case says.
    pub async fn check(&self, page: &Page, site: &Site) -> Result {
        match (self.run_steps(page, site).await, self.passes()) {
            (outcome, true) => outcome?,
            (Ok(()), false) => panic!("passed, though the app is broken: {}", self.json["about"]),
            (Err(error), false) => {
                use ErrorKind::{Assertion, NotActionable, NotFound};
                assert!(matches!(error.kind(), Assertion | NotActionable | NotFound), "{error}");
            }
        }
        // This settles first, so a forbidden request that is on its way has arrived.
        page.url().timeout(Duration::from_secs(5)).await?;
        assert_eq!(site.requests_for("/api/forbidden"), 0, "the wrong element got input");
        Ok(())
    }
}

fn run_case(name: &str) {
    let (case, history) = (Case::read(name), History::new());
    if case.learns() {
        case.learn(&history);
    }
    history.pass(async |page| case.check(&page, &case.serve().await).await);
}

macro_rules! cases {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            run_case(stringify!($name));
        })*

        #[test]
        fn every_case_has_a_test() {
            for name in names() {
                assert!([$(stringify!($name)),*].contains(&name.replace('-', "_").as_str()), "{name}");
            }
        }
    };
}

cases! {
    backdrop_never_leaves
    builtins_replaced_by_page
    button_pulses_for_ever
    checkbox_hidden_behind_its_label
    clock_and_spinner_never_quiet
    cold_id_spelled_differently
    cold_number_is_the_identity
    cold_numeric_id_suffix_changed
    controlled_text_date_and_number
    cross_origin_frame_below_the_fold
    cross_origin_frame_request_in_flight
    debounced_filter_stale_row
    error_arrives_after_absence_check
    field_in_nested_shadow_roots
    gone_delete_account_draft_remains
    gone_opposite_action_in_same_place
    gone_row_identical_button_remains
    gone_total_subtotal_has_same_text
    handler_attached_by_late_script
    heal_field_in_frame_not_neighbour
    heal_id_renamed_beside_similar_id
    heal_not_applied_to_absence
    heal_not_tried_while_loading
    heal_row_moved_with_new_ids
    hydration_wipes_typed_text
    ids_with_colons_dots_and_digits
    link_wrapped_over_two_lines
    list_rebuilt_on_an_interval
    long_poll_beside_real_request
    mask_moves_the_caret
    redirect_chain_after_load
    reload_during_autosave
    renamed_notice_is_never_dismissed
    response_body_never_read
    row_under_sticky_header
    smooth_scroll_to_far_button
    sse_stream_stays_open
    strict_csp_and_trusted_types
    typing_emoji_and_cjk
    utility_classes_with_punctuation
}
