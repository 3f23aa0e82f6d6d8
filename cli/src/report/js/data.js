// Reads the data that `html.rs` embeds in the report page as JSON blocks, and declares its types.
// The types mirror those in `contents.rs`. Times and durations are in milliseconds.

/** @typedef {'failed' | 'flaky' | 'healed' | 'skipped' | 'passed'} Status */

/**
 * The facts about the run as a whole.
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
 * A test, as the list of tests shows it.
 * @typedef {object} Summary
 * @property {string} package
 * @property {string} name
 * @property {string | null} project The project that the test ran in, if any.
 * @property {string} run
 * @property {Status} status
 * @property {string | null} skipped The reason why the test was skipped, if it was.
 * @property {number} duration
 * @property {string | null} note The first line of the failure, the skip or the first heal.
 * @property {string} words The text that the search matches, besides the names above.
 */

/**
 * An attempt to repair a step whose locator stopped working. `replacement` is null if it found
 * none.
 * @typedef {object} Heal
 * @property {'memory' | 'spelling' | 'model' | 'detour'} strategy
 * @property {string | null} replacement
 * @property {number | null} confidence
 * @property {string | null} reason
 */

/**
 * A line of the test's source, before and after a heal is written into it.
 * @typedef {{ file: string, source_line: number, before: string, after: string }} Edit
 */

/**
 * The details of a step that only a trace has. `rungs` logs the stages that the step went through:
 * wait, retry, heal, model and fail.
 * @typedef {object} StepTrace
 * @property {string | null} source
 * @property {{ at: number, rung: string, text: string }[]} rungs
 * @property {string | null} message
 * @property {string | null} remembered
 * @property {Candidate[]} candidates
 * @property {Edit[]} edits
 * @property {string | null} healed_element
 * @property {number | null} before The id of the DOM snapshot from before the step.
 * @property {number | null} after
 * @property {number[]} marked The ids of the DOM snapshots whose marks are this step's.
 * @property {string | null} snapshot_problem
 * @property {number[] | null} point Where in the viewport the step has clicked.
 */

/**
 * An element that healing has considered. `row` has the texts of the row that it is in.
 * @typedef {{ element: string, score: number, reason: string, row: string[], is_taken: boolean }} Candidate
 */

/** @typedef {{ role: string, name: string, states: string[], text: string }} OutlineEntry */

/**
 * How a failed try differs from the test's last good one.
 * @typedef {object} Comparison
 * @property {string} run
 * @property {number} started
 * @property {number | null} step The first step that differs.
 * @property {{ what: string, good: string[], now: string[] }[]} differences
 * @property {{ dom: string, snapshot: number } | null} good_page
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
 * @property {{ outline?: { added: OutlineEntry[], removed: OutlineEntry[] } }} [account]
 */

/**
 * A screenshot. `mark` is the box of the step's element: left, top, width and height, as fractions.
 * @typedef {{ step: number | null, kind: string, digest: string, mark: number[] | null,
 *   is_before: boolean }} Picture
 */

/**
 * One attempt at a test. A test that was retried has several.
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
 * @property {{ at: number, step: number | null, level: string, text: string }[]} console
 * @property {{ at: number, step: number | null, duration: number | null, method: string,
 *   url: string, kind: string, status: number | null, error: string | null }[]} network
 * @property {string[]} server_output
 * @property {(number | null)[]} server_output_steps
 * @property {{ at: number, step: number | null, kind: string, message: string,
 *   accepted: boolean | null }[]} dialogs
 * @property {string | null} dom The digest of the try's DOM snapshots.
 * @property {number | null} last_snapshot
 * @property {{ at: number, until: number, digest: string | null }[]} videos
 * @property {Comparison | null} comparison
 * @property {{ milliseconds: number, input_tokens: number, output_tokens: number }[]} model_calls
 */

/**
 * A table of statistics from the history of runs.
 * @typedef {{ key: string, title: string, columns: string[], rows: (string | number | null)[][] }} Table
 */

/** @param {string} name */
const readDataBlock = name =>
  JSON.parse(document.getElementById(`data-${name}`)?.textContent ?? 'null');

/** @type {Status[]} */
export const STATUSES = ['failed', 'flaky', 'healed', 'skipped', 'passed'];

/** @type {{ overview: Overview, tests: Summary[] }} */
export const run = readDataBlock('run');

/**
 * Parses the tries of the test with this index in `run.tests`.
 * @type {(test: number) => Try[]}
 */
export const triesOf = test => readDataBlock(`test-${test}`);

/** @type {() => Table[]} */
export const historyTables = () => readDataBlock('history');

/** @param {Picture} picture */
export const dataUrlOf = picture =>
  `data:image/png;base64,${readDataBlock(`picture-${picture.digest}`)}`;

/**
 * Returns the bytes of an embedded file. Throws if the report lacks it.
 * @param {string} name
 */
export function embeddedFile(name) {
  const base64 = readDataBlock(name);
  if (base64 === null) throw new Error('a part of it is missing');
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Blob([bytes]);
}

/**
 * Returns a test's name with its project, as the history has it.
 * @param {Summary} test
 */
export const titleOf = test => (test.project ? `${test.name} [${test.project}]` : test.name);
