//! Compares the ARIA roles and accessible names that Mendwright computes with those in Chromium's
//! accessibility tree, for the sample elements in `fixtures/aria.html`.

use mendwright::prelude::*;
use serde_json::{Value, json};

/// Returns the role and the name that Chromium gives the element with this `data-n`. Both are empty
/// for an element that has no role.
async fn chromium_role_and_name(page: &Page, index: usize) -> Result<(String, String)> {
    let expression = format!("document.querySelector('[data-n=\"{index}\"]')");
    let element = page.cdp("Runtime.evaluate", json!({ "expression": expression })).await?;
    let query = json!({ "objectId": element["result"]["objectId"], "fetchRelatives": false });
    let node: Value = page.cdp("Accessibility.getPartialAXTree", query).await?["nodes"][0].take();
    let text = |field: &str| {
        node[field]["value"]
            .as_str()
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    Ok(match text("role").as_str() {
        "none" | "generic" => Default::default(),
        "image" => ("img".to_owned(), text("name")),
        role => (role.to_owned(), text("name")),
    })
}

#[resilient_test]
async fn roles_and_names_agree_with_chromium(page: Page) -> Result {
    page.set_content(include_str!("../../../fixtures/aria.html")).await?;
    let count = page.locator(".t").count().await?;
    assert!(count > 60);
    let mut differences = Vec::new();
    for index in 0..count {
        let element = page.locator(format!("[data-n='{index}']"));
        let expected = chromium_role_and_name(&page, index).await?;
        let is_right = match role_named(&expected.0) {
            Some(role) => {
                let found = page.get_by_role(role).name(&expected.1).exact();
                found.locator(format!(":scope[data-n='{index}']")).count().await? == 1
            }
            None => !has_any_role(&page, index).await?,
        };
        if !is_right {
            let html: String = element.evaluate("el => el.outerHTML.slice(0, 120)").await?;
            differences.push(format!("{expected:?} for {html}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}

async fn has_any_role(page: &Page, index: usize) -> Result<bool> {
    for role in ROLES {
        if page.get_by_role(*role).locator(format!(":scope[data-n='{index}']")).count().await? > 0 {
            return Ok(true);
        }
    }
    Ok(false)
}

fn role_named(name: &str) -> Option<Role> {
    let role = ROLES.iter().find(|role| format!("{role:?}").to_lowercase() == name);
    assert!(role.is_some() || name.is_empty(), "add {name} to the roles of this test");
    role.copied()
}

#[rustfmt::skip]
const ROLES: &[Role] = {
    use Role::*;
    &[
        Article, Banner, Blockquote, Button, Caption, Cell, Checkbox, Code, Columnheader, Combobox,
        Complementary, Contentinfo, Dialog, Form, Grid, Gridcell, Group, Heading, Img, Link, List,
        Listbox, Listitem, Main, Meter, Navigation, Option, Paragraph, Progressbar, Radio, Region,
        Rowheader, Search, Searchbox, Separator, Slider, Spinbutton, Status, Switch, Tab, Table,
        Textbox, Tree, Treeitem,
    ]
};
