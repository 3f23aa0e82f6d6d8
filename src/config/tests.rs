//! Tests how settings are read from files, environment variables and attribute arguments, and how
//! mistakes in them are reported.

use std::fs;
use std::time::Duration;

use super::*;

/// Loads the settings of a temporary package whose `mendwright.toml` holds the bytes `file`. The
/// package's folder is removed from error messages.
fn load_with(file: &[u8], variables: &[(&str, &str)]) -> Result<Settings, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mendwright.toml"), file).unwrap();
    let variables = variables.iter().map(|(name, text)| (name.to_string(), text.to_string()));
    let prefix = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    load(folder.path(), variables).map_err(|error| error.to_string().replace(&prefix, ""))
}

fn settings_of(file: &str) -> Settings {
    load_with(file.as_bytes(), &[]).unwrap()
}

#[test]
fn later_layers_win() {
    let file = b"timeout = '1s'\nnavigation_timeout = '1s'\ntest_timeout = '1s'";
    let variables = [("MENDWRIGHT_TIMEOUT", "2s"), ("MENDWRIGHT_TEST_TIMEOUT", "2s")];
    let mut settings = load_with(file, &variables).unwrap();
    apply_arguments(&mut settings, &[("timeout", "3s".to_owned())], Path::new("")).unwrap();
    let seconds = [settings.navigation_timeout, settings.test_timeout, settings.timeout];
    assert_eq!(seconds.map(|duration| duration.as_secs()), [1, 2, 3]);
}

#[test]
fn test_code_cannot_loosen_the_heal_variable() {
    for (variable, mode) in [("off", HealMode::Off), ("strict", HealMode::Strict)] {
        let mut settings = load_with(b"", &[("MENDWRIGHT_HEAL", variable)]).unwrap();
        apply_arguments(&mut settings, &[("heal", "on".to_owned())], Path::new("")).unwrap();
        assert_eq!(settings.heal_for_step(None), mode);
        assert_eq!(settings.heal_for_step(Some(true)), mode);
        assert_eq!(settings.heal_for_step(Some(false)), HealMode::Off);
    }
}

#[test]
fn a_step_can_turn_healing_on_but_cannot_leave_strict_mode() {
    assert_eq!(settings_of("heal = 'off'").heal_for_step(Some(true)), HealMode::On);
    assert_eq!(settings_of("heal = 'strict'").heal_for_step(Some(true)), HealMode::Strict);
}

#[test]
fn memory_is_only_read_on_ci_unless_told_otherwise() {
    let mode = |file: &[u8], ci| load_with(file, &[("CI", ci)]).unwrap().memory;
    assert_eq!(mode(b"", "true"), MemoryMode::Read);
    assert_eq!(mode(b"", "false"), MemoryMode::Update);
    assert_eq!(mode(b"memory = 'update'", "true"), MemoryMode::Update);
}

#[test]
fn durations_read_as_people_write_them() {
    for (text, millis) in [("5s", 5000), ("500ms", 500), ("1.5 s", 1500), (" 2 min ", 120_000)] {
        let settings = settings_of(&format!("timeout = '{text}'"));
        assert_eq!(settings.timeout, Duration::from_millis(millis));
    }
}

#[test]
fn files_saved_on_windows_read_like_clean_ones() {
    let text = "# Größe\r\ntimeout = \"7s\"\r\n\r\n[settle]\r\nstable_frames = 4\r\n";
    let utf16 = |mark: &[u8], unit: fn(u16) -> [u8; 2]| {
        mark.iter().copied().chain(text.encode_utf16().flat_map(unit)).collect::<Vec<u8>>()
    };
    let encodings = [
        text.as_bytes().to_vec(),
        format!("\u{feff}{text}").into_bytes(),
        text.replace("\r\n", "\r").into_bytes(),
        // A file that was saved as Latin-1.
        text.chars().map(|letter| letter as u8).collect(),
        utf16(&[0xFF, 0xFE], u16::to_le_bytes),
        utf16(&[0xFE, 0xFF], u16::to_be_bytes),
    ];
    for bytes in encodings {
        let settings = load_with(&bytes, &[]).unwrap();
        assert_eq!((settings.timeout.as_secs(), settings.settle.stable_frames), (7, 4));
    }
}

#[test]
fn utf16_without_a_byte_order_mark_is_refused_with_advice() {
    for text in ["timeout = \"7s\"\r\n", "# Größe\r\n", "\r\n[settle]\r\n"] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(to_bytes).collect();
            let error = load_with(&bytes, &[]).unwrap_err();
            assert!(error.starts_with("mendwright.toml:"), "{error}");
            let advice = "UTF-16 without a byte order mark; save it as UTF-8";
            assert!(error.ends_with(advice), "{error}");
        }
    }
}

#[test]
fn mistakes_name_the_line_and_the_cause() {
    let files: [&[u8]; 18] = [
        b"\ntimout = '5s'",
        b"timeout = 5000",
        b"timeout = 5s",
        b"timeout = '1,5s'",
        b"timeout = '0s'",
        "timeout = “5s”".as_bytes(),
        "timeout\u{a0}= '5s'".as_bytes(),
        b"timeout = '1s'\ntimeout = '2s'",
        b"heal = 'strikt'",
        b"base_url = 'localhost:3000'",
        b"viewport = '0x10'",
        br#"browser = "C:\Program Files\chrome.exe""#,
        br#"browser = "C:\new\tools""#,
        b"output_dir = 'caf\xe9'",
        b"[settle]\nignore = []\nheal = 'off'",
        b"[retry.clik]\nattempts = 2",
        b"[setle]",
        b"remote = 'localhost:9222'",
    ];
    let messages = files.map(|file| load_with(file, &[]).unwrap_err());
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn an_unknown_variable_fails_as_a_bad_one_does() {
    let error = load_with(b"", &[("HOME", "/"), ("MENDWRIGHT_HEADFULL", "1")]).unwrap_err();
    assert_eq!(
        error,
        "MENDWRIGHT_HEADFULL: unknown variable; did you mean MENDWRIGHT_HEADFUL? If not, unset it"
    );
    let error = load_with(b"", &[("MENDWRIGHT_SETTLE_TIMEOUT", "soon")]).unwrap_err();
    assert!(error.starts_with("MENDWRIGHT_SETTLE_TIMEOUT: bad value"), "{error}");
}

#[test]
fn retries_double_and_can_be_set_per_kind() {
    let settings = settings_of("retry.max_delay = '1.5s'\nretry.goto.attempts = 5");
    let pauses = |kind| {
        let retry = settings.retry_for(Some(kind));
        (1..).map_while(|n| retry.pause_after(n)).map(|d| d.as_millis()).collect::<Vec<_>>()
    };
    assert_eq!(pauses(ActionKind::Click), [500, 1000]);
    assert_eq!(pauses(ActionKind::Goto), [500, 1000, 1500, 1500]);
}

#[test]
fn ignore_patterns_match_anywhere_in_a_url() {
    let settle = settings_of("settle.ignore = ['/poll?', '**/metrics/*.gif']").settle;
    assert!(settle.ignores("http://app.test/poll?since=1"));
    assert!(settle.ignores("http://app.test/a/metrics/hit.gif"));
    assert!(!settle.ignores("http://app.test/pol"));
}

#[test]
fn the_search_for_the_file_ends_at_the_workspace_root() {
    let outside = tempfile::tempdir().unwrap();
    let root = outside.path().join("workspace");
    let package = root.join("crates/app");
    fs::create_dir_all(&package).unwrap();
    fs::write(root.join("Cargo.toml"), "[workspace]").unwrap();
    let timeout_after_writing = |folder: &Path, seconds: u64| {
        fs::write(folder.join("mendwright.toml"), format!("timeout = '{seconds}s'")).unwrap();
        load(&package, []).unwrap().timeout.as_secs()
    };
    assert_eq!(timeout_after_writing(outside.path(), 1), 5);
    assert_eq!(timeout_after_writing(&root, 2), 2);
    assert_eq!(timeout_after_writing(&package, 3), 3);
}

/// Loads the settings of the package `crates/app` in a temporary workspace. `files` are the
/// settings files of the workspace root, of `crates` and of the package. Also returns the root's
/// path.
fn load_member(files: [&str; 3]) -> (Settings, PathBuf) {
    let root = tempfile::tempdir().unwrap();
    let package = root.path().join("crates/app");
    fs::create_dir_all(&package).unwrap();
    fs::write(root.path().join("Cargo.toml"), "[workspace]").unwrap();
    for (folder, text) in package.ancestors().zip(files.into_iter().rev()) {
        fs::write(folder.join("mendwright.toml"), text).unwrap();
    }
    (load(&package, []).unwrap(), root.path().to_owned())
}

#[test]
fn a_members_file_overrides_the_roots_by_key_and_adds_to_its_mask() {
    let (settings, root) = load_member([
        "allowed_hosts = []\nai.mask = ['.card']\ntimeout = '1s'\noutput_dir = 'out'",
        "timeout = '2s'\nai.mask = []\ndevice = 'Pixel 7'",
        "ai.mask = ['.name']\nstorage_state = 'ada.json'\nviewport = '300x400'",
    ]);
    assert_eq!(settings.profile.allowed_hosts, Some(Vec::new()));
    assert_eq!(settings.ai.mask, [".card", ".name"]);
    assert_eq!(settings.timeout.as_secs(), 2);
    assert_eq!((settings.viewport.width, settings.profile.has_touch), (300, true));
    assert_eq!(settings.output_dir, Some(root.join("out")));
    assert_eq!(settings.profile.storage_state, Some(root.join("crates/app/ada.json")));

    let (settings, _) = load_member(["viewport = '300x400'", "", "device = 'iPad Mini'"]);
    assert_eq!(settings.viewport.width, 768);
    let variable = [("MENDWRIGHT_AI_MASK", ".name")];
    assert_eq!(load_with(b"ai.mask = '.card'", &variable).unwrap().ai.mask, [".card", ".name"]);
}

#[test]
fn a_file_can_refuse_to_inherit() {
    let (settings, _) = load_member(["retries = 1", "inherit = false\ntimeout = '2s'", ""]);
    assert_eq!((settings.retries, settings.timeout.as_secs()), (0, 2));
    let error = load_with(b"inherit = 'flase'", &[]).unwrap_err();
    assert!(error.starts_with("mendwright.toml:1: bad value for `inherit`"), "{error}");
}

#[test]
fn a_member_with_servers_of_its_own_takes_neither_the_roots_nor_its_base_url() {
    let root = "base_url = 'http://root.test'\n[web_server]\nname = 'app'\ncommand = 'root'";
    let of_member = |member| {
        let (settings, _) = load_member([root, "", member]);
        let commands = settings.web_servers.iter().map(|server| server.command.as_str());
        (Vec::from_iter(commands).join(" "), settings.base_url.is_some())
    };
    assert_eq!(of_member("retries = 1"), ("root".to_owned(), true));
    assert_eq!(of_member("[web_server]\nname = 'app'\ncommand = 'own'"), ("own".to_owned(), false));
    assert_eq!(of_member("web_server = []"), (String::new(), false));
}

#[test]
fn inherited_credentials_do_not_follow_the_tests_to_another_app() {
    let credentials = "http_credentials = 'a:b'\nextra_http_headers.authorization = 'c'";
    let with_app = format!("base_url = 'https://a.test'\n{credentials}");
    for (root, member, is_inherited) in [
        (with_app.as_str(), "retries = 1", true),
        (&with_app, "base_url = 'https://b.test'", false),
        (&with_app, "web_server.command = 'own'", false),
        (credentials, "base_url = 'https://b.test'", true),
    ] {
        let profile = load_member([root, "", member]).0.profile;
        let inherited =
            [profile.http_credentials.is_some(), !profile.extra_http_headers.is_empty()];
        assert_eq!(inherited, [is_inherited; 2], "{member}");
    }
}

#[test]
fn an_inherited_api_key_does_not_follow_the_model_to_another_address() {
    let root = "[ai]\nprovider = 'openai'\nbase_url = 'https://a.test'\napi_key_env = 'A_KEY'";
    let key_of = |member| load_member([root, "", member]).0.ai.first.api_key_env;
    assert_eq!(key_of("ai.model = 'other'").as_deref(), Some("A_KEY"));
    assert_eq!(key_of("ai.base_url = 'https://b.test'"), None);
    assert_eq!(key_of("ai.provider = 'gemini'"), None);
}

#[test]
fn other_settings_override_a_device_preset_from_the_same_source() {
    let settings = load_with(b"viewport = '300x400'\ndevice = 'Pixel 7'", &[]).unwrap();
    assert_eq!((settings.viewport.width, settings.profile.has_touch), (300, true));
    let variables = [("MENDWRIGHT_HAS_TOUCH", "no"), ("MENDWRIGHT_DEVICE", "iPad Mini")];
    let settings = load_with(b"viewport = '300x400'", &variables).unwrap();
    assert_eq!((settings.viewport.width, settings.profile.has_touch), (768, false));
}

#[test]
fn a_table_of_pairs_comes_from_the_file_or_as_json() {
    let pair = [("X-A".to_owned(), "1".to_owned())];
    let settings = load_with(b"[extra_http_headers]\nX-A = 1", &[]).unwrap();
    assert_eq!(settings.profile.extra_http_headers, pair);
    let settings = load_with(b"", &[("MENDWRIGHT_EXTRA_HTTP_HEADERS", r#"{"X-A": "1"}"#)]).unwrap();
    assert_eq!(settings.profile.extra_http_headers, pair);
}

#[test]
fn browser_args_are_split_between_switches_and_never_within_a_value() {
    let switches = ["--disable-features=A,B", "--user-agent=A b, c", "--js-flags=--a --b"];
    assert_eq!(settings_of(&format!("browser_args = {switches:?}")).browser_args, switches);
    for separator in [",", ", ", " ", "\n"] {
        let variable = [("MENDWRIGHT_BROWSER_ARGS", &*switches.join(separator))];
        assert_eq!(load_with(b"browser_args = '--x'", &variable).unwrap().browser_args, switches);
    }
    for (value, words) in [
        ("['no-sandbox']", "is not a switch"),
        ("['--lang', 'de']", "`de` is not a switch"),
        ("['--lang de']", "`--lang de` is not a switch"),
        ("['--']", "is not a switch"),
        ("['—mute-audio']", "is not a switch"),
        ("['--user-data-dir=mine']", "sets `--user-data-dir` itself"),
    ] {
        let error = load_with(format!("browser_args = {value}").as_bytes(), &[]).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_variable_changes_every_web_server_and_adds_no_server() {
    let file = b"[[web_server]]\ncommand = 'a'\n[[web_server]]\ncommand = 'b'";
    let off = [("MENDWRIGHT_WEB_SERVER_ENABLED", "false")];
    let servers = load_with(file, &off).unwrap().web_servers;
    let read: Vec<_> =
        servers.iter().map(|server| (server.command.as_str(), server.enabled)).collect();
    assert_eq!(read, [("a", false), ("b", false)]);
    assert!(load_with(b"", &off).unwrap().web_servers.is_empty());
}

#[test]
fn a_context_or_a_server_that_cannot_work_is_refused() {
    for (file, words) in [
        ("[web_server]\nurl = 'http://localhost:3000'", "needs a `command`"),
        ("[web_server]\ncommand = 'a'\nreuse = true", "`reuse` needs a `url`"),
        (
            "[web_server]\ncommand = 'a {port}'\nurl = 'http://localhost:3000'",
            "must hold {port} too",
        ),
        ("[web_server]\nbase_url = 'http://a'", "did you mean `base_url`, above the first"),
        ("[web_server]\ncomand = 'a'", "did you mean `web_server.command`"),
        ("web_server = 'cargo run'", "a table of settings"),
        ("allowed_hosts = ['https://a.test']", "is not a host"),
        ("allowed_hosts = ['a.test;*']", "is not a host"),
        ("geolocation = [100, 0]", "a latitude is from"),
        ("locale = 'de_DE'", "language tag"),
    ] {
        let error = load_with(file.as_bytes(), &[]).expect_err(file).to_string();
        assert!(error.contains(words), "{error}");
    }
}

const PROJECTS: &[u8] =
    b"locale = 'fr-FR'\nproject = 'wide'\n[projects.wide]\nviewport = '2000x900'\n\
    [projects.phone]\nlocale = 'de-DE'\nviewport = '300x600'\ndevice = 'Pixel 7'";

#[test]
fn a_project_comes_between_the_files_and_the_variables() {
    let default = load_with(PROJECTS, &[]).unwrap();
    assert_eq!((default.viewport.width, &*default.profile.locale), (2000, "fr-FR"));
    assert_eq!(default.project_names, ["wide", "phone"]);
    let variables = [("MENDWRIGHT_PROJECT", "phone"), ("MENDWRIGHT_LOCALE", "ja-JP")];
    let phone = load_with(PROJECTS, &variables).unwrap();
    assert_eq!(phone.project.as_deref(), Some("phone"));
    assert_eq!((phone.viewport.width, &*phone.profile.locale), (300, "ja-JP"));
    assert!(phone.profile.has_touch);
}

#[test]
fn a_mistake_in_any_project_names_its_place() {
    for (file, words) in [
        ("\n[projects.a]\nviewpor = '1x1'", "mendwright.toml:3: unknown setting `viewpor`"),
        (
            "[projects.'Mobile Chrome']",
            "mendwright.toml:1: \"Mobile Chrome\" cannot name a project",
        ),
        ("[projects.a]\noutput_dir = 'b'", "mendwright.toml:2: a project cannot set `output_dir`"),
        ("[[projects]]\nname = 'a'", "write each project as a table"),
        ("project = 'a'", "there is no project \"a\"; mendwright.toml has no [projects.NAME]"),
    ] {
        let error = load_with(file.as_bytes(), &[]).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
    let error = load_with(PROJECTS, &[("MENDWRIGHT_PROJECT", "fone")]).unwrap_err();
    assert!(
        error
            .starts_with("MENDWRIGHT_PROJECT: there is no project \"fone\"; did you mean `phone`?")
    );
}

#[test]
fn a_package_is_left_out_only_of_the_projects_that_it_lacks() {
    let left_out_of = |file, turn| {
        let variables = [("MENDWRIGHT_PROJECT", "other"), (PROJECT_TURN_VARIABLE, turn)];
        load_with(file, &variables).unwrap().left_out_of_project
    };
    assert_eq!(left_out_of(b"", "first"), None);
    assert_eq!(left_out_of(b"", "later").as_deref(), Some("other"));
    assert_eq!(left_out_of(PROJECTS, "first").as_deref(), Some("other"));
}

#[test]
fn a_project_for_another_app_does_not_get_the_credentials() {
    let file =
        b"http_credentials = 'ada:pw'\n[web_server]\ncommand = 'a'\nurl = 'http://localhost:1'\n\
        [projects.staging]\nbase_url = 'http://staging.test'\nweb_server.enabled = false";
    let staging = load_with(file, &[("MENDWRIGHT_PROJECT", "staging")]).unwrap();
    assert!(staging.profile.http_credentials.is_none() && !staging.web_servers[0].enabled);
    assert!(load_with(file, &[]).unwrap().profile.http_credentials.is_some());
}

/// Creates a workspace with one member, and returns the root and the member's folder.
fn workspace_with_member() -> (tempfile::TempDir, std::path::PathBuf) {
    let root = tempfile::tempdir().unwrap();
    let member = root.path().join("member");
    fs::create_dir(&member).unwrap();
    fs::write(root.path().join("Cargo.toml"), "[workspace]").unwrap();
    (root, member)
}

#[test]
fn a_workspaces_project_gives_no_credentials_to_a_members_own_servers() {
    let (root, member) = workspace_with_member();
    let project = "[projects.a]\nlocale = 'de-DE'\nhttp_credentials = 'ada:pw'\nai.api_key_env = 'KEY'\n\
         ai.second.api_key_env = 'OTHER'";
    fs::write(root.path().join("mendwright.toml"), project).unwrap();
    let own = "project = 'a'\nbase_url = 'http://app.test'\nai.base_url = 'http://model.test'";
    fs::write(member.join("mendwright.toml"), own).unwrap();
    let settings = load(&member, []).unwrap();
    assert_eq!(settings.profile.locale, "de-DE");
    assert!(settings.profile.http_credentials.is_none() && settings.ai.first.api_key_env.is_none());
    assert!(settings.ai.second.api_key_env.is_none());
}

#[test]
fn a_member_does_not_run_under_the_name_of_a_project_for_another_app() {
    let (root, member) = workspace_with_member();
    let project = "[projects.staging]\nbase_url = 'http://staging.test'";
    fs::write(root.path().join("mendwright.toml"), project).unwrap();
    let own = "project = 'staging'\nbase_url = 'http://app.test'";
    fs::write(member.join("mendwright.toml"), own).unwrap();
    let error = load(&member, []).err().unwrap().to_string();
    assert!(
        error.contains("mendwright.toml:2") && error.contains("add [projects.staging]"),
        "{error}"
    );

    let with_project = format!("{own}\n[projects.staging]\nbase_url = 'http://own-staging.test'");
    fs::write(member.join("mendwright.toml"), with_project).unwrap();
    assert_eq!(load(&member, []).unwrap().base_url.unwrap().as_str(), "http://own-staging.test/");
}

#[test]
fn a_second_model_gets_a_key_only_on_the_server_that_the_key_was_named_for() {
    let root = "[ai]\nprovider = 'openai'\nbase_url = 'https://a.test'\napi_key_env = 'A_KEY'";
    let key_of = |middle, member| {
        load_member([root, middle, member]).0.ai.second_model().unwrap().api_key_env
    };
    assert_eq!(key_of("", "ai.second.model = 'b'").as_deref(), Some("A_KEY"));
    assert_eq!(key_of("", "ai.second.base_url = 'https://b.test'"), None);
    assert_eq!(key_of("", "ai.second.provider = 'openai'"), None);
    let own_key = "ai.second = { model = 'b', api_key_env = 'B_KEY' }";
    assert_eq!(key_of(own_key, "").as_deref(), Some("B_KEY"));
    assert_eq!(key_of(own_key, "ai.base_url = 'https://b.test'"), None);
}
