//! The server. Its settings are in `Cargo.toml`, and `LEPTOS_…` variables override them.

use axum::Router;
use leptos::prelude::*;
use leptos_axum::{LeptosRoutes, file_and_error_handler, generate_route_list};
use split_bill::App;

/// The HTML document around the app.
fn shell(options: LeptosOptions) -> impl IntoView {
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <title>"Split the bill"</title>
                <HydrationScripts options />
            </head>
            <body>
                <App />
            </body>
        </html>
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = get_configuration(Some("Cargo.toml"))?.leptos_options;
    let listener = tokio::net::TcpListener::bind(options.site_addr).await?;
    let router = Router::new()
        .leptos_routes(&options, generate_route_list(App), {
            let options = options.clone();
            move || shell(options.clone())
        })
        .fallback(file_and_error_handler(shell))
        .with_state(options);
    Ok(axum::serve(listener, router).await?)
}
