//! The app that the demo tests: a shop with one page and one slow endpoint. The variable `SHOP`
//! selects its version: `redesigned`, `broken`, or by default the version that the test was written
//! for.

use std::time::Duration;

use axum::response::Html;
use axum::routing::get;

/// The text replacements that turn `shop.html` into the redesigned page: new ids, a reworded label
/// and a reversed list.
const REDESIGN: [(&str, &str); 5] = [
    ("customerName", "field-7"),
    ("E-mail", "Email"),
    ("login-btn", "primary-action"),
    ("`add-${name.toLowerCase()}`", "`item-${price * 10}`"),
    ("row.append(name, ' ', button);", "row.append(name, ' ', button); find('ul').prepend(row);"),
];

fn version() -> String {
    std::env::var("SHOP").unwrap_or_default()
}

async fn page() -> Html<String> {
    let is_redesigned = ["redesigned", "broken"].contains(&version().as_str());
    let changes = REDESIGN.iter().filter(|_| is_redesigned);
    Html(
        changes
            .fold(include_str!("shop.html").to_owned(), |html, (old, new)| html.replace(old, new)),
    )
}

async fn teas() -> &'static str {
    tokio::time::sleep(Duration::from_millis(400)).await;
    match version().as_str() {
        // Sencha is missing, and another tea has its price. The test would wrongly pass if it
        // healed to that tea's button.
        "broken" => r#"[{ "name": "Assam", "price": 6 }]"#,
        _ => r#"[{ "name": "Assam", "price": 4.5 }, { "name": "Sencha", "price": 6 }]"#,
    }
}

/// Serves the shop on a free port until the process ends, and returns its address.
pub fn serve() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
    let url = format!("http://{}", listener.local_addr().expect("an address"));
    std::thread::spawn(move || {
        let app = axum::Router::new().route("/", get(page)).route("/teas", get(teas));
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await
        })
    });
    url
}
