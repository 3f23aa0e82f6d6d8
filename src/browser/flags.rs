//! The switches that a browser is started with.

pub(super) const FLAGS: &[&str] = &[
    // Nothing but the page under test uses the network.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-field-trial-config",
    // No prompt gets between the test and the page.
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-hang-monitor",
    "--password-store=basic",
    "--use-mock-keychain",
    "--no-startup-window",
    // Pages of parallel tests run at full speed though they are not in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    // Chromium otherwise drops input that comes before a document's first paint.
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    "--disable-smooth-scrolling",
    "--force-color-profile=srgb",
    // Containers have a tiny /dev/shm.
    "--disable-dev-shm-usage",
    // With RenderDocument, each navigation pays for a new frame.
    "--disable-features=PaintHolding,Translate,HttpsUpgrades,MediaRouter,OptimizationHints,\
     AutofillServerCommunication,WebUIOmniboxPopup,WebUIOmniboxAimPopup,\
     SpareRendererForSitePerProcess,DeferRendererTasksAfterInput,RenderDocument",
];

pub(super) const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    // With no mouse attached, `@media (hover: hover)` would be false.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,\
     primaryPointerType=4,availablePointerTypes=4",
];
