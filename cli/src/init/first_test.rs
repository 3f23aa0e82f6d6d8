// Makes a forgotten `.await` or `?` a compile error in helper functions too, not only in tests.
#![deny(unused_must_use)]

use mendwright::prelude::*;

#[resilient_test]
async fn greets_by_name(page: Page) -> Result<()> {
    // For your own app, set `base_url` in mendwright.toml and call `page.goto("/")` instead.
    page.set_content(
        r#"<label>Name <input id="who"></label>
           <button onclick="greeting.textContent = `Hello, ${who.value}!`">Greet</button>
           <h1 id="greeting"></h1>"#,
    )
    .await?;

    page.get_by_label("Name").fill("Ferris").await?;
    page.get_by_role(Role::Button).name("Greet").click().await?;
    expect(page.get_by_role(Role::Heading)).to_have_text("Hello, Ferris!").await?;
    Ok(())
}
