//! A US keyboard: key names, and the events that pressing them makes.

use std::collections::HashSet;

use super::mac_editing;
use crate::protocol::cdp::commands::input::{DispatchKeyEventParams, DispatchKeyEventType};

pub(super) const ALT: i64 = 1;
pub(super) const CONTROL: i64 = 2;
pub(super) const META: i64 = 4;
pub(super) const SHIFT: i64 = 8;

/// The values of a key event's `location`, where that is not 0.
const ON_THE_LEFT: i64 = 1;
const ON_THE_RIGHT: i64 = 2;
const ON_THE_NUMPAD: i64 = 3;

/// Name, Windows key code, and the modifier bit that it sets.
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

/// Code, Windows key code, and the characters without and with Shift.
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

#[derive(Clone, Debug, Default)]
struct Key {
    name: String,
    code: String,
    key_code: i64,
    modifier: i64,
    location: i64,
    /// What it types without and with Shift.
    letters: Option<[char; 2]>,
    /// It was named `ControlOrMeta`. It is Control until `Chord::on_system` finds a Mac.
    is_meta_on_mac: bool,
}

/// The keys that are down.
#[derive(Default)]
pub(super) struct HeldKeys {
    pub modifiers: i64,
    codes: HashSet<String>,
}

/// Keys that go down in order and come up in reverse, such as `Control+a`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chord(Vec<Key>);

impl Chord {
    /// Fails with a reason for the user.
    pub fn parse(chord: &str) -> Result<Self, String> {
        let (held, last) = match chord.strip_suffix('+') {
            Some(held) if held.is_empty() || held.ends_with('+') => (held, "+"),
            _ => chord.split_at(chord.rfind('+').map_or(0, |at| at + 1)),
        };
        let names = held.split_terminator('+').chain([last]);
        names
            .map(|name| key_named(name).ok_or_else(|| unknown(name)))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// The key that types `letter`, if the keyboard has one.
    pub(super) fn typing(letter: char) -> Option<Self> {
        let key = if "\r\n".contains(letter) { key_named("Enter") } else { key_typing(letter) }?;
        // The same letter is typed whether or not Shift is held.
        Some(Self(vec![Key { letters: key.letters.map(|_| [letter; 2]), ..key }]))
    }

    pub(super) fn ends_in_escape(&self) -> bool {
        self.0.last().is_some_and(|key| key.code == "Escape")
    }

    /// Keys to hold during a click, such as `Control+Shift`.
    pub fn parse_modifiers(chord: &str) -> Result<Self, String> {
        if chord.is_empty() {
            return Ok(Self::default());
        }
        Some(Self::parse(chord)?).filter(|keys| keys.0.iter().all(|key| key.modifier != 0)).ok_or_else(|| {
            format!("{chord:?} is no modifier; those are Alt, Control, ControlOrMeta, Meta and Shift")
        })
    }

    /// The chord with the key that `ControlOrMeta` stands for on the browser's system.
    pub(super) fn on_system(&self, is_mac: bool) -> Self {
        let meta_for = |key: &Key| key_named("Meta").filter(|_| is_mac && key.is_meta_on_mac);
        Self(self.0.iter().map(|key| meta_for(key).unwrap_or_else(|| key.clone())).collect())
    }

    /// The chord but for the modifiers that are down already.
    pub(super) fn without(&self, held: i64) -> Self {
        Self(self.0.iter().filter(|key| key.modifier & held == 0).cloned().collect())
    }

    /// The modifiers that are down, but for those of this chord.
    pub(super) fn other_modifiers(&self, held: &HeldKeys) -> Self {
        let own = self.0.iter().fold(0, |all, key| all | key.modifier);
        let keys = held.codes.iter().filter_map(|code| key_named(code));
        Self(keys.filter(|key| key.modifier & !own != 0).collect())
    }

    /// The keys going down, or coming up, with `held` kept up to date.
    pub(super) fn events(
        &self,
        is_down: bool,
        held: &mut HeldKeys,
        is_mac: bool,
    ) -> Vec<DispatchKeyEventParams> {
        let event = |key: &Key| {
            let is_repeat = if is_down {
                held.modifiers |= key.modifier;
                !held.codes.insert(key.code.clone())
            } else {
                held.modifiers &= !key.modifier;
                held.codes.remove(&key.code);
                false
            };
            let command = mac_editing::command_for(&key.code, held.modifiers);
            DispatchKeyEventParams {
                auto_repeat: Some(is_repeat),
                commands: command.filter(|_| is_down && is_mac).map(|command| vec![command]),
                ..key.event(is_down, held.modifiers)
            }
        };
        let keys = self.on_system(is_mac).0;
        match is_down {
            true => keys.iter().map(event).collect(),
            false => keys.iter().rev().map(event).collect(),
        }
    }
}

impl Key {
    fn event(&self, is_down: bool, modifiers: i64) -> DispatchKeyEventParams {
        let letter = self.letters.map(|letters| letters[usize::from(modifiers & SHIFT != 0)]);
        let name = letter.map_or_else(|| self.name.clone(), String::from);
        let typed = if self.name == "Enter" { Some('\r') } else { letter };
        let text = typed.filter(|_| is_down && modifiers & !SHIFT == 0).map(String::from);
        let kind = match (is_down, &text) {
            (false, _) => DispatchKeyEventType::KeyUp,
            (true, Some(_)) => DispatchKeyEventType::KeyDown,
            (true, None) => DispatchKeyEventType::RawKeyDown,
        };
        DispatchKeyEventParams {
            modifiers: Some(modifiers),
            key: Some(name),
            code: Some(self.code.clone()),
            windows_virtual_key_code: Some(self.key_code),
            location: Some(self.location),
            is_keypad: Some(self.location == ON_THE_NUMPAD),
            unmodified_text: text.clone(),
            text,
            ..DispatchKeyEventParams::new(kind)
        }
    }
}

fn printable_keys() -> impl Iterator<Item = Key> {
    let key = |code: String, key_code, letters| Key {
        code,
        key_code,
        letters: Some(letters),
        ..Key::default()
    };
    let letters =
        ('A'..='Z').map(move |c| key(format!("Key{c}"), c as i64, [c.to_ascii_lowercase(), c]));
    let digits = ('0'..='9').zip(")!@#$%^&*(".chars());
    let digits =
        digits.map(move |(digit, sign)| key(format!("Digit{digit}"), digit as i64, [digit, sign]));
    let signs = PUNCTUATION
        .iter()
        .map(move |(code, number, letters)| key((*code).to_owned(), *number, *letters));
    letters.chain(digits).chain(signs)
}

fn key_typing(letter: char) -> Option<Key> {
    let mut key =
        printable_keys().find(|key| key.letters.is_some_and(|both| both.contains(&letter)))?;
    key.letters = key.letters.map(|[_, shifted]| [letter, shifted]);
    Some(key)
}

fn key_named(name: &str) -> Option<Key> {
    let mut letters = name.chars();
    if let (Some(letter), None) = (letters.next(), letters.next()) {
        let foreign = || Key { letters: Some([letter; 2]), ..Key::default() };
        if "\r\n".contains(letter) {
            return key_named("Enter");
        }
        return key_typing(letter).or_else(|| (!letter.is_control()).then(foreign));
    }
    let name = match name {
        "ControlOrMeta" => return Some(Key { is_meta_on_mac: true, ..key_named("Control")? }),
        "ShiftLeft" | "ControlLeft" | "AltLeft" | "MetaLeft" => name.trim_end_matches("Left"),
        "ShiftRight" | "ControlRight" | "AltRight" | "MetaRight" => {
            let left = key_named(name.trim_end_matches("Right"))?;
            // Only Meta has a key code for each side.
            let key_code = left.key_code + i64::from(left.modifier == META);
            return Some(Key { code: name.to_owned(), key_code, location: ON_THE_RIGHT, ..left });
        }
        _ => name,
    };
    let function_keys = (1..=12).map(|number| (format!("F{number}"), 111 + number, 0));
    let named =
        NAMED_KEYS.iter().map(|(name, key_code, bit)| ((*name).to_owned(), *key_code, *bit));
    match named.chain(function_keys).find(|(known, ..)| known == name) {
        Some((name, key_code, modifier)) => {
            let (code, location) = if modifier == 0 {
                (name.clone(), 0)
            } else {
                (format!("{name}Left"), ON_THE_LEFT)
            };
            Some(Key { name, code, key_code, modifier, location, ..Key::default() })
        }
        None => printable_keys().find(|key| key.code == name).or_else(|| numpad_key(name)),
    }
}

/// The numpad has Num Lock on, as a person's has.
fn numpad_key(code: &str) -> Option<Key> {
    let on_numpad = |key| Key { code: code.to_owned(), location: ON_THE_NUMPAD, ..key };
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
            .and_then(|it| Some((96 + i64::from(it.to_digit(10)?), it)))?,
    };
    Some(on_numpad(Key { key_code, letters: Some([letter; 2]), ..Key::default() }))
}

fn unknown(name: &str) -> String {
    let likeness = |known: &&str| strsim::jaro_winkler(&name.to_lowercase(), &known.to_lowercase());
    let known = NAMED_KEYS.iter().map(|(name, ..)| *name).chain(["Space"]);
    let nearest = known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
    format!(
        "there is no key {name:?}; did you mean {nearest:?}? To type text, use press_sequentially()"
    )
}
