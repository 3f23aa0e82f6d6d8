// Makes `navigator.userAgent` in a shared worker or a service worker return the user agent that the
// test has set. The browser sends that one in the worker's requests, but leaves its own in
// `navigator`.

/** @param {string} userAgent */
userAgent => {
  const prototype = Object.getPrototypeOf(navigator);
  Object.defineProperty(prototype, 'userAgent', { get: () => userAgent });
};
