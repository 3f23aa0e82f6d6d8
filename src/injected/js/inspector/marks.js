// Marks elements for a person who is using the inspector. A mark is an animation that has already
// ended, so it changes no DOM, and no locator or outline can see it.

/** @typedef {'pointed' | 'match'} InspectorMarkKind */

const MOST_MARKS = 300;
const MARK_COLOURS = { pointed: '255 64 129', match: '11 107 203' };

/** @type {Record<InspectorMarkKind, Animation[]>} */
const shownMarks = { pointed: [], match: [] };

/**
 * Replaces the marks of one kind.
 * @type {(kind: InspectorMarkKind, elements: Element[]) => void}
 */
export const showMarks = (kind, elements) => {
  for (const mark of shownMarks[kind]) mark.cancel();
  const look = {
    outline: `2px solid rgb(${MARK_COLOURS[kind]})`,
    boxShadow: `inset 0 0 0 100vmax rgb(${MARK_COLOURS[kind]} / 0.25)`,
  };
  shownMarks[kind] = elements.slice(0, MOST_MARKS).map(element => {
    const mark = element.animate([look, look], { fill: 'forwards' });
    // The browser would otherwise remove the mark for good when another one covers it.
    mark.persist();
    return mark;
  });
};
