// One test: why it failed, its heals, its steps, and what its pages logged and fetched.

import { run, triesOf } from './data.js';
import { counted, duration, facts, make, part, section, table } from './elements.js';
import { healCard, healsOf } from './heals.js';
import { gallery } from './pictures.js';
import { timeline } from './timeline.js';

/** @typedef {import('./data.js').Try} Try */

/**
 * @param {string} text
 * @param {boolean} isBad
 */
const verdict = (text, isBad) => make(isBad ? 'span.badge.failed' : 'span.quiet', text);

/** @param {Try} attempt */
function logs(attempt) {
  const messages = attempt.console.map(({ at, level, text }) => [
    duration(at),
    verdict(level, /error|exception/.test(level)),
    make('pre', text),
  ]);
  const requests = attempt.network.map(request => [
    duration(request.at),
    verdict(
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

/** @param {Try} attempt */
function tryView(attempt) {
  const healed = attempt.steps.filter(step => healsOf(step).length);
  const numbers = new Set(attempt.steps.map(step => step.number));
  const last = gallery(attempt.pictures.filter(({ step }) => step === null || !numbers.has(step)));
  return make(
    'div',
    attempt.message && make('pre.notice.failed', attempt.message.trim()),
    attempt.trace_withheld && make('p.notice', `The trace is left out. ${attempt.trace_withheld}`),
    healed.length > 0 && section('Heals', make('div.stack', healed.map(healCard))),
    attempt.steps.length > 0 && section('Steps', timeline(attempt)),
    last && section('At the end', last),
    logs(attempt),
  );
}

/** @param {number} index */
export function showTest(index) {
  const [test, tries] = [run.tests[index], triesOf(index)];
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
    view.replaceWith((view = tryView(tries[chosen])));
  }
  const last = tries[tries.length - 1];
  part('detail').replaceChildren(
    make('div.heading', make('h2', test.name), make(`span.badge.${test.status}`, test.status)),
    facts(test.package, duration(test.duration), counted(last.steps.length, 'step'), last.browser),
    tries.length > 1 ? make('div.tries', buttons) : '',
    view,
  );
  // Of a flaky test, the try that failed is the one to see.
  const failed = tries.findLastIndex(attempt => !attempt.passed);
  showTry(failed < 0 ? tries.length - 1 : failed);
  part('detail').scrollTop = 0;
}
