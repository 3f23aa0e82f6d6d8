//! Corrupts valid input at random, for the fuzz tests of the parsers in the library and in the
//! command. Those tests include this file with `#[path]`.

/// Text to insert, chosen because parsers tend to mishandle it.
const PIECES: &[&str] = &[
    "\"",
    "'",
    "\\",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "/",
    "*",
    "+",
    "-",
    ":",
    ",",
    "=",
    ">>",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\0",
    "é",
    "ß",
    "İ",
    "😀",
    "\u{feff}",
    "%",
    "#",
    "-1",
    "1e999",
    "18446744073709551616",
    "18446744073709551615",
    "999999",
    "nan",
    "null",
    "\\ud83d",
    ":not(",
    "{port}",
];

/// Returns one of `samples` with one to three random edits. The same seed gives the same result.
pub fn damaged(samples: &[&str], seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text: Vec<char> = samples[random.usize(..samples.len())].chars().collect();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=text.len());
        let end = (start + random.usize(..4)).min(text.len());
        let piece = PIECES[random.usize(..PIECES.len())];
        match random.u8(..20) {
            0 => drop(text.splice(start..end, piece.repeat(3000).chars())),
            1..4 => text.truncate(start),
            4..8 => drop(text.drain(start..end)),
            _ => drop(text.splice(start..end, piece.chars())),
        }
    }
    String::from_iter(text)
}
