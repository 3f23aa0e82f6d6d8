//! Fuzz tests for the parsers of the whole library. Each parser gets valid samples, and many copies
//! of them with a few random edits, made from fixed seeds. No input may make a parser panic, hang
//! or overflow its stack.
//!
//! The tests are in `runner` because the library's modules are layered, and only this top layer may
//! import all the others.

use crate::ai::{AppearanceAnswer, StepAdvice};
use crate::api::{StorageState, Template, UrlPattern};
use crate::config;
use crate::dom::{Clause, Css, Selector, SelectorPart};
use crate::driver::Chord;
use crate::heal;
use crate::memory::MemoryFile;
use crate::protocol;

#[path = "../../tests/damage/mod.rs"]
mod damage;

/// Checks that `parse` accepts each sample, which it shows by returning true. Then checks that it
/// does not panic on `rounds` randomly edited samples. A failure names the seed and the input.
fn fuzz(samples: &[&str], rounds: u64, parse: impl Fn(&str) -> bool) {
    for sample in samples {
        assert!(parse(sample), "refused: {sample}");
    }
    for seed in 0..rounds {
        let text = damage::damaged(samples, seed);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| parse(&text)));
        assert!(outcome.is_ok(), "seed {seed}: {text:?}");
    }
}

/// Like [`fuzz`], for a parser that reads a file. Each input is written to a file called `name`.
fn fuzz_file(name: &str, sample: &str, parse: impl Fn(&std::path::Path) -> bool) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fuzz(&[sample], 300, |text| std::fs::write(&path, text).map(|()| parse(&path)).unwrap());
}

#[test]
fn damaged_selectors_cause_no_panic() {
    let samples = [
        r#"form > .a\:b:not([x="y" i], :has(+ p)):nth-child(2n + 1), #id:has-text("é"):visible"#,
        r#"text="Say \"hi\"""#,
        "text=/^a.b$/i",
        "xpath=//ul/li[2]/a[@id='x']",
    ];
    fuzz(&samples, 2000, |text| {
        let selector = Selector::default().then(SelectorPart::locator(text));
        let _ = (selector.to_string(), heal::MarkupUse::of(&selector), Clause::of(text));
        if let Ok(css) = Css::parse(text) {
            assert!(Css::parse(&css.source).is_ok(), "the stored source does not parse again");
        }
        selector.mistake().is_none()
    });
}

#[test]
fn damaged_keys_globs_and_urls_cause_no_panic() {
    fuzz(&["Control+Shift+ArrowLeft", "Shift++", "é"], 2000, |text| Chord::parse(text).is_ok());
    fuzz(&["**/api/{a,b}/*.json?x=\\*"], 500, |text| UrlPattern::from(text).regex(None).is_ok());
    fuzz(&["https://a.test/users/12/a%20b?q=1#/orders/9f86d081"], 2000, |text| {
        !crate::memory::route_of(text).is_empty()
    });
}

#[test]
fn damaged_aria_snapshots_cause_no_panic() {
    let sample = "- heading \"Tea\" [level=1]\n- list:\n  - listitem: /a+/\n  - link \"b\":\n    - /url: /b\n";
    fuzz(&[sample], 2000, |text| Template::parse(text).is_ok());
}

#[test]
fn damaged_answers_of_models_and_browsers_cause_no_panic() {
    let advice = r#"{"reason": "a } b", "failure": "unknown", "verdict": "point", "x": 3, "y": 4, "confidence": 0.9}"#;
    let appearance = r#"{"reason": "it is", "verdict": "yes", "confidence": 1}"#;
    fuzz(&[advice, appearance], 2000, |text| {
        StepAdvice::read(text).is_ok() | AppearanceAnswer::read(text).is_ok()
    });
    for (messages, receive) in protocol::MESSAGE_SAMPLES {
        fuzz(messages, 2000, |text| receive(text.as_bytes()));
    }
}

#[test]
fn damaged_settings_memory_and_storage_files_cause_no_panic() {
    let settings = "timeout = '1.5 s'\nviewport = '800x600'\ngeolocation = [1.5, 2]\nallowed_hosts = ['*.a.test:80']\n\
        base_url = 'http://localhost:{port}'\nsettle.ignore = ['/a*']\n[web_server]\ncommand = 'a'\nenv = { A = 'b' }\n";
    fuzz_file("mendwright.toml", settings, |path| {
        config::load(path.parent().unwrap(), std::iter::empty()).is_ok()
    });
    fuzz_file("memory.toml", include_str!("../../fixtures/memory/format-1.toml"), |path| {
        MemoryFile::read(path).is_ok()
    });
    let state = r#"{"cookies": [{"name": "a", "value": "b", "domain": "a.test", "path": "/", "expires": -1,
        "httpOnly": false, "secure": false, "sameSite": "Lax"}],
        "origins": [{"origin": "http://a.test", "localStorage": [{"name": "a", "value": "b"}]}]}"#;
    fuzz_file("state.json", state, |path| StorageState::load(path).is_ok());
}
