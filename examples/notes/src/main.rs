//! Serves the notes app. The variable `PORT` sets its port, and `DATABASE` its SQLite file.

use std::env::var;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = notes::Store::open(&var("DATABASE").unwrap_or("notes.db".to_owned()))?;
    let address = format!("127.0.0.1:{}", var("PORT").unwrap_or("3000".to_owned()));
    let listener = tokio::net::TcpListener::bind(&address).await?;
    println!("listening on http://{address}");
    Ok(axum::serve(listener, notes::app(store)).await?)
}
