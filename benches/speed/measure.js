// Runs a command, and measures it with all that it starts. Linux only.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';

/** @param {string} path */
export function read(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    // The process has just ended.
    return '';
  }
}

/** @param {number} root */
export function familyOf(root) {
  const ids = readdirSync('/proc')
    .filter(name => /^\d+$/.test(name))
    .map(Number);
  const parents = ids.map(id => Number(read(`/proc/${id}/stat`).split(') ').at(-1)?.split(' ')[1]));
  const family = [root];
  for (const member of family) family.push(...ids.filter((_, at) => parents[at] === member));
  return family;
}

/** @param {number[]} ids */
export const megabytesOf = ids =>
  ids.reduce(
    (sum, id) => sum + Number(/VmRSS:\s*(\d+)/.exec(read(`/proc/${id}/status`))?.[1] ?? 0),
    0,
  ) / 1024;

/** @param {number[]} values */
export const median = values => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Of the whole machine, since a browser's processes end without being waited for. */
function cpuSeconds() {
  const [user, nice, system, , , irq, softIrq] = read('/proc/stat')
    .split(/\s+/, 8)
    .slice(1)
    .map(Number);
  return (user + nice + system + irq + softIrq) / 100;
}

/**
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} env
 * @param {boolean} watchesMemory That takes CPU time, so such a run is not timed.
 * @returns {Promise<Record<string, number>>} With each figure that it prints.
 */
export async function measure([program, ...words], env, watchesMemory) {
  const [began, cpuBefore] = [performance.now(), cpuSeconds()];
  const child = spawn(program, words, { env });
  let [printed, memory] = ['', 0];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', data => (printed += data));
  const look = () => (memory = Math.max(memory, megabytesOf(familyOf(child.pid ?? 0))));
  const watch = watchesMemory ? setInterval(look, 100) : undefined;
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
