use mendwright::prelude::*;

#[resilient_test(timout = "5s")]
async fn unknown(_page: Page) {}

#[resilient_test(heal = "on", heal = "off")]
async fn twice(_page: Page) {}

#[resilient_test(heal)]
async fn no_value(_page: Page) {}

#[resilient_test(timeout = 5000)]
async fn no_unit(_page: Page) {}

#[resilient_test(test_timeout = "soon")]
async fn no_duration(_page: Page) {}

#[resilient_test(viewport = "wide")]
async fn no_size(_page: Page) {}

#[resilient_test(heal = "always")]
async fn no_mode(_page: Page) {}

#[resilient_test(base_url = "localhost:3000")]
async fn no_scheme(_page: Page) {}
