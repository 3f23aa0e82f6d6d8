//! Tests of the sign-in page.

use mendwright::prelude::*;

use crate::pages::{ADA, SignInPage, User};

#[resilient_test]
async fn a_stranger_is_sent_to_sign_in(page: Page) -> Result {
    page.goto("/boards/home").await?;
    expect(&page).to_have_url("/sign-in").await?;
    assert_page_snapshot!(page).await
}

#[resilient_test]
async fn a_wrong_password_is_refused(sign_in: SignInPage) -> Result {
    sign_in.submit(&User { password: "guess", ..ADA }).await?;
    expect(sign_in.page.get_by_role(Role::Alert)).to_have_text("Wrong name or password.").await?;
    assert_eq!(sign_in.page.context().cookies().await?, []);
    Ok(())
}

#[resilient_test]
async fn the_form_can_be_sent_with_a_tap(sign_in: SignInPage) -> Result {
    if mendwright::project().as_deref() != Some("phone") {
        mendwright::skip!("only the phone has a touch screen");
    }
    sign_in.fill_in(&ADA).await?;
    sign_in.button().tap().await?;
    expect(&sign_in.page).to_have_url("/boards/home").await
}
