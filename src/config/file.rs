//! Finds and reads `mendwright.toml`.

use std::fs;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use super::values::Value;
use super::{Settings, SettingsError, WebServer, keys};

const FILE_NAME: &str = "mendwright.toml";

/// With `false`, the files in the folders above do not apply. Only a file can have this key.
const INHERIT: &str = "inherit";

/// The settings files that apply to a package, from the workspace root's down to its own.
pub(super) fn find(package_dir: &Path) -> Vec<PathBuf> {
    let levels_to_root = package_dir.ancestors().position(is_workspace_root).unwrap_or(0);
    let folders = package_dir.ancestors().take(levels_to_root + 1);
    let paths = folders.map(|folder| folder.join(FILE_NAME));
    // A link whose target is missing is kept, so that it is an error and not silently skipped.
    let mut paths: Vec<_> = paths.filter(|path| path.symlink_metadata().is_ok()).collect();
    if let Some(last) = paths.iter().position(|path| refuses_to_inherit(path)) {
        paths.truncate(last + 1);
    }
    paths.reverse();
    paths
}

/// A file with a mistake counts as inheriting. `apply` reports the mistake.
fn refuses_to_inherit(path: &Path) -> bool {
    let inherits = |file: File<'_>| inherits(file.parse().ok()?.get(INHERIT)?.get_ref()).ok();
    File::read(path).ok().and_then(inherits) == Some(false)
}

fn inherits(value: &DeValue<'_>) -> Result<bool, String> {
    plain_value(value)?.boolean()
}

fn is_workspace_root(folder: &Path) -> bool {
    fs::read_to_string(folder.join("Cargo.toml")).is_ok_and(|manifest| {
        DeTable::parse(&manifest).is_ok_and(|table| table.get_ref().contains_key("workspace"))
    })
}

/// Applies one file on top of those in the folders above it.
pub(super) fn apply(settings: &mut Settings, path: &Path) -> Result<(), SettingsError> {
    let file = File::read(path)?;
    let table = file.parse()?;
    let has = |key| table.keys().any(|name| name.get_ref().split('.').next() == Some(key));
    let has_app = settings.base_url.is_some()
        || settings.base_url_template.is_some()
        || !settings.web_servers.is_empty();
    if has_app && (has("base_url") || has("web_server")) {
        // These were given for the inherited app, and this file names another.
        settings.profile.http_credentials = None;
        settings.profile.extra_http_headers.clear();
    }
    if has("web_server") {
        // An inherited base URL would send the tests to another app than this file starts.
        settings.web_servers.clear();
        (settings.base_url, settings.base_url_template) = (None, None);
    }
    let model_address = |settings: &Settings| (settings.ai.provider, settings.ai.base_url.clone());
    let (inherited_address, inherited_key) =
        (model_address(settings), settings.ai.api_key_env.take());
    file.apply_table(settings, &table, "")?;
    // An API key was named for one address, and must not follow the model to another.
    if settings.ai.api_key_env.is_none() && model_address(settings) == inherited_address {
        settings.ai.api_key_env = inherited_key;
    }
    Ok(())
}

/// Notepad and PowerShell write byte order marks and UTF-16. Bytes of a legacy code page become
/// U+FFFD, which does no harm in a comment and is refused in a value.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
        String::from_utf16_lossy(&units)
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

/// Puts the slips that people make by hand in plainer words than the parser's.
fn syntax_problem(line: &str, message: &str) -> String {
    let value = line.split_once('=').map(|(_, value)| value.trim());
    let advice = if line.contains(['“', '”', '‘', '’', '„']) {
        "use straight quotes, not typographic ones"
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{202f}', '\u{feff}']) {
        "the line holds a no-break or invisible space; type it again"
    } else if line.starts_with("<<<<<<<") {
        "the file holds an unresolved merge conflict"
    } else if value.is_some_and(|value| value.starts_with('"') && value.contains('\\')) {
        "for a path with backslashes, use single quotes"
    } else if message.contains("duplicate") {
        "keep only one of the two"
    } else if value.is_some_and(|value| !value.starts_with(['"', '\'', '[', '{'])) {
        "text and durations need quotes, as in timeout = \"5s\""
    } else {
        "settings are written as key = \"value\", and comments start with #"
    };
    format!("{message}; {advice}")
}

struct File<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> File<'a> {
    fn read(path: &'a Path) -> Result<Self, SettingsError> {
        let bytes = fs::read(path).map_err(|error| SettingsError {
            place: path.display().to_string(),
            problem: format!("cannot be read: {error}"),
        })?;
        Ok(Self { path, text: decode(&bytes).replace("\r\n", "\n").replace('\r', "\n") })
    }

    fn parse(&self) -> Result<DeTable<'_>, SettingsError> {
        DeTable::parse(&self.text).map(|table| table.into_inner()).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let (_, line) = self.line_at(offset);
            self.error_at(offset, syntax_problem(line, error.message()))
        })
    }

    fn apply_table(
        &self,
        settings: &mut Settings,
        table: &DeTable<'_>,
        prefix: &str,
    ) -> Result<(), SettingsError> {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(name, _)| (name.get_ref() != keys::DEVICE, name.span().start));
        for (name, value) in entries {
            let key = format!("{prefix}{}", name.get_ref());
            let fail = |problem| self.error_at(name.span().start, problem);
            let bad_value = |problem: &str| fail(format!("bad value for `{key}`: {problem}"));
            match value.get_ref() {
                flag if key == INHERIT => {
                    inherits(flag).map_err(|problem| bad_value(&problem))?;
                }
                DeValue::Table(server) if key == "web_server" => {
                    self.add_server(settings, server, name.span().start)?;
                }
                DeValue::Array(servers) if key == "web_server" => {
                    for server in servers.iter() {
                        let table = server.get_ref().as_table();
                        let table = table.ok_or_else(|| fail(keys::unknown(&key)))?;
                        self.add_server(settings, table, server.span().start)?;
                    }
                }
                DeValue::Table(inner) if !keys::all().contains(&key) => {
                    let prefix = format!("{key}.");
                    if inner.is_empty() && !keys::all().iter().any(|key| key.starts_with(&prefix)) {
                        return Err(fail(keys::unknown(&key)));
                    }
                    self.apply_table(settings, inner, &prefix)?;
                }
                other => {
                    let value = plain_value(other).map_err(bad_value)?;
                    keys::set(settings, &key, &value, self.folder()).map_err(fail)?;
                }
            }
        }
        Ok(())
    }

    fn add_server(
        &self,
        settings: &mut Settings,
        table: &DeTable<'_>,
        offset: usize,
    ) -> Result<(), SettingsError> {
        let web_servers = vec![WebServer::new(self.folder())];
        let mut alone = Settings { web_servers, ..Settings::default() };
        self.apply_table(&mut alone, table, "web_server.")?;
        let checked = alone.web_servers[0].check(&settings.web_servers);
        checked.map_err(|problem| self.error_at(offset, problem.to_owned()))?;
        settings.web_servers.append(&mut alone.web_servers);
        Ok(())
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn line_at(&self, offset: usize) -> (usize, &str) {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        let index = before.iter().filter(|byte| **byte == b'\n').count();
        (index + 1, self.text.lines().nth(index).unwrap_or_default())
    }

    fn error_at(&self, offset: usize, problem: String) -> SettingsError {
        let (number, _) = self.line_at(offset);
        SettingsError { place: format!("{}:{number}", self.path.display()), problem }
    }
}

fn plain_value(value: &DeValue<'_>) -> Result<Value, &'static str> {
    match value {
        DeValue::Array(items) => {
            let items = items.iter().map(|item| scalar(item.get_ref()));
            Ok(Value::List(items.collect::<Result<_, _>>()?))
        }
        DeValue::Table(table) => {
            let pairs = table
                .iter()
                .map(|(name, value)| Ok((name.get_ref().to_string(), scalar(value.get_ref())?)));
            Ok(Value::Table(pairs.collect::<Result<_, &str>>()?))
        }
        other => scalar(other).map(Value::Text),
    }
}

fn scalar(value: &DeValue<'_>) -> Result<String, &'static str> {
    match value {
        DeValue::String(text) if text.contains('\u{fffd}') => {
            Err("it is not valid UTF-8; save the file as UTF-8")
        }
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => Ok(number.to_string()),
        DeValue::Float(number) => Ok(number.to_string()),
        DeValue::Boolean(flag) => Ok(flag.to_string()),
        _ => Err("expected text in quotes, a number, true or false"),
    }
}
