// Implements the Rust methods `add_script_tag` and `add_style_tag`. Rust runs this in the same
// JavaScript world as the app's scripts. The promise is resolved once the script has run or the
// style applies, and is rejected if that does not happen.

/** @param {{ isScript: boolean, isModule: boolean, url: string | null, content: string }} tag */
({ isScript, isModule, url, content }) =>
  new Promise((resolve, reject) => {
    const element = document.createElement(isScript ? 'script' : url ? 'link' : 'style');
    const listening = new AbortController();
    /**
     * Lets an event end the wait.
     * @param {EventTarget} target
     * @param {string} type
     * @param {(event: any) => string | null | undefined} problemOf Returns a message to fail with,
     *   null to succeed, or `undefined` to go on waiting.
     */
    const endOn = (target, type, problemOf) => {
      /** @param {Event} event */
      const end = event => {
        const problem = problemOf(event);
        if (problem === undefined) return;
        listening.abort();
        if (problem === null) resolve(undefined);
        else reject(new Error(problem));
      };
      target.addEventListener(type, end, { signal: listening.signal });
    };
    const policy = "the page's Content-Security-Policy";
    endOn(element, 'load', () => null);
    endOn(
      element,
      'error',
      () => `${url ?? 'the tag'} could not be loaded, or ${policy} forbids it`,
    );
    endOn(element, 'securitypolicyviolation', event =>
      event.disposition === 'enforce' ? `${policy} forbids the tag` : undefined,
    );
    if (isModule) element.setAttribute('type', 'module');
    if (element.localName === 'link') element.setAttribute('rel', 'stylesheet');
    if (url) element.setAttribute(isScript ? 'src' : 'href', url);
    else if (isScript) {
      // A script without a URL fires no `load` event, so its last line says that it has run.
      const done = `mendwright:tag:${crypto.getRandomValues(new Uint32Array(1))[0]}`;
      element.textContent = `${content}\n;globalThis.dispatchEvent(new globalThis.Event('${done}'));`;
      endOn(window, done, () => null);
      endOn(window, 'error', event => `the tag's script failed: ${event.message}`);
    } else element.textContent = content;
    (document.head ?? document.documentElement).append(element);
  });
