//! The healer's reading of words. Its decisions are tested on real pages, in `tests/browser`.

use super::identifier::Identifier;
use super::words::{spelled_alike, words};

#[test]
fn words_part_at_case_punctuation_and_digits() {
    assert_eq!(words("parseHTMLTable2_größe"), ["parse", "html", "table", "2", "größe"]);
}

#[test]
fn codes_are_told_from_words() {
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
fn only_spelling_is_left_out_of_a_text() {
    for (a, b) in
        [("E-mail:", "Email"), ("Log in", "LOGIN"), ("Q&A", "Q and A"), ("Colour", "Color")]
    {
        assert_eq!(spelled_alike(a), spelled_alike(b));
    }
    for (a, b) in
        [("1.50", "150"), ("-5", "5"), ("$5", "€5"), ("C++", "C"), ("Publish", "Unpublish")]
    {
        assert_ne!(spelled_alike(a), spelled_alike(b));
    }
}
