// Shows how a failed try differs from the last try in which the test has passed.

import { dateAndTime, make, section } from '../elements.js';
import { table } from '../tables.js';

/**
 * @param {import('../data.js').Comparison} comparison
 * @param {(step: number) => import('../elements.js').Child} linkToStep
 */
export function comparisonSection({ run, started, step, differences }, linkToStep) {
  /** @param {string[]} lines */
  const cellOf = lines =>
    lines.length ? make('pre', lines.join('\n')) : make('span.quiet', 'none');
  const rows = differences.map(({ what, good, now }) => [what, cellOf(good), cellOf(now)]);
  let finding =
    step === null
      ? ['This try ended before the next step.']
      : ['The first step that differs is ', linkToStep(step), '.'];
  if (!rows.length) finding = ['No step differs.'];
  return section(
    'Since the last good run',
    make(
      'div.stack',
      make(
        'p',
        finding,
        make('span.quiet', ` The test passed in run ${run}, ${dateAndTime(started)}.`),
      ),
      rows.length > 0 && table('Differences', ['What', 'Last good run', 'This run'], rows),
    ),
  );
}
