// Tracks the compilation of WebAssembly as pending work, and picks out the requests that a
// WebAssembly app needs in order to start. Pending work is what the page has started and not
// finished. Actions and assertions wait for it, and allow extra time for these two kinds.
import { now } from '../runtime/host.js';
import { isLongRunningSeries, Work } from './tracker.js';

/** A request this soon after a module has compiled may still be part of the app's start. */
const JUST_AFTER_START_MS = 1000;

/**
 * Matches the `address` of a GET whose path ends in a file extension, other than that of a
 * server-side script. An `address` has a `?` after the path even if there is no query.
 */
const FILE_ADDRESS = /^GET [^?]*\/\/.*\/[^/]*\.(?!(php|aspx?|ashx|jsp|cgi|do)\?)\w+\?/;

/**
 * How many modules the page is compiling by itself, rather than because of a click or a key press
 * of the test. A compilation that the same code repeats again and again is not counted.
 */
let modulesCompiling = 0;
/** When the last such module finished compiling. */
let moduleStartedAt = -Infinity;

export class Compilation extends Work {
  /** @param {import('./tracker.js').WorkStart} start */
  constructor(start) {
    super(start, `wasm ${start.detail}`);
    this.isRepeat = isLongRunningSeries(this.series);
    this.isOfStartup = this.isStartedByPage && !this.isRepeat;
    if (this.isOfStartup) modulesCompiling++;
  }

  end() {
    if (!this.isOfStartup) return;
    modulesCompiling--;
    moduleStartedAt = now();
  }

  report() {
    return this.isRepeat ? [] : [{ ...this.facts, kind: 'wasm' }];
  }
}

/**
 * Returns the kind of startup work that a request is, or `undefined` if it is none. Only a request
 * that the page made by itself, and that is not a repetition in a loop, can be startup work.
 * Actions and assertions allow a `startupFile` as much time as a WebAssembly module, and a
 * `startupRequest` less. A request that overlaps a compilation could be a long poll, which the
 * server holds open. So it is a `startupFile` only if its address looks like a file's or the page
 * is already reading its body. Otherwise it is a `startupRequest`, as is a request that begins just
 * after a compilation, or that the page makes on receiving the response to a startup request of
 * either kind.
 * @param {import('./requests.js').TrackedRequest} request
 */
export function startupKindOf(request) {
  if (!request.isStartedByPage || request.isRepeat) return undefined;
  const isDuringCompilation = modulesCompiling > 0 || request.startedAt <= moduleStartedAt;
  const isFile = request.isReadingBody || FILE_ADDRESS.test(request.address);
  if (isDuringCompilation) return isFile ? 'startupFile' : 'startupRequest';
  const isJustAfter = request.startedAt - moduleStartedAt < JUST_AFTER_START_MS;
  return isJustAfter || request.followsStartup ? 'startupRequest' : undefined;
}

/**
 * Returns an extra report for a request, or for its streamed body, if it is part of an app's
 * startup. Otherwise returns an empty list.
 * @param {import('./requests.js').TrackedRequest} request
 * @param {import('./tracker.js').WorkReport} report
 * @returns {import('./tracker.js').WorkReport[]}
 */
export function reportStartup(request, report) {
  const kind = startupKindOf(request);
  if (!kind) return [];
  const sinceStart = modulesCompiling > 0 ? 0 : now() - moduleStartedAt;
  const duration = kind === 'startupFile' ? now() - request.startedAt : sinceStart;
  return [{ ...report, id: `startup ${report.id}`, kind, duration }];
}
