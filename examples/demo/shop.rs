//! The app under test: one page, and one slow endpoint.

use std::time::Duration;

use axum::response::Html;
use axum::routing::get;

async fn teas() -> &'static str {
    tokio::time::sleep(Duration::from_millis(400)).await;
    r#"[{ "name": "Assam", "price": 4.5 }, { "name": "Sencha", "price": 6 }]"#
}

/// Serves the shop on a free port until the process ends, and returns its address.
pub fn serve() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
    let url = format!("http://{}", listener.local_addr().expect("an address"));
    std::thread::spawn(move || {
        let app = axum::Router::new()
            .route("/", get(Html(include_str!("shop.html"))))
            .route("/teas", get(teas));
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await
        })
    });
    url
}
