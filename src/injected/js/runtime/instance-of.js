// Makes `instanceof` in our isolated world recognise DOM objects that another window has made.
//
// Each window has classes of its own. An element that a page has made with one document, and has
// then put into another, as a portal into an `<iframe>` does, keeps the classes of the first
// window. With the built-in `instanceof` it would not count as an `Element`, so no locator would
// find it. The page's own scripts are not affected by this file.

const { isPrototypeOf } = Object.prototype;

/**
 * Whether the value has a class of this name, in whichever window.
 * @type {(value: unknown, name: string) => boolean}
 */
const hasClassNamed = (value, name) => {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype?.[Symbol.toStringTag] === name || hasClassNamed(prototype, name);
};

// Every class that our scripts test for inherits the method from one of these.
for (const base of [EventTarget, Event, AnimationEffect]) {
  const basePrototype = base.prototype;
  /** @type {(this: Function, value: any) => boolean} */
  const hasInstance = function (value) {
    const isOfThisWindow = isPrototypeOf.call(basePrototype, value);
    return isOfThisWindow
      ? isPrototypeOf.call(this.prototype, value)
      : hasClassNamed(value, this.name);
  };
  Object.defineProperty(base, Symbol.hasInstance, { value: hasInstance });
}
