//! Property tests of healing by memory. They generate pages from seeds, remember an element, and
//! change the page at random. The healer may refuse to heal, but must never choose a wrong element.

use fastrand::Rng;
use mendwright::__private::healing::{self, Capture, RememberedElement, Verdict, capture};
use mendwright::prelude::*;

const TARGETS_ON_A_PAGE: usize = 6;

const TOPICS: &str = "Billing,Shipping,Profile,Security,Team,Drafts,Archive,Invoices";
const ACTIONS: &str =
    "Save,Save draft,Save all,Delete,Delete account,Publish,Unpublish,Send,Cancel,Pay $60,Pay $600";
const FIELDS: &str = "Name,Last name,Email,Confirm email,Street,City,Phone,Note";
const THINGS: &str =
    "Assam,Sencha,Oolong,Green tea,Green mug,Order 1042,Order 1043,Order 1402,Ada,Grace";

/// Returns the seeds of the pages. The last two give pages with identical controls in sections that
/// are hard to tell apart.
fn seeds() -> impl Iterator<Item = u64> {
    (0..50).chain([157, 332])
}

/// Picks from 2 to `most` of the comma-separated items in `pool`, in random order.
fn pick_some(rng: &mut Rng, pool: &'static str, most: usize) -> Vec<&'static str> {
    let mut all: Vec<_> = pool.split(',').collect();
    rng.shuffle(&mut all);
    all.truncate(rng.usize(2..=most));
    all
}

fn section(rng: &mut Rng, topic: &str) -> String {
    let each = |items: Vec<&str>, html: &dyn Fn(&str) -> String| {
        items.into_iter().map(html).collect::<String>()
    };
    let buttons =
        each(pick_some(rng, ACTIONS, 3), &|name| format!("<button class=btn>{name}</button>"));
    let things = pick_some(rng, THINGS, 8);
    let content = match rng.usize(..4) {
        0 => each(pick_some(rng, FIELDS, 4), &|name| {
            format!("<p class=field><label>{name} <input class=input></label></p>")
        }),
        1 => {
            let row = |name: &str| {
                format!(
                    "<tr class=line><td>{name}<td><input type=checkbox><td><a href=# class=edit>Edit</a>"
                )
            };
            format!("<table>{}</table>", each(things, &row))
        }
        2 => each(things, &|name| {
            format!("<div class=card><h3>{name}</h3><button class=add>Add</button></div>")
        }),
        _ => {
            let item = |name: &str| {
                format!("<li><span>{name}</span> <button class=icon><i class=trash></i></button>")
            };
            format!("<ul>{}</ul>", each(things, &item))
        }
    };
    format!(
        "<section class=panel><h2>{topic}</h2><div class=body>{content}</div><div class=bar>{buttons}</div></section>"
    )
}

/// A script that shuffles, renames and wraps the page's elements, with `dice` as its random
/// numbers, and removes the element at the index `doomed`, if that is given. For each element of
/// the changed page, it returns the element's index in the old page, or -1 for a new wrapper.
const CHANGE: &str = "(dice, doomed) => {
    const all = () => [...document.querySelectorAll('html, body, body *')];
    const old = all();
    let thrown = 0;
    const roll = () => dice[thrown++ % dice.length];
    const [shuffles, renames, wraps] = [roll(), roll(), roll()];
    for (const element of old.slice(2)) {
        if (element.className && renames > 0.3) element.className = 'x-' + [...element.className].reverse().join('');
        if (roll() < shuffles) element.append(...[...element.children].map(child => [roll(), child]).sort().map(pair => pair[1]));
        if (roll() < wraps / 2 && !element.matches('tbody, tr, td, li')) {
            const wrapper = document.createElement(element.matches('a, button, input, i, span, label') ? 'span' : 'div');
            element.replaceWith(wrapper);
            wrapper.append(element);
        }
    }
    old[doomed]?.remove();
    return all().map(element => old.indexOf(element));
}";

/// One remembered element, and the changed page in which the healer looks for it.
struct Trial {
    /// The remembered element's index in the old page.
    target: usize,
    remembered: RememberedElement,
    /// The changed page's elements, as the data that the healer works on.
    changed: Capture,
    /// For each element of the changed page, its index in the old page, or -1 if it is new.
    origins: Vec<isize>,
}

impl Trial {
    /// Returns the old index of the element that the healer chooses, or `None` if it refuses. A new
    /// wrapper counts as the element that it wraps.
    fn healed(&self) -> Option<usize> {
        let Verdict::Healed(node) = healing::heal(&self.changed, None, &self.remembered) else {
            return None;
        };
        self.origins[node..].iter().find_map(|origin| usize::try_from(*origin).ok())
    }
}

/// Generates the page for `seed`, and a trial for each of several of its controls.
async fn trials(page: &Page, seed: u64, deletes_target: bool) -> Result<Vec<Trial>> {
    let mut rng = Rng::with_seed(seed);
    let sections: String =
        pick_some(&mut rng, TOPICS, 4).iter().map(|topic| section(&mut rng, topic)).collect();
    let html = format!("<!doctype html><main>{sections}</main>");
    let controls = page.locator("a, button, input");
    page.set_content(&html).await?;
    let old = capture(&controls, false).await?;
    let mut trials = Vec::new();
    for target in rng.choose_multiple(old.matches[0].iter().copied(), TARGETS_ON_A_PAGE) {
        page.set_content(&html).await?;
        let random_numbers: Vec<f64> = (0..997).map(|_| rng.f64()).collect();
        let origins: Vec<isize> =
            page.evaluate(CHANGE).arg(random_numbers).arg(deletes_target.then_some(target)).await?;
        let changed = capture(&controls, false).await?;
        assert_eq!(origins.len(), changed.nodes.len());
        trials.push(Trial {
            target,
            remembered: healing::remember(&old, target),
            changed,
            origins,
        });
    }
    Ok(trials)
}

#[resilient_test(test_timeout = "10m")]
async fn shuffling_renaming_and_wrapping_never_yield_a_wrong_element(page: Page) -> Result {
    let (mut tried, mut healed) = (0, 0);
    for seed in seeds() {
        for trial in trials(&page, seed, false).await? {
            tried += 1;
            if let Some(found) = trial.healed() {
                assert_eq!(found, trial.target, "seed {seed}: {:#?}", trial.remembered);
                healed += 1;
            }
        }
    }
    assert!(healed * 2 > tried, "refusing is not enough: only {healed} of {tried} healed");
    Ok(())
}

#[resilient_test(test_timeout = "10m")]
async fn deleting_the_target_yields_neither_a_look_alike_nor_anything_else(page: Page) -> Result {
    for seed in seeds() {
        for trial in trials(&page, seed, true).await? {
            assert_eq!(trial.healed(), None, "seed {seed}: {:#?}", trial.remembered);
        }
    }
    Ok(())
}
