// Makes `navigator.userAgent` in a shared worker or a service worker return the user agent that the
// test has set. Without this script, the browser sends the test's user agent in the worker's
// requests, but leaves its own user agent in `navigator`.

/** @param {string} userAgent */
userAgent => {
  const prototype = Object.getPrototypeOf(navigator);
  Object.defineProperty(prototype, 'userAgent', { get: () => userAgent });
};
