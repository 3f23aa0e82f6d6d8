//! The process that holds the agent's browser, and runs the tools that use it. It reads a request
//! from each line of its input, and prints a reply to each.

mod actions;
mod checks;
mod effects;
mod hidden_targets;
mod outline_text;
mod references;
mod session;
mod steps;

use std::io::Write;

use serde_json::json;
use tokio::sync::mpsc::unbounded_channel;

use super::answer::{Answer, ToolResult};
use super::arguments::parse;
use super::browser_process::{BrowserReply, BrowserRequest, TestCode};
use crate::error::Result;
use session::Session;

/// `secret_variables` are those that the agent may have typed, besides the `E2E_` ones.
pub async fn serve(secret_variables: &[String]) -> Result<()> {
    let (sender, mut requests) = unbounded_channel::<BrowserRequest>();
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(std::io::Result::ok) {
            let _ = serde_json::from_str(&line).map(|request| sender.send(request));
        }
        // Exiting from this thread also ends a step that is running, or the wait for a server.
        std::process::exit(0);
    });
    let mut started = Session::start(secret_variables).await;
    while let Some(request) = requests.recv().await {
        let reply = match &mut started {
            Ok(session) => {
                let answer = call(session, &request).await.unwrap_or_else(|error| error);
                session.reply_with(answer).await
            }
            Err(error) => BrowserReply {
                answer: Answer::quoting_error(error.to_string()),
                code: TestCode::default(),
                has_page: false,
            },
        };
        writeln!(std::io::stdout(), "\n{}", json!(reply))?;
    }
    Ok(())
}

async fn call(session: &mut Session, request: &BrowserRequest) -> ToolResult {
    let arguments = &request.arguments;
    match request.tool.as_str() {
        "open" => actions::open(session, &parse(arguments)?).await,
        "look" => session.look(&parse(arguments)?).await,
        "act" => actions::act(session, &parse(arguments)?).await,
        "check" => checks::check(session, &parse(arguments)?).await,
        "screenshot" => session.screenshot(&parse(arguments)?).await,
        _ => session.evaluate(&parse(arguments)?).await,
    }
}
