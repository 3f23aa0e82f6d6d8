// A heal as before and after, with the change to the source that would make it for good.

import { facts, make, percent } from './elements.js';

/** @typedef {import('./data.js').Step} Step */

const STRATEGIES = {
  memory: 'From memory',
  spelling: 'By its own words',
  model: 'Chosen by the model',
  detour: 'A detour by the model',
};

/** @param {Step} step */
export const healsOf = step =>
  step.end && !step.end.error ? step.end.heals.filter(heal => heal.replacement) : [];

/** @param {import('./data.js').Edit} edit */
function sourceDiff(edit) {
  /** @param {string} text */
  const wordsOf = text => text.match(/\w+|[^]/gu) ?? [];
  const [before, after] = [wordsOf(edit.before), wordsOf(edit.after)];
  const shorter = Math.min(before.length, after.length);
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
    facts(
      STRATEGIES[heal.strategy],
      heal.confidence !== null && `confidence ${percent(Number(heal.confidence.toFixed(2)))}`,
      heal.reason,
    ),
  ]);
  return make('div.card.padded.stack', changes, step.trace?.edits.map(sourceDiff));
}
