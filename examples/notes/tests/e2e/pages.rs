//! Page objects: the only place that knows how the pages are built.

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

    pub async fn submit(&self, user: &User) -> Result {
        self.page.get_by_label("Name").fill(user.name).await?;
        self.page.get_by_label("Password").fill(Secret::new(user.password)).await?;
        self.page.get_by_role(Role::Button).name("Sign in").click().await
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
    /// The form is filled in once for each user, however many tests and processes there are.
    pub async fn open(page: Page, user: &User, name: &str) -> Result<Self> {
        page.sign_in_once(user.name, async |page| {
            SignInPage::open(page.clone()).await?.submit(user).await?;
            expect(&page).to_have_url("/boards/home").await
        })
        .await?;
        page.goto(format!("/boards/{name}")).await?;
        Ok(Self { page, name: name.to_owned() })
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

/// An empty board of the test's own, with Ada signed in.
impl Fixture for Board {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        let page: Page = fixtures.get().await?;
        Self::open(page, &ADA, &fixtures.test_name().replace("::", "-")).await
    }
}
