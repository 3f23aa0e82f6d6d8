//! Tests of `route_web_socket`.

use mendwright::ErrorKind::{Assertion, Navigation, Usage};
use mendwright::prelude::*;
use mendwright::{WebSocketMessage, WebSocketRoute};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error};

/// An app that lists the events of its socket. The message `fail` shows an alert a little later.
const CHAT: &str = "<p></p><button onclick='socket.send(`150:fail`)'>Send</button><script>
    const note = text => document.querySelector('p').append(`${text};`);
    const fail = () => document.body.insertAdjacentHTML('beforeend', '<b role=alert>No</b>');
    function connect(path, protocols) {
        document.querySelector('p').textContent = '';
        socket = new WebSocket(`ws://${location.host}${path}`, protocols);
        socket.binaryType = 'arraybuffer';
        socket.onopen = () => note(`open ${socket.protocol}`.trim());
        socket.onclose = ({ code, reason, wasClean }) => note(`close ${code} ${reason} ${wasClean}`);
        socket.addEventListener('message', ({ data }) => {
            note(typeof data === 'string' ? data : `[${new Uint8Array(data)}]`);
            if (data === 'fail') setTimeout(fail, 150);
        });
    }</script>";

async fn run(page: &Page, script: &str) -> Result {
    page.evaluate(script).await
}

async fn expect_events(page: &Page, events: &str) -> Result {
    expect(page.locator("p")).to_have_text(events).await
}

/// Adds a route that hands each of its sockets to the test.
async fn take_sockets(page: &Page, url: &str) -> Result<UnboundedReceiver<WebSocketRoute>> {
    let (sender, sockets) = unbounded_channel();
    page.route_web_socket(url, move |socket| sender.send(socket).unwrap()).await?;
    Ok(sockets)
}

#[resilient_test]
async fn a_route_stands_in_for_the_server(page: Page) -> Result {
    let (sender, mut endings) = unbounded_channel();
    page.route_web_socket("**/chat", move |socket| {
        socket.on_close(move |code, reason| sender.send((code, reason)).unwrap());
        socket.on_message(|socket, message| match message {
            WebSocketMessage::Text(text) if text == "bye" => socket.close_with(4000, "done"),
            WebSocketMessage::Text(text) => socket.send(text.to_uppercase()),
            WebSocketMessage::Binary(bytes) => socket.send([bytes, vec![255]].concat()),
        });
        socket.send(format!("{} of {}", &socket.url()[..5], socket.protocols().join("+")))
    })
    .await?;
    let site = Site::show(&page, CHAT).await?;
    run(&page, "connect('/chat', ['v2', 'v1'])").await?;
    expect_events(&page, "open v2;ws:// of v2+v1;").await?;
    let state = "[socket instanceof WebSocket, socket.readyState === WebSocket.OPEN]";
    assert_eq!(page.evaluate::<[bool; 2]>(state).await?, [true; 2]);
    let messages = "[new Blob(['a']), 'é', new Uint8Array([9, 0, 200]).subarray(1), 'bye']";
    run(&page, &format!("{messages}.forEach(it => socket.send(it))")).await?;
    let events = "open v2;ws:// of v2+v1;[97,255];É;[0,200,255];close 4000 done true;";
    expect_events(&page, events).await?;
    assert_eq!(endings.recv().await, Some((4000, "done".to_owned())));

    run(&page, "connect('/chat')").await?;
    expect_events(&page, "open;ws:// of ;").await?;
    // While healing tries a control, a mocked socket holds its messages back as a real one does.
    let hold = "Performance[Symbol.for('mendwright.hold')]";
    let send_in_hold = format!("{hold}('hold'), socket.send('held'), {hold}('count')");
    assert_eq!(page.evaluate::<u8>(send_in_hold).await?, 1);
    run(&page, &format!("{hold}('release')")).await?;
    expect_events(&page, "open;ws:// of ;HELD;").await?;
    run(&page, "socket.close(3001, 'left')").await?;
    assert_eq!(endings.recv().await, Some((3001, "left".to_owned())));
    assert_eq!(site.requests_for("/chat"), 0);

    // A socket that no route matches reaches its server.
    run(&page, "connect('/api/socket')").await?;
    expect_events(&page, "open;").await?;
    assert_eq!(site.requests_for("/api/socket"), 1);
    Ok(())
}

#[resilient_test]
async fn a_check_of_absence_sees_the_effect_of_a_mocked_message(page: Page) -> Result {
    Site::show(&page, CHAT).await?;
    let mut sockets = take_sockets(&page, "**/api/socket").await?;
    let alert = page.get_by_role(Role::Alert);
    let assert_alert_is_seen = async || {
        // A count waits as a check of absence does, but does not go on to retry until its timeout.
        assert_eq!(alert.count().await?, 1);
        alert.evaluate::<()>("it => it.remove()").await
    };
    run(&page, "connect('/api/socket')").await?;
    let socket = sockets.recv().await.unwrap();
    expect_events(&page, "open;").await?;
    socket.send("fail").await?;
    assert_alert_is_seen().await?;
    // The page's timer must not be taken for a clock when the message is repeated.
    socket.send("fail").await?;
    assert_error(expect(&alert).to_be_hidden().timeout(BRIEF * 3).await, Assertion, "visible");
    assert_alert_is_seen().await?;

    socket.on_message(async |socket, _| {
        tokio::time::sleep(Duration::from_millis(150)).await;
        socket.send("fail").await
    });
    page.locator("button").click().await?;
    assert_alert_is_seen().await?;

    socket.connect_to_server();
    socket.on_message(|socket, message| socket.send_to_server(message));
    page.locator("button").click().await?;
    // A real server may have more to say, so this count waits until its timeout.
    assert_eq!(alert.count().timeout(Duration::from_millis(2500)).await?, 1);
    Ok(())
}

#[resilient_test]
async fn a_route_passes_messages_to_the_server_and_changes_them(page: Page) -> Result {
    let site = Site::show(&page, CHAT).await?;
    let context = page.context();
    context.route_web_socket(site.url("/api/socket"), |socket| socket.connect_to_server()).await?;
    run(&page, "connect('/api/socket')").await?;
    expect_events(&page, "open;").await?;
    run(&page, "socket.send('0:plain')").await?;
    expect_events(&page, "open;plain;").await?;

    // A page's route comes before its context's.
    page.route_web_socket("**/api/socket", |socket| {
        socket.connect_to_server();
        socket.on_server_message(|socket, message| {
            socket.send(format!("<{}>", message.as_text().unwrap()))
        });
        socket.send_to_server("0:early")
    })
    .await?;
    run(&page, "connect('/api/socket')").await?;
    expect_events(&page, "open;<early>;").await?;

    // The context's route covers a later page, and its frames.
    context.route_web_socket("**/chat", |socket| socket.close_with(1006, "")).await?;
    site.put("/outer", &format!("<iframe src={}></iframe>", site.foreign_url("/")));
    let other = context.new_page().await?;
    other.goto(site.url("/outer")).await?;
    let events = other.frame_locator("iframe").locator("p");
    events.evaluate::<()>("() => connect('/chat')").await?;
    expect(events).to_have_text("close 1006 false;").await
}

#[resilient_test]
async fn sending_fails_once_the_socket_has_gone(page: Page) -> Result {
    let mut sockets = take_sockets(&page, "**/chat").await?;
    Site::show(&page, &format!("{CHAT}<script>connect('/chat')</script>")).await?;
    let socket = sockets.recv().await.unwrap();
    assert_error(socket.send_to_server("a").await, Usage, "call connect_to_server() first");
    assert_error(socket.close_with(7, "").await, Usage, "from 1000 to 4999");
    socket.close().await?;
    expect_events(&page, "open;close 1000 true;").await?;
    assert_error(socket.send("a").await, Navigation, "the socket has closed");

    page.reload().await?;
    let socket = sockets.recv().await.unwrap();
    page.reload().await?;
    assert_error(socket.send("a").timeout(BRIEF).await, Navigation, "the socket has closed");
    let socket = sockets.recv().await.unwrap();
    page.close().await?;
    assert_error(socket.send("a").await, Navigation, "the socket has closed");
    Ok(())
}

#[test]
fn a_handler_that_panics_fails_the_test() {
    let report = TestRuns::new().assert_fails("panicked: unexpected", async |page| {
        page.route_web_socket("**/chat", |socket| socket.on_message(|_, _| panic!("unexpected")))
            .await?;
        Site::show(&page, &format!("{CHAT}<script>connect('/chat')</script>")).await?;
        expect_events(&page, "open;").await?;
        page.locator("button").click().await
    });
    assert!(report.contains("the socket's handler at tests/"), "{report}");
}
