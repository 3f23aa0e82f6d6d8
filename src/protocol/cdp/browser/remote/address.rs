//! Rewrites the WebSocket address that a remote browser reports into one that we can reach.
//!
//! A browser or a Selenium Grid knows only its own address. That address often cannot be reached
//! from outside its container, and lacks the path under which a reverse proxy serves it. In this
//! file, `remote` is the address in the user's settings, which is known to work.

use url::Url;

/// Selenium Grid also accepts WebDriver commands under this older path, but serves no WebSocket
/// there.
const OLD_HUB_PATH: &str = "/wd/hub";

/// Returns only the scheme, host and port of `url`, for messages. The rest may hold a password or
/// a token.
pub(super) fn without_secrets(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// Returns the address of the WebSocket to open for a WebDriver session. `cdp` is the address that
/// the server has reported for it, in the session's `se:cdp` capability.
pub(super) fn socket_of_session(remote: &Url, cdp: &Url) -> Url {
    // A hosted service may serve its sockets from a different public host, which is used as it is.
    let is_public = cdp.scheme() == "wss" && cdp.domain().is_some_and(|name| name.contains('.'));
    match is_public && cdp.host() != remote.host() {
        true => cdp.clone(),
        false => socket_through(remote, cdp),
    }
}

/// Returns the `reported` address with the scheme, host, credentials and path prefix of `remote`.
/// The query has the parameters of both, and those of `reported` win.
pub(super) fn socket_through(remote: &Url, reported: &Url) -> Url {
    let prefix = remote.path().trim_end_matches('/').trim_end_matches(OLD_HUB_PATH);
    let path = match reported.path() {
        path if path.starts_with(&format!("{prefix}/")) => path.to_owned(),
        // The reported path lacks the prefix of `remote`, so add that. It replaces anything that
        // the Grid has put before `/session/`.
        path => format!("{prefix}{}", &path[path.rfind("/session/").unwrap_or(0)..]),
    };
    let reported_parameters = parameters(reported);
    let mut query = reported_parameters.clone();
    for parameter in parameters(remote) {
        let name = parameter_name(parameter);
        if reported_parameters.iter().all(|other| parameter_name(other) != name) {
            query.push(parameter);
        }
    }

    let mut socket = remote.clone();
    socket.set_path(&path);
    socket.set_query(Some(query.join("&").as_str()).filter(|query| !query.is_empty()));
    socket
}

/// Returns the `name=value` parts of the query without decoding them. Encoding a signed parameter
/// again could change it, and so break its signature.
fn parameters(url: &Url) -> Vec<&str> {
    url.query().map(|query| query.split('&').collect()).unwrap_or_default()
}

fn parameter_name(parameter: &str) -> &str {
    parameter.split_once('=').map_or(parameter, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("http://grid:1", "ws://172.17.0.2:4444/session/a", "http://grid:1/session/a")]
    #[case("https://me:pw@grid", "ws://node.svc:4444/session/a", "https://me:pw@grid/session/a")]
    #[case("https://grid", "wss://172.17.0.2/session/a", "https://grid/session/a")]
    #[case("http://grid/wd/hub/", "ws://node/session/a", "http://grid/session/a")]
    #[case("http://grid/wd/hub", "ws://node/own/session/a", "http://grid/own/session/a")]
    #[case("http://grid/e2e/wd/hub", "ws://node/session/a", "http://grid/e2e/session/a")]
    #[case("http://grid/e2e/", "ws://node/e2e/session/a", "http://grid/e2e/session/a")]
    #[case("http://grid/e2e", "ws://node/own/session/a", "http://grid/e2e/session/a")]
    #[case("http://grid/se", "ws://node/session/a", "http://grid/se/session/a")]
    #[case("http://grid?a=1&b=2", "ws://node/x?b=%7E+&c", "http://grid/x?b=%7E+&c&a=1")]
    #[case("https://me:pw@a.test?key=1", "wss://b.test/x?id=2", "wss://b.test/x?id=2")]
    #[case("https://a.test:8/e2e", "wss://a.test/session/a", "https://a.test:8/e2e/session/a")]
    fn a_socket_is_opened_at_the_address_in_the_settings(
        #[case] remote: Url,
        #[case] cdp: Url,
        #[case] socket: &str,
    ) {
        assert_eq!(socket_of_session(&remote, &cdp).as_str(), socket);
    }
}
