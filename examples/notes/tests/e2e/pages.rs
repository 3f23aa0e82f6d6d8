//! Page objects, which keep the locators of the app's pages in one place. Each is also a fixture,
//! so a test can take it as an argument.

use mendwright::prelude::*;
use mendwright::{Fixture, Fixtures};

pub struct User {
    pub name: &'static str,
    pub password: &'static str,
}

pub const ADA: User = User { name: "ada", password: "analytical" };
pub const GRACE: User = User { name: "grace", password: "compiler" };

#[derive(Clone)]
pub struct SignInPage {
    pub page: Page,
}

impl SignInPage {
    pub async fn open(page: Page) -> Result<Self> {
        page.goto("/sign-in").await?;
        Ok(Self { page })
    }

    pub fn button(&self) -> Locator {
        self.page.get_by_role(Role::Button).name("Sign in")
    }

    pub async fn fill_in(&self, user: &User) -> Result {
        self.page.get_by_label("Name").fill(user.name).await?;
        self.page.get_by_label("Password").fill(Secret::new(user.password)).await
    }

    pub async fn submit(&self, user: &User) -> Result {
        self.fill_in(user).await?;
        self.button().click().await
    }
}

impl Fixture for SignInPage {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        Self::open(fixtures.get().await?).await
    }
}

#[derive(Clone)]
pub struct Board {
    pub page: Page,
    pub name: String,
}

impl Board {
    /// Signs `user` in and opens the board `name`. `sign_in_once` fills in the form only once for
    /// each user, and reuses the session in all other tests and processes of the run.
    pub async fn open(page: Page, user: &User, name: &str) -> Result<Self> {
        page.sign_in_once(user.name, async |page| {
            SignInPage::open(page.clone()).await?.submit(user).await?;
            expect(&page).to_have_url("/boards/home").await
        })
        .await?;
        page.goto(format!("/boards/{name}")).await?;
        Ok(Self { page, name: name.to_owned() })
    }

    /// Adds notes through the app's API, which is faster than typing them. The page's client has
    /// the page's cookies, so it is signed in.
    pub async fn seed(&self, texts: &[&str]) -> Result {
        for text in texts {
            let url = format!("/api/boards/{}/notes", self.name);
            expect(&self.page.request().post(url).body(*text).await?).to_be_ok().await?;
        }
        Ok(())
    }

    pub fn notes(&self) -> Locator {
        self.page.get_by_role(Role::Listitem)
    }

    pub fn new_note(&self) -> Locator {
        self.page.get_by_label("New note")
    }

    pub async fn add(&self, text: &str) -> Result {
        self.new_note().fill(text).await?;
        self.page.get_by_role(Role::Button).name("Add").click().await
    }

    pub async fn delete(&self, text: &str) -> Result {
        self.notes().filter(text).get_by_role(Role::Button).name("Delete").click().await
    }
}

/// Gives each test an empty board that is named after the test, with Ada signed in.
impl Fixture for Board {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        let page: Page = fixtures.get().await?;
        Self::open(page, &ADA, &fixtures.test_name().replace("::", "-")).await
    }
}
