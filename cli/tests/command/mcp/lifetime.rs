//! A crashed browser, a cancelled call and a closed input leave no process behind.

use rmcp::model::{CallToolRequest, ClientRequest};
use rmcp::service::PeerRequestOptions;
use serde_json::json;

use super::agent::{Agent, eventually, project_with_page, request};
use crate::support::project::{Project, assert_contains_all};

#[tokio::test]
async fn a_crashed_browser_is_reported_and_a_closed_input_ends_every_process() {
    let project = project_with_page("mcp-lifetime", "<h1>Hello</h1>", "");
    let mut agent = Agent::connect(&project).await;
    let processes = agent.process_lister();
    agent.ok("open", json!({})).await;
    let is_browser = |(_, command): &(i32, String)| command.contains("--remote-debugging-pipe");
    for (id, _) in processes().into_iter().filter(is_browser) {
        // SAFETY: `kill` takes no pointer, and the process is one that this test has started.
        unsafe { libc::kill(id, libc::SIGKILL) };
    }
    let report = agent.fails("look", json!({}), "`open` starts anew").await;
    assert!(!report.contains("has not answered"), "{report}");
    assert_contains_all(&agent.ok("open", json!({})).await, &[r#"heading "Hello""#]);
    assert!(processes().iter().any(|(_, command)| command.contains("http.server")));

    agent.client.cancel().await.unwrap();
    assert!(agent.server.wait().await.unwrap().success());
    eventually("every process has ended", || processes().is_empty()).await;
}

#[tokio::test]
async fn a_run_of_the_tests_can_be_cancelled() {
    let endless = r#"#[resilient_test(test_timeout = "1h")]
        async fn endless(page: Page) -> Result {
            open(&page).await?;
            std::fs::write("started", "")?;
            std::future::pending().await
        }"#;
    let project = Project::new("mcp-cancel", endless);
    project.write("app.html", "<h1>Hello</h1>");
    let agent = Agent::connect(&project).await;
    let processes = agent.process_lister();
    let call =
        ClientRequest::CallToolRequest(CallToolRequest::new(request("run_tests", json!({}))));
    let options = PeerRequestOptions::no_options();
    let running = agent.client.send_cancellable_request(call, options).await.unwrap();
    eventually("the test has started", || project.0.join("started").exists()).await;
    running.cancel(None).await.unwrap();
    eventually("only the server is left", || processes().len() == 1).await;
    assert_contains_all(&agent.ok("explain_failure", json!({})).await, &["the test did not end"]);
}
