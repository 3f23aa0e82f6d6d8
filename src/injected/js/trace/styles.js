// Reads a document's style sheets and running animations, for a DOM snapshot: the copy of a page
// that the report shows.

/**
 * The number of rules that each `<style>` element's text has.
 * @type {WeakMap<CSSStyleSheet, number>}
 */
const ruleCountsOfText = new WeakMap();

/**
 * Whether scripts seem not to have added or removed rules. A sheet is replaced when its text
 * changes, so its text is parsed only once.
 * @type {(sheet: CSSStyleSheet, text: string) => boolean}
 */
const isAsWritten = (sheet, text) => {
  if (!ruleCountsOfText.has(sheet)) {
    const parsed = new CSSStyleSheet();
    // A sheet that a script makes can have no `@import` rules, and would log a warning for each.
    parsed.replaceSync(text.replace(/@import\s*(url\([^)]*\)|"[^"]*"|'[^']*')[^;]*;/g, 'a{}'));
    ruleCountsOfText.set(sheet, parsed.cssRules.length);
  }
  return ruleCountsOfText.get(sheet) === sheet.cssRules.length;
};

/**
 * Returns the URL of a sheet that came over the network, and otherwise its text. The text as it was
 * written is preferred, since the browser cannot print some rules that use `var()` in a shorthand.
 * @param {CSSStyleSheet} sheet
 * @returns {{ url: string } | { text: string }}
 */
export function sheetOf(sheet) {
  if (sheet.href?.startsWith('http')) return { url: sheet.href };
  try {
    const written = sheet.ownerNode?.textContent;
    if (written && isAsWritten(sheet, written)) return { text: written };
    return { text: Array.from(sheet.cssRules, rule => rule.cssText).join('\n') };
  } catch {
    // The rules of another origin's sheet, such as one from a `file:` URL, may not be read.
    return { text: '' };
  }
}

/**
 * Returns, for each element with an animation or a transition, the present values of the properties
 * that those change.
 * @param {(Document | ShadowRoot)[]} roots
 */
export function animatedStylesOf(roots) {
  /** @type {Map<Element, Record<string, string>>} */
  const styles = new Map();
  for (const animation of roots.flatMap(root => Array.from(root.getAnimations()))) {
    const { effect } = animation;
    const isOurMark = animation === /** @type {any} */ (globalThis).mendwrightMark;
    if (!(effect instanceof KeyframeEffect) || !effect.target || effect.pseudoElement || isOurMark)
      continue;
    const values = styles.get(effect.target) ?? {};
    const computed = getComputedStyle(effect.target);
    for (const key of Array.from(effect.getKeyframes()).flatMap(Object.keys)) {
      if (['offset', 'computedOffset', 'easing', 'composite'].includes(key)) continue;
      const property = key.replace(/[A-Z]/g, letter => `-${letter.toLowerCase()}`);
      values[property] = computed.getPropertyValue(property);
    }
    styles.set(effect.target, values);
  }
  return styles;
}
