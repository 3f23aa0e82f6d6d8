// Starts the app in fixtures/streamlit, which `scripts/install-streamlit` has set up.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIME_MS = 60_000;

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await once(server.close(), 'close');
  return port;
}

/** Starts the app, and returns its URL once it responds. The app ends with this process. */
export async function serveStreamlit() {
  const port = await freePort();
  const command = ['-m', 'streamlit', 'run', 'app.py', `--server.port=${port}`];
  const app = spawn('venv/bin/python', command, { cwd: 'fixtures/streamlit', stdio: 'ignore' });
  app.unref();
  process.on('exit', () => app.kill());
  const url = `http://127.0.0.1:${port}`;
  for (const end = Date.now() + START_TIME_MS; Date.now() < end; await sleep(200))
    if (await fetch(url).catch(() => false)) return url;
  throw new Error('Streamlit did not start');
}
