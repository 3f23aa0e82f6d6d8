/**
 * Makes a case's deletions, and marks each element that would be a right pick: the expected one,
 * what is inside it, and a wrapper with the same text and at most twice its area.
 * @type {(spec: { expect: string | null, remove: string | null }, deletesAnswer: boolean) => void}
 */
({ expect, remove }, deletesAnswer) => {
  /** @param {string | null} path */
  const find = path =>
    /** @type {Element | null} */ (
      path && document.evaluate(path, document, null, 9).singleNodeValue
    );
  /** @param {Element} element */
  const area = element =>
    element.getBoundingClientRect().width * element.getBoundingClientRect().height;
  /** @param {Element} element */
  const text = element => element.textContent.replace(/\s+/g, '');
  const [answer, removed] = [find(expect), find(remove)];
  removed?.remove();
  if (!answer) return;
  const right = [answer, ...answer.querySelectorAll('*')];
  for (let wrapper = answer.parentElement; wrapper; wrapper = wrapper.parentElement) {
    if (text(wrapper) === text(answer) && area(wrapper) <= 2 * area(answer)) right.push(wrapper);
  }
  if (deletesAnswer) answer.remove();
  else for (const element of right) Object.assign(element, { isRight: true });
};
