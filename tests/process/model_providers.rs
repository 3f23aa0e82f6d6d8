//! Tests of the model provider settings that need a process of their own: API keys from environment
//! variables, and the limit on model calls in a run.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc::{Receiver, channel};

use crate::subject::Subject;

const KEY: &str = "sk-0123456789abcdef";

/// Starts a provider that refuses every request with an error that quotes `KEY`. Returns its URL,
/// and a channel that receives the headers of each request.
fn serve() -> (String, Receiver<String>) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, heads) = channel();
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let mut reader = BufReader::new(&socket);
            let head: Vec<String> = (&mut reader)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let length =
                head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            reader.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
            sender.send(head.join("\n")).unwrap();
            write!(socket, "HTTP/1.1 401 No\r\nconnection: close\r\n\r\n{{\"error\":{{\"message\":\"Bad key {KEY}\"}}}}").unwrap();
        }
    });
    (url, heads)
}

/// Prepares a run of a test that asks the model. `more` is further lines for the `[ai]` settings.
fn with_provider(provider: &str, more: &str) -> Subject {
    Subject::new("asks_the_model")
        .settings(&format!("[ai]\nprovider = '{provider}'\nmodel = 'seer'\n{more}"))
}

#[test]
fn a_key_goes_to_another_host_only_if_it_is_named_and_then_only_in_its_header() {
    let (url, heads) = serve();
    for (provider, variable, header) in [
        ("openai", "OPENAI_API_KEY", "authorization: Bearer "),
        ("anthropic", "ANTHROPIC_API_KEY", "x-api-key: "),
        ("gemini", "GEMINI_API_KEY", "x-goog-api-key: "),
        ("gemini", "GOOGLE_API_KEY", "x-goog-api-key: "),
    ] {
        let subject = with_provider(provider, &format!("base_url = '{url}'"))
            .env(variable, "sk-of-the-vendor");
        subject.expect(false, "name the variable that holds one in `ai.api_key_env`");
        let head = heads.recv().unwrap();
        assert!(!head.contains("sk-of-the-vendor") && !head.contains(header), "{head}");

        let settings = format!("base_url = '{url}'\napi_key_env = '{variable}'");
        let subject = with_provider(provider, &settings).env(variable, format!("{KEY}\n"));
        let printed = subject.expect(false, "(401): Bad key [secret]");
        let head = heads.recv().unwrap();
        assert!(
            head.contains(&format!("{header}{KEY}")) && head.matches(KEY).count() == 1,
            "{head}"
        );
        assert!(!printed.contains(KEY), "{printed}");
    }
}

#[test]
fn a_missing_setting_or_key_is_named_before_any_request() {
    with_provider("anthropic", "").expect(false, "ANTHROPIC_API_KEY is not set");
    let pasted = format!("base_url = '{}'\napi_key_env = '{KEY}'", serve().0);
    let printed =
        with_provider("openai", &pasted).expect(false, "names a variable that is not set");
    assert!(!printed.contains(KEY), "{printed}");
    Subject::new("asks_the_model")
        .settings("ai.provider = 'gemini'")
        .expect(false, "`ai.model` is not set");
    with_provider("openia", "").expect(false, "the nearest is `openai`");
}

#[test]
fn the_variable_overrides_the_file_and_nextests_processes_share_one_call_limit() {
    let (url, heads) = serve();
    let subject = || {
        with_provider(
            "openai",
            &format!("base_url = '{url}'\nenabled = true\nmax_calls_per_run = 1"),
        )
    };
    subject().env("MENDWRIGHT_AI_ENABLED", "false").expect(false, "`ai.enabled` is false");
    let output = tempfile::tempdir().unwrap();
    for (run, words) in [("a", "(401)"), ("a", "`ai.max_calls_per_run` of 1"), ("b", "(401)")] {
        subject()
            .env("NEXTEST_RUN_ID", run)
            .env("MENDWRIGHT_OUTPUT_DIR", output.path())
            .expect(false, words);
    }
    assert_eq!(heads.try_iter().count(), 2);
}
