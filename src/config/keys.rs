//! Lists the key of every setting, such as `settle.timeout`, with the code that parses its value
//! and stores it in [`Settings`]. Settings files, environment variables and the arguments of a
//! test's attribute all go through [`set`].
//!
//! The *memory files*, which `memory` and `memory_dir` are about, describe the elements that each
//! test's passing runs used.

use std::path::Path;

use super::Isolation;
use super::settings::{ActionKind, HealMode, MemoryMode, Settings, TraceMode};
use super::values::{Value, ValueResult, closest_spelling};
use super::web_server::WebServer;
use super::{ColorScheme, Engine, ModelApi, Proxy, browser_args, projects};

/// Parses a value and stores it in the settings. The path is the folder that relative paths start
/// from. An error says what is wrong with the value.
type Setter = fn(&mut Settings, &Value, &Path) -> Result<(), String>;

// In these lists of modes, the order matters: `true` selects the first and `false` the last.
const HEAL_MODES: &[(&str, HealMode)] = &[
    ("on", HealMode::On),
    ("strict", HealMode::Strict),
    ("try", HealMode::Try),
    ("off", HealMode::Off),
];

const MEMORY_MODES: &[(&str, MemoryMode)] =
    &[("update", MemoryMode::Update), ("read", MemoryMode::Read), ("off", MemoryMode::Off)];

const TRACE_MODES: &[(&str, TraceMode)] = &[
    ("always", TraceMode::Always),
    ("on-trouble", TraceMode::Trouble),
    ("never", TraceMode::Never),
];

const VIDEO_MODES: &[(&str, TraceMode)] =
    &[("always", TraceMode::Always), ("on-trouble", TraceMode::Trouble), ("off", TraceMode::Never)];
const APIS: &[(&str, ModelApi)] = &[
    ("openai", ModelApi::OpenAi),
    ("anthropic", ModelApi::Anthropic),
    ("gemini", ModelApi::Gemini),
];

const ISOLATIONS: &[(&str, Isolation)] =
    &[("context", Isolation::Context), ("process", Isolation::Process)];

const REDUCED_MOTION_VALUES: &[(&str, bool)] = &[("reduce", true), ("no-preference", false)];

/// The key of the `device` preset. Within each source of settings, such as one file, this key is
/// applied first, so that keys such as `viewport` can override a part of the preset.
pub(super) const DEVICE: &str = "device";

/// The retry settings that can also be given for one kind of action, as in `retry.click.attempts`.
const RETRY_FIELDS: [&str; 3] = ["attempts", "initial_delay", "max_delay"];

/// Every key with its setter, except for the `retry.KIND.*` keys. In the closures, `s` is the
/// settings, `v` the value (raw, then parsed), `b` the base folder and `w` a web server.
const SETTERS: &[(&str, Setter)] = &[
    ("base_url", |s, v, _| v.base_url_or_template().map(|v| (s.base_url, s.base_url_template) = v)),
    ("project", |s, v, _| projects::parse_name(v).map(|v| s.project = Some(v))),
    ("timeout", |s, v, _| v.positive_duration().map(|v| s.timeout = v)),
    ("navigation_timeout", |s, v, _| v.positive_duration().map(|v| s.navigation_timeout = v)),
    ("test_timeout", |s, v, _| v.positive_duration().map(|v| s.test_timeout = v)),
    ("viewport", |s, v, _| v.viewport().map(|v| s.viewport = v)),
    ("retries", |s, v, _| v.number().map(|v| s.retries = v)),
    ("test_id_attribute", |s, v, _| v.attribute_names().map(|v| s.test_id_attribute = v)),
    (DEVICE, |s, v, _| v.device().map(|(device, is_landscape)| device.apply(s, is_landscape))),
    ("device_scale_factor", |s, v, _| v.scale_factor().map(|v| s.profile.device_scale_factor = v)),
    ("is_mobile", |s, v, _| v.boolean().map(|v| s.profile.is_mobile = v)),
    ("has_touch", |s, v, _| v.boolean().map(|v| s.profile.has_touch = v)),
    ("user_agent", |s, v, _| v.user_agent().map(|v| s.profile.user_agent = Some(v))),
    ("locale", |s, v, _| v.locale().map(|v| s.profile.locale = v)),
    ("timezone_id", |s, v, _| v.non_empty_text().map(|v| s.profile.timezone_id = v)),
    ("color_scheme", |s, v, _| v.one_of(ColorScheme::BY_NAME).map(|v| s.profile.color_scheme = v)),
    ("reduced_motion", |s, v, _| {
        v.one_of_or_boolean(REDUCED_MOTION_VALUES).map(|v| s.profile.reduced_motion = v)
    }),
    ("geolocation", |s, v, _| v.geolocation().map(|v| s.profile.geolocation = Some(v))),
    ("permissions", |s, v, _| v.permissions().map(|v| s.profile.permissions = v)),
    ("offline", |s, v, _| v.boolean().map(|v| s.profile.offline = v)),
    ("extra_http_headers", |s, v, _| v.headers().map(|v| s.profile.extra_http_headers = v)),
    ("http_credentials", |s, v, _| v.credentials().map(|v| s.profile.http_credentials = Some(v))),
    ("app_origins", |s, v, _| v.origins().map(|v| s.profile.app_origins = v)),
    ("storage_state", |s, v, base| v.path(base).map(|v| s.profile.storage_state = Some(v))),
    ("allowed_hosts", |s, v, _| v.hosts().map(|v| s.profile.allowed_hosts = Some(v))),
    ("proxy", |s, v, _| Proxy::parse(v.text()?).map(|v| s.profile.proxy = Some(v))),
    ("proxy_bypass", |s, v, _| v.hosts().map(|v| s.profile.proxy_bypass = v)),
    ("ignore_https_errors", |s, v, _| v.boolean().map(|v| s.profile.ignore_https_errors = v)),
    ("java_script_enabled", |s, v, _| v.boolean().map(|v| s.profile.java_script_enabled = v)),
    ("web_server.name", |s, v, b| {
        v.non_empty_text().map(|v| set_each(s, b, |w| w.name = v.clone()))
    }),
    ("web_server.enabled", |s, v, b| v.boolean().map(|v| set_each(s, b, |w| w.enabled = v))),
    ("web_server.url", |s, v, b| v.server_url().map(|v| set_each(s, b, |w| w.url = v.clone()))),
    ("web_server.env", |s, v, b| v.pairs().map(|v| set_each(s, b, |w| w.env.extend(v.clone())))),
    ("web_server.cwd", |s, v, b| v.path(b).map(|v| set_each(s, b, |w| w.cwd = v.clone()))),
    ("web_server.timeout", |s, v, b| {
        v.positive_duration().map(|v| set_each(s, b, |w| w.timeout = v))
    }),
    ("web_server.reuse", |s, v, b| v.boolean().map(|v| set_each(s, b, |w| w.reuse = v))),
    ("web_server.build", |s, v, b| {
        v.non_empty_text().map(|v| set_each(s, b, |w| w.build = Some(v.clone())))
    }),
    ("web_server.command", |s, v, b| {
        v.non_empty_text().map(|v| set_each(s, b, |w| w.command = v.clone()))
    }),
    ("engine", |s, v, _| engine(v).map(|v| s.engine = Some(v))),
    ("browser", |s, v, base| v.program(base).map(|v| s.browser = Some(v))),
    ("browser_args", |s, v, _| browser_args::parse(v).map(|v| s.browser_args = v)),
    ("sandbox", |s, v, _| v.boolean().map(|v| s.sandbox = Some(v))),
    ("headful", |s, v, _| v.boolean().map(|v| s.headful = v)),
    ("slow_mo", |s, v, _| v.duration().map(|v| s.slow_mo = v)),
    ("heal", |s, v, _| v.one_of_or_boolean(HEAL_MODES).map(|v| s.heal = v)),
    ("memory", |s, v, _| v.one_of_or_boolean(MEMORY_MODES).map(|v| s.memory = v)),
    // The path is left relative, and is later joined to each package's folder. So the packages of a
    // workspace keep separate memory files even if they share one settings file.
    ("memory_dir", |s, v, _| v.path(Path::new("")).map(|v| s.memory_dir = v)),
    ("output_dir", |s, v, base| v.path(base).map(|v| s.output_dir = Some(v))),
    ("trace", |s, v, _| v.one_of_or_boolean(TRACE_MODES).map(|v| s.trace = v)),
    ("video", |s, v, _| v.one_of_or_boolean(VIDEO_MODES).map(|v| s.video = v)),
    ("keep_runs", |s, v, _| v.positive_number().map(|v| s.keep_runs = v)),
    ("run_id", |s, v, _| v.non_empty_text().map(|v| s.run_id = Some(v))),
    ("encrypt_to", |s, v, _| v.recipients().map(|v| s.encrypt_to = v)),
    ("identity", |s, v, base| v.identity_file(base).map(|v| s.identity = Some(v))),
    ("install.dir", |s, v, base| v.path(base).map(|v| s.install_dir = Some(v))),
    ("install.mirror", |s, v, _| v.web_url().map(|v| s.install_mirror = Some(v))),
    ("retry.attempts", |s, v, _| v.positive_number().map(|v| s.retry.attempts = v)),
    ("retry.initial_delay", |s, v, _| v.duration().map(|v| s.retry.initial_delay = v)),
    ("retry.max_delay", |s, v, _| v.duration().map(|v| s.retry.max_delay = v)),
    ("settle.timeout", |s, v, _| v.duration().map(|v| s.settle.timeout = v)),
    ("settle.poll_interval", |s, v, _| v.positive_duration().map(|v| s.settle.poll_interval = v)),
    ("settle.stable_frames", |s, v, _| v.positive_number().map(|v| s.settle.stable_frames = v)),
    ("settle.ignore", |s, v, _| v.wildcard_patterns().map(|v| s.settle.ignore = v)),
    ("page_errors.fail", |s, v, _| v.boolean().map(|v| s.page_errors.fail = v)),
    ("page_errors.allow", |s, v, _| v.wildcard_patterns().map(|v| s.page_errors.allow = v)),
    ("ai.enabled", |s, v, _| v.boolean().map(|v| s.ai.enabled = v)),
    ("ai.provider", |s, v, _| v.one_of(APIS).map(|v| s.ai.first.provider = Some(v))),
    ("ai.model", |s, v, _| v.non_empty_text().map(|v| s.ai.first.model = Some(v))),
    ("ai.base_url", |s, v, _| v.web_url().map(|v| s.ai.first.base_url = Some(v))),
    ("ai.api_key_env", |s, v, _| v.non_empty_text().map(|v| s.ai.first.api_key_env = Some(v))),
    ("ai.timeout", |s, v, _| v.positive_duration().map(|v| s.ai.timeout = v)),
    ("ai.retry_limit", |s, v, _| v.number().map(|v| s.ai.retry_limit = v)),
    ("ai.vision_matching", |s, v, _| v.boolean().map(|v| s.ai.vision_matching = v)),
    ("ai.alternative_plans", |s, v, _| v.boolean().map(|v| s.ai.alternative_plans = v)),
    ("ai.validate_steps", |s, v, _| v.boolean().map(|v| s.ai.validate_steps = v)),
    ("ai.min_confidence", |s, v, _| v.fraction().map(|v| s.ai.min_confidence = v)),
    ("ai.max_calls_per_test", |s, v, _| v.number().map(|v| s.ai.max_calls_per_test = v)),
    ("ai.max_calls_per_run", |s, v, _| v.number().map(|v| s.ai.max_calls_per_run = v)),
    ("ai.max_output_tokens", |s, v, _| {
        v.positive_number().map(|v| s.ai.first.max_output_tokens = Some(v))
    }),
    ("ai.extra_body", |s, v, _| v.json_object().map(|v| s.ai.first.extra_body = v)),
    ("ai.mask", |s, v, _| v.selectors().map(|v| s.ai.mask.extend(v))),
    ("ai.second.provider", |s, v, _| v.one_of(APIS).map(|v| s.ai.second.provider = Some(v))),
    ("ai.second.model", |s, v, _| v.non_empty_text().map(|v| s.ai.second.model = Some(v))),
    ("ai.second.base_url", |s, v, _| v.web_url().map(|v| s.ai.second.base_url = Some(v))),
    ("ai.second.api_key_env", |s, v, _| {
        v.non_empty_text().map(|v| s.ai.second.api_key_env = Some(v))
    }),
    ("ai.second.max_output_tokens", |s, v, _| {
        v.positive_number().map(|v| s.ai.second.max_output_tokens = Some(v))
    }),
    ("ai.second.extra_body", |s, v, _| v.json_object().map(|v| s.ai.second.extra_body = v)),
    ("remote", |s, v, _| v.remote_url().map(|v| s.remote = Some(v))),
    ("remote_capabilities", |s, v, _| v.json_object().map(|v| s.remote_capabilities = v)),
    ("isolation", |s, v, _| v.one_of(ISOLATIONS).map(|v| s.pool.isolation = v)),
    ("pool.concurrency", |s, v, _| v.positive_number().map(|v| s.pool.concurrency = v)),
    ("pool.max_tests", |s, v, _| v.positive_number().map(|v| s.pool.max_tests = v)),
    ("pool.max_age", |s, v, _| v.positive_duration().map(|v| s.pool.max_age = v)),
    ("pool.health_timeout", |s, v, _| v.positive_duration().map(|v| s.pool.health_timeout = v)),
];

/// Calls `set` on every web server, since an environment variable cannot single one out. Adds a
/// server first if the settings have none. A file's `[web_server]` table changes only its own
/// server, because the table is applied to temporary settings that hold no other.
fn set_each(settings: &mut Settings, base: &Path, mut set: impl FnMut(&mut WebServer)) {
    if settings.web_servers.is_empty() {
        settings.web_servers.push(WebServer::new(base));
    }
    for server in &mut settings.web_servers {
        set(server);
    }
}

/// Returns the keys of all settings.
pub(super) fn all() -> Vec<String> {
    let by_kind = ActionKind::BY_NAME
        .iter()
        .flat_map(|(kind, _)| RETRY_FIELDS.map(|field| format!("retry.{kind}.{field}")));
    by_kind.chain(SETTERS.iter().map(|(key, _)| (*key).to_owned())).collect()
}

/// Parses `value` and stores it as the setting `key`. Relative paths start from `base`, except that
/// of `memory_dir`. An error says what is wrong with the key or the value.
pub(super) fn set(
    settings: &mut Settings,
    key: &str,
    value: &Value,
    base: &Path,
) -> Result<(), String> {
    let outcome = match SETTERS.iter().find(|(name, _)| *name == key) {
        Some((_, setter)) => setter(settings, value, base),
        None => set_retry_of_kind(settings, key, value).ok_or_else(|| unknown(key))?,
    };
    outcome.map_err(|problem| format!("bad value for `{key}`: {problem}"))
}

/// Sets a key such as `retry.click.attempts`. Returns `None` if `key` is not such a key, and
/// `Some(Err(…))` if the value is bad.
fn set_retry_of_kind(
    settings: &mut Settings,
    key: &str,
    value: &Value,
) -> Option<Result<(), String>> {
    let (kind, field) = key.strip_prefix("retry.")?.split_once('.')?;
    let (_, kind) = ActionKind::BY_NAME.into_iter().find(|(name, _)| *name == kind)?;
    let retry = settings.retry_by_kind.entry(kind).or_default();
    Some(match field {
        "attempts" => value.positive_number().map(|v| retry.attempts = Some(v)),
        "initial_delay" => value.duration().map(|v| retry.initial_delay = Some(v)),
        "max_delay" => value.duration().map(|v| retry.max_delay = Some(v)),
        _ => return None,
    })
}

/// Returns the error message for a key that names no setting, with a suggestion.
pub(super) fn unknown(key: &str) -> String {
    let keys = all();
    if let Some(example) = keys.iter().rfind(|known| known.starts_with(&format!("{key}."))) {
        return format!("`{key}` is a table of settings, such as `{example}`");
    }
    let tables = keys.iter().filter_map(|key| Some(key.rsplit_once('.')?.0));
    let nearest = closest_spelling(key, tables.chain(keys.iter().map(String::as_str)));
    // If `key` is a valid key with a table's name in front, the message advises moving it up. In
    // TOML, a top-level key that is written below a `[table]` header becomes a key of that table.
    let is_in_a_table = key.ends_with(&format!(".{nearest}"));
    let advice = if is_in_a_table { ", above the first [table] header" } else { "" };
    format!("unknown setting `{key}`; did you mean `{nearest}`{advice}?")
}

fn engine(value: &Value) -> ValueResult<Engine> {
    if ["webkit", "safari"].contains(&value.text()?.to_lowercase().as_str()) {
        return Err("WebKit is not supported; the engines are `chromium` and `firefox`".into());
    }
    value.one_of(&Engine::ALL.map(|engine| (engine.name(), engine)))
}
