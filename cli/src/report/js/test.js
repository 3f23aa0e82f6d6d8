// The report's view of one test: why it failed, which locators were repaired (its heals), its
// steps, and what its pages logged and fetched.

import { run, triesOf } from './data.js';
import { counted, duration, factsLine, make, byId, section, table } from './elements.js';
import { healCard, healsOf } from './heals.js';
import { gallery } from './pictures.js';
import { timeline } from './timeline.js';

/** @typedef {import('./data.js').Try} Try */

/**
 * @param {string} text
 * @param {boolean} isBad
 */
const statusLabel = (text, isBad) => make(isBad ? 'span.badge.failed' : 'span.quiet', text);

/**
 * Returns the sections for console messages, requests, server output and calls to the AI model. An
 * empty section is `false`, which `make` skips.
 * @param {Try} attempt
 */
function logSections(attempt) {
  const messages = attempt.console.map(({ at, level, text }) => [
    duration(at),
    statusLabel(level, /error|exception/.test(level)),
    make('pre', text),
  ]);
  const requests = attempt.network.map(request => [
    duration(request.at),
    statusLabel(
      request.error ?? String(request.status ?? 'pending'),
      request.error !== null || (request.status ?? 0) >= 400,
    ),
    make('code', `${request.method} ${request.url}`),
    request.kind,
    request.duration !== null && duration(request.duration),
  ]);
  const calls = attempt.model_calls.map(call => [
    duration(call.milliseconds),
    String(call.input_tokens),
    String(call.output_tokens),
  ]);
  /** @type {(...parts: Parameters<typeof table>) => HTMLElement | false} */
  const titled = (title, headings, rows) =>
    rows.length > 0 && section(title, table(title, headings, rows));
  return [
    titled('Console', ['#Time', 'Level', 'Message'], messages),
    titled('Network', ['#Time', 'Status', 'Request', 'Kind', '#Took'], requests),
    attempt.server_output.length > 0 &&
      section('Server output', make('pre.notice', attempt.server_output.join('\n'))),
    titled('Model calls', ['#Took', '#Tokens in', '#Tokens out'], calls),
  ];
}

/**
 * Shows one try, which is one attempt at the test.
 * @param {Try} attempt
 */
function tryView(attempt) {
  const healed = attempt.steps.filter(step => healsOf(step).length);
  const numbers = new Set(attempt.steps.map(step => step.number));
  // The screenshots that belong to no step show the page as the test left it.
  const last = gallery(attempt.pictures.filter(({ step }) => step === null || !numbers.has(step)));
  return make(
    'div',
    attempt.message && make('pre.notice.failed', attempt.message.trim()),
    attempt.trace_withheld && make('p.notice', `The trace is left out. ${attempt.trace_withheld}`),
    healed.length > 0 && section('Heals', make('div.stack', healed.map(healCard))),
    attempt.steps.length > 0 && section('Steps', timeline(attempt)),
    last && section('At the end', last),
    logSections(attempt),
  );
}

/**
 * Shows the test with this index in `run.tests`, with a button for each try if it was retried.
 * @param {number} index
 */
export function showTest(index) {
  const test = run.tests[index];
  const tries = triesOf(index);
  const buttons = tries.map(({ attempt, passed }, at) => {
    const outcome = passed ? 'passed' : 'failed';
    const button = make(`button.${outcome}`, `Try ${attempt}: ${outcome}`);
    button.onclick = () => showTry(at);
    return button;
  });
  let view = make('div');
  /** @param {number} chosen */
  function showTry(chosen) {
    buttons.forEach((button, at) => button.setAttribute('aria-pressed', String(at === chosen)));
    const next = tryView(tries[chosen]);
    view.replaceWith(next);
    view = next;
  }
  const last = tries[tries.length - 1];
  byId('detail').replaceChildren(
    make('div.heading', make('h2', test.name), make(`span.badge.${test.status}`, test.status)),
    factsLine(
      test.package,
      test.project && `project ${test.project}`,
      duration(test.duration),
      counted(last.steps.length, 'step'),
      last.browser,
    ),
    test.skipped === null ? '' : section('Why it was skipped', make('p.notice', test.skipped)),
    tries.length > 1 ? make('div.tries', buttons) : '',
    view,
  );
  // Start on the last try that failed: for a flaky test, that is the one that explains the problem.
  const failed = tries.findLastIndex(attempt => !attempt.passed);
  showTry(failed < 0 ? tries.length - 1 : failed);
  byId('detail').scrollTop = 0;
}
