// The script of the board page. It lists the notes, sends additions, deletions and imports to the
// server, and loads the list again whenever the server reports a change. It also shows the
// announcement that the server sends over a WebSocket.

/** @typedef {{ id: number, author: string, text: string }} Note */

/** @type {(selector: string, within?: ParentNode) => any} */
const find = (selector, within = document) => within.querySelector(selector);

/**
 * Calls the board's API and returns the response. On a failure, shows the alert and returns
 * undefined. A successful change hides the alert again, but a successful read does not.
 * @type {(path: string, init?: RequestInit) => Promise<Response | undefined>}
 */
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

let latestRefresh = 0;
let shownJson = '';

async function refresh() {
  const thisRefresh = ++latestRefresh;
  const json = await (await call('/notes'))?.text();
  // Skip a response if a later refresh has started. Also skip an unchanged list, since drawing it
  // again would take the focus from its buttons.
  if (!json || thisRefresh !== latestRefresh || json === shownJson) return;
  /** @type {Note[]} */
  const notes = JSON.parse((shownJson = json));
  find('ul').replaceChildren(...notes.map(itemFor));
  find('[role=status]').textContent = `${notes.length} ${notes.length === 1 ? 'note' : 'notes'}`;
}

/**
 * Sends a change and loads the list again. Returns whether the server accepted the change.
 * @type {(path: string, init: RequestInit) => Promise<boolean>}
 */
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

new WebSocket('/api/announcement').onmessage = ({ data }) =>
  Object.assign(find('[role=note]'), { hidden: !data, textContent: data });

new EventSource('/api/changes').onmessage = refresh;
refresh();
