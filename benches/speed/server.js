// Serves the to-do app and the test page that the speed benchmark runs both tools against.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** @type {Map<string, { title: string, done: boolean }[]>} */
const lists = new Map();

const server = createServer(async (request, response) => {
  const path = (request.url ?? '').split('?')[0];
  if (!path.startsWith('/api/')) {
    const page = readFileSync(
      new URL(path === '/steps' ? 'steps.html' : 'app.html', import.meta.url),
    );
    return response.setHeader('content-type', 'text/html').end(page);
  }
  const title = await text(request);
  let tasks = lists.get(path) ?? [];
  if (request.method === 'POST') tasks.push({ title, done: false });
  if (request.method === 'PUT') for (const task of tasks) task.done ||= task.title === title;
  if (request.method === 'DELETE') tasks = tasks.filter(task => task.title !== title);
  lists.set(path, tasks);
  return response.end(JSON.stringify(tasks));
});

/**
 * The server's URL, once it is listening.
 * @type {Promise<string>}
 */
export const address = new Promise(listening =>
  server.unref().listen(0, '127.0.0.1', () => {
    const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
    listening(`http://127.0.0.1:${port}`);
  }),
);
