//! The name of every setting, and the field that it sets.

use std::path::Path;

use super::Isolation;
use super::settings::{ActionKind, HealMode, MemoryMode, Settings, TraceMode};
use super::values::{Value, nearest};
use super::web_server::set_each;
use super::{Api, ColorScheme};

/// Sets a field. The path is the folder that relative paths start from.
type Setter = fn(&mut Settings, &Value, &Path) -> Result<(), String>;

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

const APIS: &[(&str, Api)] =
    &[("openai", Api::OpenAi), ("anthropic", Api::Anthropic), ("gemini", Api::Gemini)];

const ISOLATIONS: &[(&str, Isolation)] =
    &[("context", Isolation::Context), ("process", Isolation::Process)];

const MOTIONS: &[(&str, bool)] = &[("reduce", true), ("no-preference", false)];

/// It is applied before the settings beside it, which may then change a part of it.
pub(super) const DEVICE: &str = "device";

const RETRY_FIELDS: [&str; 3] = ["attempts", "initial_delay", "max_delay"];

const PLAIN_KEYS: &[(&str, Setter)] = &[
    ("base_url", |s, v, _| v.base_url_or_template().map(|v| (s.base_url, s.base_url_template) = v)),
    ("timeout", |s, v, _| v.positive_duration().map(|v| s.timeout = v)),
    ("navigation_timeout", |s, v, _| v.positive_duration().map(|v| s.navigation_timeout = v)),
    ("test_timeout", |s, v, _| v.positive_duration().map(|v| s.test_timeout = v)),
    ("viewport", |s, v, _| v.viewport().map(|v| s.viewport = v)),
    ("retries", |s, v, _| v.number().map(|v| s.retries = v)),
    ("test_id_attribute", |s, v, _| v.attribute_name().map(|v| s.test_id_attribute = v)),
    (DEVICE, |s, v, _| v.device().map(|(device, is_landscape)| device.apply(s, is_landscape))),
    ("device_scale_factor", |s, v, _| v.scale().map(|v| s.profile.device_scale_factor = v)),
    ("is_mobile", |s, v, _| v.boolean().map(|v| s.profile.is_mobile = v)),
    ("has_touch", |s, v, _| v.boolean().map(|v| s.profile.has_touch = v)),
    ("user_agent", |s, v, _| v.user_agent().map(|v| s.profile.user_agent = Some(v))),
    ("locale", |s, v, _| v.locale().map(|v| s.profile.locale = v)),
    ("timezone_id", |s, v, _| v.name().map(|v| s.profile.timezone_id = v)),
    ("color_scheme", |s, v, _| v.named(ColorScheme::BY_NAME).map(|v| s.profile.color_scheme = v)),
    ("reduced_motion", |s, v, _| v.choice(MOTIONS).map(|v| s.profile.reduced_motion = v)),
    ("geolocation", |s, v, _| v.geolocation().map(|v| s.profile.geolocation = Some(v))),
    ("permissions", |s, v, _| v.permissions().map(|v| s.profile.permissions = v)),
    ("offline", |s, v, _| v.boolean().map(|v| s.profile.offline = v)),
    ("extra_http_headers", |s, v, _| v.headers().map(|v| s.profile.extra_http_headers = v)),
    ("http_credentials", |s, v, _| v.credentials().map(|v| s.profile.http_credentials = Some(v))),
    ("app_origins", |s, v, _| v.origins().map(|v| s.profile.app_origins = v)),
    ("storage_state", |s, v, base| v.path(base).map(|v| s.profile.storage_state = Some(v))),
    ("allowed_hosts", |s, v, _| v.hosts().map(|v| s.profile.allowed_hosts = Some(v))),
    ("ignore_https_errors", |s, v, _| v.boolean().map(|v| s.profile.ignore_https_errors = v)),
    ("java_script_enabled", |s, v, _| v.boolean().map(|v| s.profile.java_script_enabled = v)),
    ("web_server.name", |s, v, b| v.name().map(|v| set_each(s, b, |w| w.name = v.clone()))),
    ("web_server.enabled", |s, v, b| v.boolean().map(|v| set_each(s, b, |w| w.enabled = v))),
    ("web_server.url", |s, v, b| v.server_url().map(|v| set_each(s, b, |w| w.url = v.clone()))),
    ("web_server.env", |s, v, b| v.pairs().map(|v| set_each(s, b, |w| w.env.extend(v.clone())))),
    ("web_server.cwd", |s, v, b| v.path(b).map(|v| set_each(s, b, |w| w.cwd = v.clone()))),
    ("web_server.timeout", |s, v, b| {
        v.positive_duration().map(|v| set_each(s, b, |w| w.timeout = v))
    }),
    ("web_server.reuse", |s, v, b| v.boolean().map(|v| set_each(s, b, |w| w.reuse = v))),
    ("web_server.build", |s, v, b| v.name().map(|v| set_each(s, b, |w| w.build = Some(v.clone())))),
    ("web_server.command", |s, v, b| v.name().map(|v| set_each(s, b, |w| w.command = v.clone()))),
    ("browser", |s, v, base| v.program(base).map(|v| s.browser = Some(v))),
    ("browser_args", |s, v, _| v.browser_args().map(|v| s.browser_args = v)),
    ("sandbox", |s, v, _| v.boolean().map(|v| s.sandbox = Some(v))),
    ("headful", |s, v, _| v.boolean().map(|v| s.headful = v)),
    ("slow_mo", |s, v, _| v.duration().map(|v| s.slow_mo = v)),
    ("heal", |s, v, _| v.choice(HEAL_MODES).map(|v| s.heal = v)),
    ("memory", |s, v, _| v.choice(MEMORY_MODES).map(|v| s.memory = v)),
    // Each package of a workspace has its own, wherever the settings file is.
    ("memory_dir", |s, v, _| v.path(Path::new("")).map(|v| s.memory_dir = v)),
    ("output_dir", |s, v, base| v.path(base).map(|v| s.output_dir = Some(v))),
    ("trace", |s, v, _| v.choice(TRACE_MODES).map(|v| s.trace = v)),
    ("keep_runs", |s, v, _| v.count().map(|v| s.keep_runs = v)),
    ("run_id", |s, v, _| v.name().map(|v| s.run_id = Some(v))),
    ("encrypt_to", |s, v, _| v.recipients().map(|v| s.encrypt_to = v)),
    ("identity", |s, v, base| v.identity_file(base).map(|v| s.identity = Some(v))),
    ("install.dir", |s, v, base| v.path(base).map(|v| s.install_dir = Some(v))),
    ("install.mirror", |s, v, _| v.web_url().map(|v| s.install_mirror = Some(v))),
    ("retry.attempts", |s, v, _| v.count().map(|v| s.retry.attempts = v)),
    ("retry.initial_delay", |s, v, _| v.duration().map(|v| s.retry.initial_delay = v)),
    ("retry.max_delay", |s, v, _| v.duration().map(|v| s.retry.max_delay = v)),
    ("settle.timeout", |s, v, _| v.duration().map(|v| s.settle.timeout = v)),
    ("settle.poll_interval", |s, v, _| v.positive_duration().map(|v| s.settle.poll_interval = v)),
    ("settle.stable_frames", |s, v, _| v.count().map(|v| s.settle.stable_frames = v)),
    ("settle.ignore", |s, v, _| v.wildcard_patterns().map(|v| s.settle.ignore = v)),
    ("page_errors.fail", |s, v, _| v.boolean().map(|v| s.page_errors.fail = v)),
    ("page_errors.allow", |s, v, _| v.wildcard_patterns().map(|v| s.page_errors.allow = v)),
    ("ai.enabled", |s, v, _| v.boolean().map(|v| s.ai.enabled = v)),
    ("ai.provider", |s, v, _| v.named(APIS).map(|v| s.ai.provider = Some(v))),
    ("ai.model", |s, v, _| v.name().map(|v| s.ai.model = Some(v))),
    ("ai.base_url", |s, v, _| v.web_url().map(|v| s.ai.base_url = Some(v))),
    ("ai.api_key_env", |s, v, _| v.name().map(|v| s.ai.api_key_env = Some(v))),
    ("ai.timeout", |s, v, _| v.positive_duration().map(|v| s.ai.timeout = v)),
    ("ai.retry_limit", |s, v, _| v.number().map(|v| s.ai.retry_limit = v)),
    ("ai.vision_matching", |s, v, _| v.boolean().map(|v| s.ai.vision_matching = v)),
    ("ai.alternative_plans", |s, v, _| v.boolean().map(|v| s.ai.alternative_plans = v)),
    ("ai.validate_steps", |s, v, _| v.boolean().map(|v| s.ai.validate_steps = v)),
    ("ai.min_confidence", |s, v, _| v.share().map(|v| s.ai.min_confidence = v)),
    ("ai.max_calls_per_test", |s, v, _| v.number().map(|v| s.ai.max_calls_per_test = v)),
    ("ai.max_calls_per_run", |s, v, _| v.number().map(|v| s.ai.max_calls_per_run = v)),
    ("ai.max_output_tokens", |s, v, _| v.count().map(|v| s.ai.max_output_tokens = v)),
    ("ai.extra_body", |s, v, _| v.json_object().map(|v| s.ai.extra_body = v)),
    ("ai.mask", |s, v, _| v.selectors().map(|v| s.ai.mask.extend(v))),
    ("remote", |s, v, _| v.remote().map(|v| s.remote = Some(v))),
    ("remote_capabilities", |s, v, _| v.json_object().map(|v| s.remote_capabilities = v)),
    ("isolation", |s, v, _| v.named(ISOLATIONS).map(|v| s.pool.isolation = v)),
    ("pool.concurrency", |s, v, _| v.count().map(|v| s.pool.concurrency = v)),
    ("pool.max_tests", |s, v, _| v.count().map(|v| s.pool.max_tests = v)),
    ("pool.max_age", |s, v, _| v.positive_duration().map(|v| s.pool.max_age = v)),
    ("pool.health_timeout", |s, v, _| v.positive_duration().map(|v| s.pool.health_timeout = v)),
];

pub(super) fn all() -> Vec<String> {
    let by_kind = ActionKind::BY_NAME
        .iter()
        .flat_map(|(kind, _)| RETRY_FIELDS.map(|field| format!("retry.{kind}.{field}")));
    by_kind.chain(PLAIN_KEYS.iter().map(|(key, _)| (*key).to_owned())).collect()
}

/// Sets `key`, or says what is wrong with the key or the value.
pub(super) fn set(
    settings: &mut Settings,
    key: &str,
    value: &Value,
    base: &Path,
) -> Result<(), String> {
    let outcome = match PLAIN_KEYS.iter().find(|(name, _)| *name == key) {
        Some((_, setter)) => setter(settings, value, base),
        None => set_retry_of_kind(settings, key, value).ok_or_else(|| unknown(key))?,
    };
    outcome.map_err(|problem| format!("bad value for `{key}`: {problem}"))
}

fn set_retry_of_kind(
    settings: &mut Settings,
    key: &str,
    value: &Value,
) -> Option<Result<(), String>> {
    let (kind, field) = key.strip_prefix("retry.")?.split_once('.')?;
    let (_, kind) = ActionKind::BY_NAME.into_iter().find(|(name, _)| *name == kind)?;
    let retry = settings.retry_by_kind.entry(kind).or_default();
    Some(match field {
        "attempts" => value.count().map(|v| retry.attempts = Some(v)),
        "initial_delay" => value.duration().map(|v| retry.initial_delay = Some(v)),
        "max_delay" => value.duration().map(|v| retry.max_delay = Some(v)),
        _ => return None,
    })
}

pub(super) fn unknown(key: &str) -> String {
    let keys = all();
    if let Some(example) = keys.iter().rfind(|known| known.starts_with(&format!("{key}."))) {
        return format!("`{key}` is a table of settings, such as `{example}`");
    }
    let tables = keys.iter().filter_map(|key| Some(key.rsplit_once('.')?.0));
    let nearest = nearest(key, tables.chain(keys.iter().map(String::as_str)));
    let is_in_a_table = key.ends_with(&format!(".{nearest}"));
    let advice = if is_in_a_table { ", above the first [table] header" } else { "" };
    format!("unknown setting `{key}`; did you mean `{nearest}`{advice}?")
}
