// Shows the heals of a step. A heal is an automatic repair of a locator that stopped matching. Its
// card has the locator before and after, and the edit of the source that would make it permanent.

import { factsLine, make, percent } from '../elements.js';
import { table } from '../tables.js';

/** @typedef {import('../data.js').Step} Step */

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
 * @param {import('../data.js').Edit} edit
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
  // Widen the part that differs until it has both brackets of each pair.
  /** @param {string[]} words */
  const unpairedIn = words => {
    let rest = words.slice(start, words.length - end).join('');
    rest = rest.replace(/r#".*?"#|"(?:[^"\\]|\\.)*"/g, '').replace(/[^()]/g, '');
    while (rest.includes('()')) rest = rest.replaceAll('()', '');
    return rest;
  };
  const unpaired = () => unpairedIn(before) + unpairedIn(after);
  while (end > 0 && unpaired().includes('(')) end--;
  while (start > 0 && unpaired().includes(')')) start--;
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

/** @param {import('../data.js').Candidate} candidate */
const rowOf = candidate => candidate.row.join(' · ');

/**
 * Creates the table of the elements that healing has considered. Their numbers are also those of
 * their marks on the page.
 * @param {import('../data.js').Candidate[]} candidates
 */
export function candidateTable(candidates) {
  const hasRows = candidates.some(rowOf);
  const rows = candidates.map((candidate, at) => [
    String(at + 1),
    make('code', candidate.element),
    ...(hasRows ? [rowOf(candidate)] : []),
    percent(Number(candidate.score.toFixed(2))),
    make(
      `span.badge${candidate.is_taken ? '.healed' : ''}`,
      candidate.is_taken ? 'taken' : 'not taken',
    ),
    candidate.reason,
  ]);
  const headings = [
    '#No.',
    'Candidate',
    ...(hasRows ? ['Row'] : []),
    '#Score',
    'Verdict',
    'Reason',
  ];
  return table('Candidates', headings, rows);
}

/**
 * Returns the lines of a card that name the element which a heal has taken, and the others.
 * @param {import('../data.js').StepTrace} trace
 */
function elementLines({ candidates, healed_element: taken }) {
  /** @type {(element: string, row: string | undefined) => HTMLElement} */
  const named = (element, row) =>
    make('span', make('code', element), row && ` in the row “${row}”`);
  const others = candidates
    .filter(it => !it.is_taken)
    .map(it => make('p', named(it.element, rowOf(it))));
  const row = candidates
    .filter(it => it.is_taken)
    .map(rowOf)
    .at(0);
  return [
    ...(taken ? [make('span.quiet', 'Taken'), named(taken, row)] : []),
    ...(taken && others.length ? [make('span.quiet', 'Not taken'), make('div', others)] : []),
  ];
}

/** @param {Step} step */
export function healCard(step) {
  const heals = healsOf(step);
  const changes = heals.flatMap(heal => [
    make(
      'div.pair',
      make('span.quiet', 'Before'),
      make('code', step.locator ?? step.name),
      make('span.quiet', heal.strategy === 'detour' ? 'Detour' : 'After'),
      make('code.toned.healed', heal.replacement),
      step.trace && heal.strategy !== 'detour' && elementLines(step.trace),
    ),
    factsLine(
      STRATEGIES[heal.strategy],
      heal.confidence !== null && `confidence ${percent(Number(heal.confidence.toFixed(2)))}`,
      heal.reason,
    ),
  ]);
  const review = make('code', 'cargo mendwright review');
  const advice = heals.every(heal => heal.strategy === 'detour')
    ? ['To decide on this detour, run ', review, '.']
    : [
        'To write this into the source, run ',
        make('code', 'cargo mendwright accept'),
        ', or ',
        review,
        ' to see each heal first.',
      ];
  return make(
    'div.card.padded.stack',
    changes,
    step.trace?.edits.map(sourceDiff),
    make('p.quiet', advice),
  );
}
