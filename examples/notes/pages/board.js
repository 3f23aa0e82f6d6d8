// Shows a board, and keeps it up to date.

/** @typedef {{ id: number, author: string, text: string }} Note */

/** @type {(selector: string, within?: ParentNode) => any} */
const find = (selector, within = document) => within.querySelector(selector);

/** Calls the board's API. A failure is shown, and gives nothing. @type {(path: string, init?: RequestInit) => Promise<Response | undefined>} */
const call = async (path, init) => {
  const response = await fetch(`/api${location.pathname}${path}`, init).catch(() => undefined);
  if (init || !response?.ok)
    Object.assign(find('[role=alert]'), {
      hidden: Boolean(response?.ok),
      textContent: 'That did not work. Please try again.',
    });
  return response?.ok ? response : undefined;
};

/** @param {Note} note */
function itemFor({ id, author, text }) {
  const item = find('template').content.cloneNode(true);
  find('span', item).textContent = text;
  find('small', item).textContent = `by ${author}`;
  find('button', item).onclick = () =>
    confirm(`Delete "${text}"?`) && change(`/notes/${id}`, { method: 'DELETE' });
  return item;
}

let latest = 0;
let shown = '';

async function refresh() {
  const turn = ++latest;
  const json = await (await call('/notes'))?.text();
  // Drawing the same list again would take the focus from its buttons.
  if (!json || turn !== latest || json === shown) return;
  /** @type {Note[]} */
  const notes = JSON.parse((shown = json));
  find('ul').replaceChildren(...notes.map(itemFor));
  find('[role=status]').textContent = `${notes.length} ${notes.length === 1 ? 'note' : 'notes'}`;
}

/** @type {(path: string, init: RequestInit) => Promise<boolean>} */
const change = async (path, init) => {
  const hasWorked = Boolean(await call(path, init));
  await refresh();
  return hasWorked;
};

find('form').onsubmit = async (/** @type {Event} */ event) => {
  event.preventDefault();
  if (await change('/notes', { method: 'POST', body: find('[name=text]').value }))
    find('form').reset();
};

find('[type=file]').onchange = async () => {
  const body = new FormData();
  body.append('file', find('[type=file]').files[0]);
  find('[type=file]').value = '';
  await change('/import', { method: 'POST', body });
};

new EventSource('/api/changes').onmessage = refresh;
refresh();
