// Saves work while an outline is made, since many of its elements share their ancestors.

/**
 * Returns a function that calls `compute` only once for each element.
 * @type {<T>(compute: (element: Element) => T) => (element: Element) => T}
 */
export const oncePerElement = compute => {
  const known = new Map();
  return element => known.get(element) ?? known.set(element, compute(element)).get(element);
};
