// The data that the command has put into the page. `contents.rs` has the same types.

/** @typedef {'failed' | 'flaky' | 'healed' | 'passed'} Status */

/**
 * @typedef {object} Overview
 * @property {string[]} runs
 * @property {number} shards
 * @property {number} started
 * @property {number} duration
 * @property {Record<Status, number>} counts
 * @property {{ file: string, problem: string }[]} damaged
 * @property {{ subject: string, problem: string }[]} run_errors
 * @property {boolean} passed
 */

/**
 * @typedef {object} Summary
 * @property {string} package
 * @property {string} name
 * @property {Status} status
 * @property {number} duration
 * @property {string | null} note
 * @property {string} words What the search looks in, besides the name.
 */

/**
 * @typedef {object} Heal
 * @property {'memory' | 'spelling' | 'model' | 'detour'} strategy
 * @property {string | null} replacement
 * @property {number | null} confidence
 * @property {string | null} reason
 */

/** @typedef {{ file: string, source_line: number, before: string, after: string }} Edit */

/**
 * @typedef {object} StepTrace
 * @property {string | null} source
 * @property {{ at: number, rung: string, text: string }[]} rungs
 * @property {string | null} message
 * @property {string | null} remembered
 * @property {{ element: string, score: number, reason: string }[]} candidates
 * @property {Edit[]} edits
 */

/**
 * @typedef {object} Step
 * @property {number} number
 * @property {number} at
 * @property {string} name
 * @property {string | null} locator
 * @property {string} file
 * @property {number} source_line
 * @property {string | null} within
 * @property {boolean} is_group
 * @property {{ duration: number, timeout: number | null, page: string | null, error: string | null,
 *   heals: Heal[], brittle: string | null, steadier: string | null,
 *   changed: string | null } | null} end
 * @property {StepTrace} [trace]
 */

/** @typedef {{ step: number | null, kind: string, digest: string, mark: number[] | null }} Picture */

/**
 * @typedef {object} Try
 * @property {number} attempt
 * @property {boolean} passed
 * @property {number} duration
 * @property {string | null} browser
 * @property {string | null} message
 * @property {Step[]} steps
 * @property {boolean} has_trace
 * @property {string | null} trace_withheld
 * @property {Picture[]} pictures
 * @property {{ at: number, level: string, text: string }[]} console
 * @property {{ at: number, duration: number | null, method: string, url: string, kind: string,
 *   status: number | null, error: string | null }[]} network
 * @property {string[]} server_output
 * @property {{ milliseconds: number, input_tokens: number, output_tokens: number }[]} model_calls
 */

/** @typedef {{ key: string, title: string, columns: string[], rows: (string | number | null)[][] }} Table */

/** @param {string} name */
const block = name => JSON.parse(document.getElementById(`data-${name}`)?.textContent ?? 'null');

/** @type {Status[]} */
export const STATUSES = ['failed', 'flaky', 'healed', 'passed'];

/** @type {{ overview: Overview, tests: Summary[] }} */
export const run = block('run');

/** @type {(test: number) => Try[]} */
export const triesOf = test => block(`test-${test}`);

/** @type {() => Table[]} */
export const historyTables = () => block('history');

/** @param {Picture} picture */
export const addressOf = picture => `data:image/png;base64,${block(`picture-${picture.digest}`)}`;
