/**
 * Writes a selector for an element in each of the styles that people and their tools use. Some of
 * them may match other elements too. Nothing here looks at the page's later version.
 * @type {(element: Element) => string[]}
 */
element => {
  const tag = element.localName;
  /** @param {Element} it */
  const classesOf = it => Array.from(it.classList, name => `.${CSS.escape(name)}`);
  /** @param {Element} it */
  const nameOf = it => (it.id ? `#${CSS.escape(it.id)}` : classesOf(it).at(-1));
  /** @param {Element} it */
  const siblingsOf = it => Array.from(it.parentElement?.children ?? []);
  /** @param {string} selector */
  const matchesOf = selector => Array.from(document.querySelectorAll(selector));
  /** @param {string[]} selectors */
  const firstUnique = selectors => selectors.find(it => matchesOf(it).length === 1);

  const ancestors = [];
  for (let it = element.parentElement; it && it !== document.body; it = it.parentElement)
    ancestors.push(it);
  const containers = ancestors.flatMap(it => nameOf(it) ?? []);
  const classes = classesOf(element);
  const attributes = ['name', 'aria-label', 'placeholder', 'title', 'href', 'value', 'type']
    .filter(name => element.getAttribute(name))
    .map(name => `${tag}[${name}=${JSON.stringify(element.getAttribute(name))}]`);
  const byClass = [...classes, tag + classes.join('')];

  // The paths that "Copy selector" and "Copy XPath" give in a browser's developer tools.
  const chain = [element, ...ancestors];
  const anchor = chain.findIndex(it => it !== element && it.id);
  const links = chain.slice(0, anchor < 0 ? undefined : anchor).reverse();
  /** @param {Element} it */
  const alikeOf = it => siblingsOf(it).filter(other => other.localName === it.localName);
  /** @param {Element} it */
  const cssLinkOf = it => {
    const link = it.localName + (alikeOf(it).length > 1 ? classesOf(it).join('') : '');
    const isAmbiguous = siblingsOf(it).filter(other => other.matches(link)).length > 1;
    return isAmbiguous ? `${it.localName}:nth-child(${siblingsOf(it).indexOf(it) + 1})` : link;
  };
  /** @param {Element} it */
  const xpathLinkOf = it =>
    it.localName + (alikeOf(it).length > 1 ? `[${alikeOf(it).indexOf(it) + 1}]` : '');
  const xpathStart = anchor < 0 ? '/html/body' : `//*[@id="${chain[anchor].id}"]`;

  const text = /** @type {HTMLElement} */ (element).innerText?.trim().replace(/\s+/g, ' ');
  const quoted = text && text.length <= 60 && JSON.stringify(text);
  const role = { a: 'link', button: 'button', h1: 'heading', h2: 'heading', h3: 'heading' }[tag];
  const several = classes.length ? tag + classes[0] : `${containers[0] ?? 'body'} ${tag}`;
  /** @param {string[]} selectors */
  const inContainers = selectors =>
    containers.flatMap(outer => selectors.map(it => `${outer} ${it}`));
  const selectors = [
    element.id && nameOf(element),
    firstUnique(attributes),
    firstUnique(byClass),
    firstUnique(inContainers([tag, ...byClass])),
    firstUnique(inContainers(attributes)),
    [anchor < 0 ? 'body' : nameOf(chain[anchor]), ...links.map(cssLinkOf)].join(' > '),
    `xpath=${[xpathStart, ...links.map(xpathLinkOf)].join('/')}`,
    matchesOf(several).length > 1 && `${several} >> nth=${matchesOf(several).indexOf(element)}`,
    quoted && `text=${quoted}`,
    quoted && role && `role=${role}[name=${quoted}]`,
  ];
  return [...new Set(selectors.flatMap(it => it || []))];
};
