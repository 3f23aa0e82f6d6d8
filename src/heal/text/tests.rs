//! Tests of how words are split and compared for healing, which is finding the element that a
//! broken locator meant. Healing's decisions are tested on real pages, in `tests/browser/healing`.

use super::identifier::Identifier;
use super::words::{spelling_key, words};

#[test]
fn words_are_split_at_case_punctuation_and_digits() {
    assert_eq!(words("parseHTMLTable2_größe"), ["parse", "html", "table", "2", "größe"]);
}

#[test]
fn generated_codes_are_separated_from_words() {
    for (text, stem, codes) in [
        ("login-btn-4821", "login", &["4821"][..]),
        ("Card_title__x7Ab2", "cardtitle", &["x7ab2"]),
        (
            "row-0b9e3c52-5a1f-4c6e-9d27-81f0a6b3c4de",
            "row",
            &["0b9e3c52-5a1f-4c6e-9d27-81f0a6b3c4de"],
        ),
        ("email-:r1a:", "email", &[":r1a:"]),
        ("address1Line", "addressline", &["1"]),
        ("decade-facade", "decadefacade", &[]),
    ] {
        let identifier = Identifier::parse(text);
        assert_eq!(identifier.stem(), stem);
        assert_eq!(identifier.codes, codes);
    }
}

#[test]
fn spelling_key_ignores_spelling_but_not_meaning() {
    for (a, b) in
        [("E-mail:", "Email"), ("Log in", "LOGIN"), ("Q&A", "Q and A"), ("Colour", "Color")]
    {
        assert_eq!(spelling_key(a), spelling_key(b));
    }
    for (a, b) in
        [("1.50", "150"), ("-5", "5"), ("$5", "€5"), ("C++", "C"), ("Publish", "Unpublish")]
    {
        assert_ne!(spelling_key(a), spelling_key(b));
    }
}
