// Makes a worker's `navigator` have the language and the user agent that the test has set. Without
// this script, the browser sends them in the worker's requests, but leaves its own in `navigator`.

/** @param {{ language: string, languages: string[], userAgent?: string }} properties */
properties => {
  const prototype = Object.getPrototypeOf(navigator);
  for (const [name, value] of Object.entries(properties))
    Object.defineProperty(prototype, name, { get: () => value });
};
