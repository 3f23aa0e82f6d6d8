//! Tests of `add_client_certificate`. The `openssl` command makes the certificates.

use std::convert::Infallible;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use mendwright::Browser;
use mendwright::ErrorKind::Usage;
use mendwright::prelude::*;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

use crate::support::{assert_error, fetch_text};

/// Writes a certificate that signs itself to `NAME.pem`, and its key to `NAME.key`.
fn make_certificate(folder: &Path, name: &str) {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN={name} \
         -addext basicConstraints=critical,CA:FALSE -out {name}.pem -keyout {name}.key"
    );
    let made = Command::new("openssl").args(arguments.split(' ')).current_dir(folder).output();
    let made = made.expect("this test needs the `openssl` command");
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
}

/// Starts an https server, and returns its port. It sets a cookie, and answers with who the client
/// is, the request's cookies and the request's body.
async fn start_server(folder: &Path) -> u16 {
    let certificate = |name: &str| CertificateDer::from_pem_file(folder.join(name)).unwrap();
    let mut trusted = RootCertStore::empty();
    trusted.add(certificate("ada.pem")).unwrap();
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = WebPkiClientVerifier::builder_with_provider(trusted.into(), provider.clone());
    let verifier = verifier.allow_unauthenticated().build().unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.join("server.key")).unwrap();
    let config =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.unwrap().with_client_cert_verifier(verifier);
    let config = config.with_single_cert(vec![certificate("server.pem")], key).unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let accepted = acceptor.accept(stream);
            tokio::spawn(async move {
                let Ok(stream) = accepted.await else { return };
                let who = stream.get_ref().1.peer_certificates().map_or("nobody", |_| "ada");
                let service = hyper::service::service_fn(|request| respond(who, request));
                let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
            });
        }
    });
    port
}

async fn respond(
    who: &str,
    request: http::Request<Incoming>,
) -> Result<http::Response<String>, Infallible> {
    let (head, body) = request.into_parts();
    let cookies = head.headers.get("cookie").map_or("-", |value| value.to_str().unwrap());
    let body = body.collect().await.unwrap().to_bytes();
    let text = format!("{who} {cookies} {}", String::from_utf8_lossy(&body));
    let response = http::Response::builder().header("content-type", "text/html");
    Ok(response.header("set-cookie", "seen=1").body(text.trim().to_owned()).unwrap())
}

#[resilient_test]
async fn a_certificate_is_presented_only_to_its_origin(browser: Browser) -> Result {
    let folder = tempfile::tempdir()?;
    make_certificate(folder.path(), "server");
    make_certificate(folder.path(), "ada");
    let port = start_server(folder.path()).await;
    let origin = format!("https://127.0.0.1:{port}");
    let [certificate, key] = ["ada.pem", "ada.key"].map(|name| folder.path().join(name));

    let context = browser.new_context().ignore_https_errors(true).await?;
    let add = |origin: &str, key: &Path| context.add_client_certificate(origin, &certificate, key);
    assert_error(add(&origin, Path::new("missing.key")).await, Usage, "missing.key cannot be read");
    assert_error(add(&origin, &certificate).await, Usage, "must be PEM files");
    assert_error(add(&origin.replace("https", "http"), &key).await, Usage, "an https origin");
    add(&origin, &key).await?;
    context.unroute_all().await?;

    let page = context.new_page().await?;
    page.goto(&origin).await?;
    expect(page.locator("body")).to_have_text("ada -").await?;
    let post = "fetch('/', { method: 'POST', body: 'hello' }).then(it => it.text())";
    assert_eq!(page.evaluate::<String>(post).await?, "ada seen=1 hello");
    assert_eq!(page.request().get(&origin).await?.text().await?, "ada seen=1");
    let other = page.request().get(format!("https://localhost:{port}")).await?;
    assert_eq!(other.text().await?, "nobody -");
    context.set_offline(true).await?;
    assert_eq!(fetch_text(&page, "/").await?, "failed");

    let limited = browser.new_context().allowed_hosts(["localhost"]).await?;
    let unlisted = limited.add_client_certificate(&origin, &certificate, &key);
    assert_error(unlisted.await, Usage, "`allowed_hosts`");
    Ok(())
}
