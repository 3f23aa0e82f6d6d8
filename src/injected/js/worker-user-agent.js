// Gives a shared worker or a service worker the context's user agent. The browser sends that in the
// worker's requests, but leaves its own in `navigator`.

/** @param {string} userAgent */
userAgent => {
  const prototype = Object.getPrototypeOf(navigator);
  Object.defineProperty(prototype, 'userAgent', { get: () => userAgent });
};
