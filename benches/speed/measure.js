// Runs a command, and measures the time and memory that it and its child processes use. Linux only.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';

/**
 * Reads a file under `/proc`. Returns an empty string if the file is gone.
 * @param {string} path
 */
export function read(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    // The process has just ended.
    return '';
  }
}

/**
 * Returns the ids of a process and all its descendants.
 * @param {number} root
 */
export function processTreeOf(root) {
  const ids = readdirSync('/proc')
    .filter(name => /^\d+$/.test(name))
    .map(Number);
  const parents = ids.map(id => Number(read(`/proc/${id}/stat`).split(') ').at(-1)?.split(' ')[1]));
  const family = [root];
  for (const member of family) family.push(...ids.filter((_, at) => parents[at] === member));
  return family;
}

/**
 * Returns the total resident memory of these processes.
 * @param {number[]} ids
 */
export const megabytesOf = ids =>
  ids.reduce(
    (sum, id) => sum + Number(/VmRSS:\s*(\d+)/.exec(read(`/proc/${id}/status`))?.[1] ?? 0),
    0,
  ) / 1024;

/** @param {number[]} values */
export const median = values => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * Returns the CPU time that the whole machine has used. The command's own total would miss the
 * browser's processes, which end without being waited for.
 */
function cpuSeconds() {
  const [user, nice, system, , , irq, softIrq] = read('/proc/stat')
    .split(/\s+/, 8)
    .slice(1)
    .map(Number);
  return (user + nice + system + irq + softIrq) / 100;
}

/**
 * Runs a command that runs tests, and throws unless they pass.
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} env
 * @param {boolean} watchesMemory Also measure peak memory. That costs CPU time, so the times of
 *   such a run are not used.
 * @returns {Promise<Record<string, number>>} `wall`, `cpu`, `memory`, and each value that the
 *   command prints as `figure NAME VALUE`.
 */
export async function measure([program, ...words], env, watchesMemory) {
  const began = performance.now();
  const cpuBefore = cpuSeconds();
  const child = spawn(program, words, { env });
  let printed = '';
  let memory = 0;
  for (const stream of [child.stdout, child.stderr]) stream.on('data', data => (printed += data));
  const sampleMemory = () =>
    (memory = Math.max(memory, megabytesOf(processTreeOf(child.pid ?? 0))));
  const watch = watchesMemory ? setInterval(sampleMemory, 100) : undefined;
  const [code] = await once(child, 'close');
  clearInterval(watch);
  if (code !== 0 || !/\b[1-9]\d* passed/.test(printed))
    throw new Error(`${program} ${words.join(' ')}:\n${printed}`);
  const figures = [...printed.matchAll(/^figure (\w+) (\S+)/gm)].map(([, name, value]) => [
    name,
    Number(value),
  ]);
  return {
    wall: (performance.now() - began) / 1000,
    cpu: cpuSeconds() - cpuBefore,
    memory,
    ...Object.fromEntries(figures),
  };
}
