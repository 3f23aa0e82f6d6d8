/**
 * Changes a page as ordinary work on an app does: its ids and classes get other names, in its style
 * sheets too, and some elements get a wrapper. The words stay. The element that `selector` matched,
 * what is inside it and its new wrapper are marked as right picks. Returns whether `selector` is
 * now stale.
 * @type {(selector: string, seed: number) => boolean}
 */
(selector, seed) => {
  const WRAPPED_SHARE = 0.15;
  const target = /** @type {Element} */ (document.querySelector(selector));
  /** @param {string} text */
  const hashOf = text =>
    [...text].reduce(
      (hash, letter) => Math.imul(hash ^ letter.charCodeAt(0), 16777619) >>> 0,
      seed,
    );
  /** @param {string} name */
  const renamed = name => `x${hashOf(name).toString(36)}`;
  /** @param {string} names */
  const allRenamed = names => names.trim().split(/\s+/).map(renamed).join(' ');

  /** @param {CSSRuleList} rules */
  const renameIn = rules => {
    for (const rule of rules) {
      if (rule instanceof CSSStyleRule)
        rule.selectorText = rule.selectorText.replace(
          /\[[^\]]*\]|([.#])(-?[_a-z][\w-]*)/gi,
          (whole, sign, name) => (sign ? sign + renamed(name) : whole),
        );
      if ('cssRules' in rule) renameIn(/** @type {CSSRuleList} */ (rule.cssRules));
    }
  };
  for (const sheet of document.styleSheets) renameIn(sheet.cssRules);

  const references = ['id', 'class', 'for', 'aria-labelledby', 'aria-describedby', 'aria-controls'];
  const elements = [
    document.documentElement,
    document.body,
    ...document.body.querySelectorAll('*'),
  ];
  for (const element of elements)
    for (const name of references) {
      const value = element.getAttribute(name);
      if (value?.trim()) element.setAttribute(name, allRenamed(value));
    }

  for (const element of [target, ...target.querySelectorAll('*')])
    Object.assign(element, { isRight: true });
  /** @param {Element} outer */
  const shownWithin = outer =>
    [outer, ...outer.querySelectorAll('*')].map(it => it.checkVisibility()).join();
  const wrappable = 'a, button, input, select, textarea, div, span, p, form, section, ul, table';
  for (const [index, element] of elements.entries()) {
    if (!element.matches(wrappable) || hashOf(`${index} wrap`) % 1000 >= WRAPPED_SHARE * 1000)
      continue;
    const wrapper = document.createElement(element.matches('a, span') ? 'span' : 'div');
    wrapper.style.display = 'contents';
    const shownBefore = shownWithin(element);
    element.replaceWith(wrapper);
    wrapper.append(element);
    // A wrapper that breaks a `>` in the style sheet would hide or show words, and so is taken
    // back.
    if (shownWithin(element) !== shownBefore) wrapper.replaceWith(element);
    if (element === target) Object.assign(wrapper, { isRight: true });
  }
  // A control stands for a word or an icon within it.
  Object.assign(target.closest('a, button') ?? target, { isRight: true });
  return !document.querySelector(selector);
};
