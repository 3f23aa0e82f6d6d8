// The flows of the MCP benchmark, each as a careful agent would make it with either server: with as
// few calls as the server allows, and reading the page once after each thing that it has done.

/**
 * `call` calls a tool and returns its text. `callAndRead` also reads the file to which Playwright's
 * answer refers for the page.
 * @typedef {(tool: string, input: object) => Promise<string>} ToolCall
 * @typedef {{ call: ToolCall, callAndRead: ToolCall }} Agent
 * @typedef {(agent: Agent, url: string) => Promise<unknown>} Flow
 */

const NOTES = ['Buy milk', 'Call Grace', 'Book the train'];

/**
 * Returns the reference on the first line that has `text`, after the first that has `after`.
 * @type {(page: string, text: string, after?: string) => string}
 */
const referenceOf = (page, text, after = '') => {
  const lines = page.slice(page.indexOf(after)).split('\n');
  const references = lines.flatMap(line =>
    line.includes(text) ? (/(?<=ref=)\w+|(?<=^[+~ ]*)e\d+/.exec(line) ?? []) : [],
  );
  if (!references.length) throw new Error(`no ${text} in:\n${page}`);
  return references[0];
};

/** A page of 200 orders, in which a click ships an order. */
export const ORDERS_PAGE = `<!doctype html><title>Orders</title><link rel=icon href=data:,>
<h1>Orders</h1><p role=status>None shipped</p><table>${Array.from(
  { length: 200 },
  (_, at) =>
    `<tr><td><a href=#>Order ${1000 + at}</a><td>Customer ${at % 17}<td>${20 + at} EUR<td>Open<td><button>Ship</button>`,
).join('')}</table>
<script>
  let count = 0;
  onclick = async ({ target }) => {
    await (await fetch('/ship', { method: 'POST' })).text();
    target.closest('tr').cells[3].textContent = 'Shipped';
    document.querySelector('p').textContent = ++count + ' shipped';
  };
</script>`;

const ORDERS = ['Order 1042', 'Order 1137', 'Order 1188'];

/** @type {Record<string, { mendwright: Flow, playwright: Flow }>} */
export const FLOWS = {
  notes: {
    async mendwright({ call }, url) {
      const form = await call('open', { url });
      const board = await call('act', {
        steps: [
          { action: 'fill', target: referenceOf(form, '"Name"'), value: 'ada' },
          { action: 'fill', target: referenceOf(form, '"Password"'), value: 'analytical' },
          { action: 'click', target: referenceOf(form, 'button "Sign in"') },
        ],
      });
      let changes = '';
      for (const value of NOTES) {
        const fill = { action: 'fill', target: referenceOf(board, 'textbox'), value };
        const add = { action: 'click', target: referenceOf(board, 'button "Add"') };
        changes += await call('act', { steps: [fill, add] });
      }
      const target = referenceOf(changes, 'button "Delete"');
      await call('act', { steps: [{ action: 'click', target, dialog: 'accept' }] });
      const status = referenceOf(board, 'status');
      await call('check', { checks: [{ expect: 'text', target: status, value: '2 notes' }] });
    },
    async playwright({ call, callAndRead }, url) {
      let page = await callAndRead('browser_navigate', { url });
      const fields = Object.entries({ Name: 'ada', Password: 'analytical' }).map(
        ([name, value]) => ({
          name,
          value,
          type: 'textbox',
          target: referenceOf(page, `textbox "${name}"`),
        }),
      );
      await call('browser_fill_form', { fields });
      page = await callAndRead('browser_click', { target: referenceOf(page, 'button "Sign in"') });
      for (const text of NOTES) {
        await call('browser_type', { target: referenceOf(page, 'textbox'), text });
        page = await callAndRead('browser_click', { target: referenceOf(page, 'button "Add"') });
      }
      await call('browser_click', { target: referenceOf(page, 'button "Delete"') });
      await callAndRead('browser_handle_dialog', { accept: true });
      await call('browser_verify_text_visible', { text: '2 notes' });
    },
  },
  orders: {
    async mendwright({ call }, url) {
      const status = referenceOf(await call('open', { url }), 'status');
      for (const find of ORDERS) {
        const target = referenceOf(await call('look', { find }), 'button "Ship"');
        await call('act', { steps: [{ action: 'click', target }] });
      }
      await call('check', { checks: [{ expect: 'text', target: status, value: '3 shipped' }] });
    },
    async playwright({ call, callAndRead }, url) {
      let page = await callAndRead('browser_navigate', { url });
      for (const order of ORDERS) {
        const target = referenceOf(page, 'button "Ship"', order);
        page = await callAndRead('browser_click', { target });
      }
      await call('browser_verify_text_visible', { text: '3 shipped' });
    },
  },
  streamlit: {
    async mendwright({ call }, url) {
      const order = referenceOf(await call('open', { url }), 'button "Order tea"');
      const changes = await call('act', { steps: [{ action: 'click', target: order }] });
      const target = referenceOf(changes, 'button "Confirm"');
      await call('act', { steps: [{ action: 'click', target }] });
      await call('check', { checks: [{ expect: 'visible', target: 'text=Confirmed 1' }] });
    },
    async playwright({ call, callAndRead }, url) {
      // The app draws itself after its page has loaded.
      await call('browser_navigate', { url });
      let page = await callAndRead('browser_wait_for', { text: 'Order tea' });
      for (const caption of ['Order tea', 'Confirm'])
        page = await callAndRead('browser_click', { target: referenceOf(page, caption) });
      await call('browser_verify_text_visible', { text: 'Confirmed 1' });
    },
  },
};
