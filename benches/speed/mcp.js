// Makes the flows of `mcp-flows.js` through Mendwright's MCP server and through Playwright's, with
// the same client and browser. `scripts/bench-mcp` runs this, and `docs/agents.md` has the figures.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

import { Client } from '../../scripts/node/node_modules/@modelcontextprotocol/sdk/dist/esm/client/index.js';
import { StdioClientTransport } from '../../scripts/node/node_modules/@modelcontextprotocol/sdk/dist/esm/client/stdio.js';
import { FLOWS, ORDERS_PAGE } from './mcp-flows.js';
import { median } from './measure.js';
import { freePort, serveStreamlit } from './streamlit.js';

const [programs, rounds] = [resolve(process.argv[2]), Number(process.argv[3])];
const env = /** @type {Record<string, string>} */ (process.env);

// Both servers run in an empty package, so Mendwright has its default settings.
const cwd = mkdtempSync(join(tmpdir(), 'mcp-benchmark-'));
writeFileSync(
  join(cwd, 'Cargo.toml'),
  "[package]\nname = 'app'\nedition = '2024'\n[lib]\npath = 'lib.rs'",
);
process.on('exit', () => rmSync(cwd, { recursive: true }));

const SERVERS = {
  mendwright: { command: join(programs, 'cargo-mendwright'), args: ['mcp'] },
  playwright: {
    command: 'node',
    args: [
      resolve('scripts/node/node_modules/@playwright/mcp/cli.js'),
      ...['--headless', '--isolated', '--no-sandbox', '--caps=testing'],
      `--executable-path=${env.MENDWRIGHT_BROWSER}`,
    ],
  },
};

// Streamlit keeps its data for each page, so one server does for all rounds.
const streamlitUrl = await serveStreamlit();

/**
 * Starts the app of a flow with no data. Returns its URL, and a function that stops it.
 * @type {(flow: string) => Promise<[string, () => unknown]>}
 */
const startApp = async flow => {
  if (flow === 'streamlit') return [streamlitUrl, () => {}];
  const port = await freePort();
  if (flow === 'orders') {
    const server = createServer((request, response) =>
      response.setHeader('content-type', 'text/html').end(request.url === '/' ? ORDERS_PAGE : ''),
    );
    await once(server.listen(port, '127.0.0.1'), 'listening');
    return [`http://127.0.0.1:${port}/`, () => server.close()];
  }
  const app = spawn(join(programs, 'notes'), { env: { PORT: String(port), DATABASE: ':memory:' } });
  await once(app.stdout, 'data');
  return [`http://127.0.0.1:${port}/sign-in`, () => app.kill()];
};

/**
 * Makes a flow once. Its time runs from the first call, which starts the browser, to the last.
 * @param {string} flow
 * @param {keyof SERVERS} server
 */
async function measureFlow(flow, server) {
  const [url, stopApp] = await startApp(flow);
  const client = new Client({ name: 'benchmark', version: '1' });
  try {
    await client.connect(new StdioClientTransport({ ...SERVERS[server], cwd, env }));
    const listing = Buffer.byteLength(JSON.stringify((await client.listTools()).tools));
    let [answers, pages] = [0, 0];
    /** @type {import('./mcp-flows.js').ToolCall} */
    const call = async (name, input) => {
      const result = await client.callTool({ name, arguments: { ...input } });
      const [{ text }] = /** @type {{ text: string }[]} */ (result.content);
      if (result.isError) throw new Error(`${name} has failed: ${text}`);
      answers += Buffer.byteLength(text);
      return text;
    };
    /** @type {import('./mcp-flows.js').ToolCall} */
    const callAndRead = async (name, input) => {
      const file = /\[Snapshot\]\((.+)\)/.exec(await call(name, input))?.[1];
      if (!file) return call('browser_snapshot', {});
      const page = readFileSync(join(cwd, file), 'utf8');
      pages += Buffer.byteLength(page);
      return page;
    };
    const began = performance.now();
    await FLOWS[flow][server]({ call, callAndRead }, url);
    return {
      'time, ms': performance.now() - began,
      'bytes of answers and pages': answers + pages,
      'bytes with the list of tools': answers + pages + listing,
    };
  } finally {
    await client.close();
    stopApp();
  }
}

console.log('| Flow | Measure | Mendwright | Playwright | Ratio |\n|---|---|---|---|---|');
for (const flow of Object.keys(FLOWS)) {
  /** @type {Record<string, number>[][]} */
  const [ours, theirs] = [[], []];
  for (let round = 0; round < rounds; round++) {
    ours.push(await measureFlow(flow, 'mendwright'));
    theirs.push(await measureFlow(flow, 'playwright'));
  }
  for (const measure of Object.keys(ours[0])) {
    const [one, other] = [ours, theirs].map(runs =>
      Math.round(median(runs.map(it => it[measure]))),
    );
    console.log(`| ${flow} | ${measure} | ${one} | ${other} | ${(one / other).toFixed(2)} |`);
  }
}
