// Shows the heals of a step. A heal is an automatic repair of a locator that stopped matching. Its
// card has the locator before and after, and the edit of the source that would make it permanent.

import { factsLine, make, percent } from './elements.js';

/** @typedef {import('./data.js').Step} Step */

/** The label for each way in which a heal can be found. */
const STRATEGIES = {
  memory: 'From memory',
  spelling: 'By its own words',
  model: 'Chosen by the model',
  detour: 'A detour by the model',
};

/**
 * Returns the heals after which the step succeeded.
 * @param {Step} step
 */
export const healsOf = step =>
  step.end && !step.end.error ? step.end.heals.filter(heal => heal.replacement) : [];

/**
 * Shows a source line before and after an edit, with the part that differs highlighted.
 * @param {import('./data.js').Edit} edit
 */
function sourceDiff(edit) {
  /** @param {string} text */
  const wordsOf = text => text.match(/\w+|[^]/gu) ?? [];
  const [before, after] = [wordsOf(edit.before), wordsOf(edit.after)];
  const shorter = Math.min(before.length, after.length);
  // Count the words that both lines share at their start, and at their end.
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++;
  /** @param {string[]} words */
  const marked = words => [
    words.slice(0, start).join(''),
    make('mark', words.slice(start, words.length - end).join('')),
    words.slice(words.length - end).join(''),
  ];
  return make(
    'pre.diff',
    make('span.quiet', `${edit.file}:${edit.source_line}`),
    make('del.failed', '- ', marked(before)),
    make('ins.passed', '+ ', marked(after)),
  );
}

/** @param {Step} step */
export function healCard(step) {
  const changes = healsOf(step).flatMap(heal => [
    make(
      'div.pair',
      make('span.quiet', 'Before'),
      make('code', step.locator ?? step.name),
      make('span.quiet', heal.strategy === 'detour' ? 'Detour' : 'After'),
      make('code.toned.healed', heal.replacement),
    ),
    factsLine(
      STRATEGIES[heal.strategy],
      heal.confidence !== null && `confidence ${percent(Number(heal.confidence.toFixed(2)))}`,
      heal.reason,
    ),
  ]);
  return make('div.card.padded.stack', changes, step.trace?.edits.map(sourceDiff));
}
