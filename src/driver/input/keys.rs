//! Models a US keyboard: parses key names such as `Control+a`, and builds the key events for
//! pressing and releasing those keys.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::protocol::KeyEvent;
use crate::protocol::modifiers::{ALT, CONTROL, META, SHIFT};

/// Values of a key event's `location`. Keys that exist only once have the location 0.
const ON_THE_LEFT: i64 = 1;
const ON_THE_RIGHT: i64 = 2;
const ON_THE_NUMPAD: i64 = 3;

/// The keys that type no printable character: the name, the Windows key code, and the modifier bit
/// that the key sets.
const NAMED_KEYS: &[(&str, i64, i64)] = &[
    ("AltGraph", 225, 0),
    ("PrintScreen", 44, 0),
    ("Backspace", 8, 0),
    ("Tab", 9, 0),
    ("Enter", 13, 0),
    ("Shift", 16, SHIFT),
    ("Control", 17, CONTROL),
    ("Alt", 18, ALT),
    ("Pause", 19, 0),
    ("CapsLock", 20, 0),
    ("Escape", 27, 0),
    ("PageUp", 33, 0),
    ("PageDown", 34, 0),
    ("End", 35, 0),
    ("Home", 36, 0),
    ("ArrowLeft", 37, 0),
    ("ArrowUp", 38, 0),
    ("ArrowRight", 39, 0),
    ("ArrowDown", 40, 0),
    ("Insert", 45, 0),
    ("Delete", 46, 0),
    ("Meta", 91, META),
    ("ContextMenu", 93, 0),
    ("NumLock", 144, 0),
    ("ScrollLock", 145, 0),
    ("AudioVolumeMute", 173, 0),
    ("AudioVolumeDown", 174, 0),
    ("AudioVolumeUp", 175, 0),
    ("MediaTrackNext", 176, 0),
    ("MediaTrackPrevious", 177, 0),
    ("MediaStop", 178, 0),
    ("MediaPlayPause", 179, 0),
];

/// The punctuation keys: the `code`, the Windows key code, and the characters without and with
/// Shift.
const PUNCTUATION: &[(&str, i64, [char; 2])] = &[
    ("Space", 32, [' ', ' ']),
    ("Semicolon", 186, [';', ':']),
    ("Equal", 187, ['=', '+']),
    ("Comma", 188, [',', '<']),
    ("Minus", 189, ['-', '_']),
    ("Period", 190, ['.', '>']),
    ("Slash", 191, ['/', '?']),
    ("Backquote", 192, ['`', '~']),
    ("BracketLeft", 219, ['[', '{']),
    ("Backslash", 220, ['\\', '|']),
    ("BracketRight", 221, [']', '}']),
    ("Quote", 222, ['\'', '"']),
];

/// One key, with the values that its events carry.
#[derive(Clone, Debug, Default)]
struct KeyDefinition {
    name: String,
    code: String,
    key_code: i64,
    /// The modifier bit that the key sets, or 0 if the key is not a modifier.
    modifier: i64,
    location: i64,
    /// The characters that the key types without and with Shift.
    letters: Option<[char; 2]>,
    /// Whether the test named the key `ControlOrMeta`. Such a key is Control, unless
    /// `Chord::on_system` replaces it for a Mac.
    is_meta_on_mac: bool,
}

/// The keys that are down.
#[derive(Default)]
pub(super) struct HeldKeys {
    modifiers: i64,
    codes: HashSet<String>,
}

impl HeldKeys {
    /// Returns the bits of the modifier keys that are down.
    pub fn modifiers(&self) -> i64 {
        self.modifiers
    }
}

/// Keys that go down in order and come up in reverse, such as `Control+a`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chord(Vec<KeyDefinition>);

impl Chord {
    /// Parses key names that are joined by `+`. The error is a message for the user.
    pub fn parse(chord: &str) -> Result<Self, String> {
        let (held, last) = match chord.strip_suffix('+') {
            Some(held) if held.is_empty() || held.ends_with('+') => (held, "+"),
            _ => chord.split_at(chord.rfind('+').map_or(0, |at| at + 1)),
        };
        let parse_key = |name| key_named(name).ok_or_else(|| unknown_key_message(name));
        let mut keys = Vec::new();
        for name in held.split_terminator('+') {
            keys.push(parse_key(name)?);
        }
        keys.push(parse_key(last)?);
        Ok(Self(keys))
    }

    /// Returns the chord that types `letter`, or `None` if the keyboard has no key for that letter.
    pub(in crate::driver) fn typing(letter: char) -> Option<Self> {
        let key = if "\r\n".contains(letter) { key_named("Enter") } else { key_typing(letter) }?;
        // The same letter is typed whether or not Shift is held.
        Some(Self(vec![KeyDefinition { letters: key.letters.map(|_| [letter; 2]), ..key }]))
    }

    pub(in crate::driver) fn ends_in_escape(&self) -> bool {
        self.0.last().is_some_and(|key| key.code == "Escape")
    }

    /// Parses the modifier keys to hold during a click, such as `Control+Shift`. Fails for any
    /// other key.
    pub fn parse_modifiers(chord: &str) -> Result<Self, String> {
        if chord.is_empty() {
            return Ok(Self::default());
        }
        let keys = Self::parse(chord)?;
        if keys.0.iter().any(|key| key.modifier == 0) {
            return Err(format!(
                "{chord:?} is no modifier; those are Alt, Control, ControlOrMeta, Meta and Shift"
            ));
        }
        Ok(keys)
    }

    /// Returns the chord with `ControlOrMeta` replaced by the right key for the browser's operating
    /// system.
    pub(super) fn on_system(&self, is_mac: bool) -> Self {
        let meta_for =
            |key: &KeyDefinition| key_named("Meta").filter(|_| is_mac && key.is_meta_on_mac);
        Self(self.0.iter().map(|key| meta_for(key).unwrap_or_else(|| key.clone())).collect())
    }

    /// Returns the chord without the modifier keys whose bits are in `held`.
    pub(super) fn without(&self, held: i64) -> Self {
        Self(self.0.iter().filter(|key| key.modifier & held == 0).cloned().collect())
    }

    /// Returns the modifier keys that are down and that are not part of this chord.
    pub(super) fn other_modifiers(&self, held: &HeldKeys) -> Self {
        let own = self.0.iter().fold(0, |all, key| all | key.modifier);
        let keys = held.codes.iter().filter_map(|code| key_named(code));
        Self(keys.filter(|key| key.modifier & !own != 0).collect())
    }

    /// Returns the events for pressing the keys (`is_down`) or releasing them, and updates `held`.
    /// Each event comes with the bits of the modifier keys that are down after it.
    pub(super) fn events(
        &self,
        is_down: bool,
        held: &mut HeldKeys,
        is_mac: bool,
    ) -> Vec<(KeyEvent, i64)> {
        let event = |key: &KeyDefinition| {
            let is_repeat = if is_down {
                held.modifiers |= key.modifier;
                !held.codes.insert(key.code.clone())
            } else {
                held.modifiers &= !key.modifier;
                held.codes.remove(&key.code);
                false
            };
            (KeyEvent { is_repeat, ..key.event(is_down, held.modifiers) }, held.modifiers)
        };
        let keys = self.on_system(is_mac).0;
        match is_down {
            true => keys.iter().map(event).collect(),
            false => keys.iter().rev().map(event).collect(),
        }
    }
}

impl KeyDefinition {
    fn event(&self, is_down: bool, modifiers: i64) -> KeyEvent {
        let letter = self.letters.map(|letters| letters[usize::from(modifiers & SHIFT != 0)]);
        let name = letter.map_or_else(|| self.name.clone(), String::from);
        let typed = if self.name == "Enter" { Some('\r') } else { letter };
        let text = typed.filter(|_| is_down && modifiers & !SHIFT == 0).map(String::from);
        KeyEvent {
            is_down,
            key: name,
            code: self.code.clone(),
            key_code: self.key_code,
            location: self.location,
            is_repeat: false,
            text,
        }
    }
}

/// The keys for letters, digits and punctuation.
static PRINTABLE_KEYS: LazyLock<Vec<KeyDefinition>> = LazyLock::new(|| {
    let key = |code: String, key_code, letters| KeyDefinition {
        code,
        key_code,
        letters: Some(letters),
        ..KeyDefinition::default()
    };
    let mut keys = Vec::new();
    for letter in 'A'..='Z' {
        keys.push(key(
            format!("Key{letter}"),
            letter as i64,
            [letter.to_ascii_lowercase(), letter],
        ));
    }
    for (digit, sign) in ('0'..='9').zip(")!@#$%^&*(".chars()) {
        keys.push(key(format!("Digit{digit}"), digit as i64, [digit, sign]));
    }
    for (code, key_code, letters) in PUNCTUATION {
        keys.push(key((*code).to_owned(), *key_code, *letters));
    }
    keys
});

/// Returns the key that has `letter` as one of its two characters. The returned key types `letter`
/// even without Shift: for `A` it types `A`, and for `a` it types `a`, or `A` with Shift.
fn key_typing(letter: char) -> Option<KeyDefinition> {
    let mut key = PRINTABLE_KEYS
        .iter()
        .find(|key| key.letters.is_some_and(|both| both.contains(&letter)))?
        .clone();
    key.letters = key.letters.map(|[_, shifted]| [letter, shifted]);
    Some(key)
}

/// Returns the key for a single character, a name such as `Enter`, or a code such as `KeyA`.
fn key_named(name: &str) -> Option<KeyDefinition> {
    let mut letters = name.chars();
    if let (Some(letter), None) = (letters.next(), letters.next()) {
        let foreign = || KeyDefinition { letters: Some([letter; 2]), ..KeyDefinition::default() };
        if "\r\n".contains(letter) {
            return key_named("Enter");
        }
        return key_typing(letter).or_else(|| (!letter.is_control()).then(foreign));
    }
    let name = match name {
        "ControlOrMeta" => {
            return Some(KeyDefinition { is_meta_on_mac: true, ..key_named("Control")? });
        }
        "ShiftLeft" | "ControlLeft" | "AltLeft" | "MetaLeft" => name.trim_end_matches("Left"),
        "ShiftRight" | "ControlRight" | "AltRight" | "MetaRight" => {
            let left = key_named(name.trim_end_matches("Right"))?;
            // Only Meta has a key code for each side.
            let key_code = left.key_code + i64::from(left.modifier == META);
            return Some(KeyDefinition {
                code: name.to_owned(),
                key_code,
                location: ON_THE_RIGHT,
                ..left
            });
        }
        _ => name,
    };
    match key_code_and_modifier(name) {
        Some((key_code, modifier)) => {
            let name = name.to_owned();
            let (code, location) = if modifier == 0 {
                (name.clone(), 0)
            } else {
                (format!("{name}Left"), ON_THE_LEFT)
            };
            Some(KeyDefinition {
                name,
                code,
                key_code,
                modifier,
                location,
                ..KeyDefinition::default()
            })
        }
        None => {
            PRINTABLE_KEYS.iter().find(|key| key.code == name).cloned().or_else(|| numpad_key(name))
        }
    }
}

/// Returns the key code and the modifier bit for one of [`NAMED_KEYS`], or for `F1` to `F12`.
fn key_code_and_modifier(name: &str) -> Option<(i64, i64)> {
    if let Some((_, key_code, modifier)) = NAMED_KEYS.iter().find(|(known, ..)| *known == name) {
        return Some((*key_code, *modifier));
    }
    let number = (1..13).find(|number| format!("F{number}") == name)?;
    Some((111 + number, 0))
}

/// Returns the key for a code such as `Numpad1`. Num Lock is on, as on most people's keyboards.
fn numpad_key(code: &str) -> Option<KeyDefinition> {
    let on_numpad = |key| KeyDefinition { code: code.to_owned(), location: ON_THE_NUMPAD, ..key };
    let (key_code, letter) = match code.strip_prefix("Numpad")? {
        "Enter" => return key_named("Enter").map(on_numpad),
        "Multiply" => (106, '*'),
        "Add" => (107, '+'),
        "Subtract" => (109, '-'),
        "Decimal" => (110, '.'),
        "Divide" => (111, '/'),
        digit => digit
            .parse::<char>()
            .ok()
            .and_then(|digit| Some((96 + i64::from(digit.to_digit(10)?), digit)))?,
    };
    Some(on_numpad(KeyDefinition {
        key_code,
        letters: Some([letter; 2]),
        ..KeyDefinition::default()
    }))
}

fn unknown_key_message(name: &str) -> String {
    let similarity =
        |known: &str| strsim::jaro_winkler(&name.to_lowercase(), &known.to_lowercase());
    // Of equally similar names, "Space" wins, and then the one that is listed last.
    let mut nearest = "Space";
    for (known, ..) in NAMED_KEYS.iter().rev() {
        if similarity(known) > similarity(nearest) {
            nearest = known;
        }
    }
    format!(
        "there is no key {name:?}; did you mean {nearest:?}? To type text, use press_sequentially()"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the `key` of each event.
    fn names(chord: &str, is_down: bool, held: &mut HeldKeys, is_mac: bool) -> Vec<String> {
        let events = Chord::parse(chord).unwrap().events(is_down, held, is_mac);
        events.into_iter().map(|(event, _)| event.key).collect()
    }

    #[test]
    fn keys_go_down_in_order_and_come_up_in_reverse() {
        let mut held = HeldKeys::default();
        assert_eq!(names("Shift+a", true, &mut held, false), ["Shift", "A"]);
        assert_eq!(held.modifiers(), SHIFT);
        assert_eq!(names("Shift+a", false, &mut held, false), ["A", "Shift"]);
        assert_eq!(held.modifiers(), 0);
    }

    #[test]
    fn a_plus_at_the_end_is_a_key() {
        assert_eq!(names("Control++", true, &mut HeldKeys::default(), false), ["Control", "+"]);
    }

    #[test]
    fn control_or_meta_depends_on_the_system() {
        assert_eq!(names("ControlOrMeta", true, &mut HeldKeys::default(), false), ["Control"]);
        assert_eq!(names("ControlOrMeta", true, &mut HeldKeys::default(), true), ["Meta"]);
    }

    #[test]
    fn wrong_keys_are_refused() {
        assert!(Chord::parse("Entr").unwrap_err().contains("did you mean \"Enter\""));
        assert!(Chord::parse_modifiers("Shift+a").is_err());
    }
}
