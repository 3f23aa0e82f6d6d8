// The report's view of one test: why it failed, which locators were repaired (its heals), its
// steps, and what its pages logged and fetched. A try is one attempt at the test.

import { addressOfTest, currentAddress, goTo, hashOf, linkTo, withoutTest } from '../address.js';
import { run, triesOf } from '../data.js';
import { button, byId, counted, duration, factsLine, make, section } from '../elements.js';
import { gallery, pictureZoom } from '../pictures.js';
import { inlineViewer, pageAtEnd, pagesOfStep, pageZoom } from '../trace/viewer.js';
import { showZoom } from '../zoom.js';
import { activitySections, eventsByStep } from './activity.js';
import { comparisonSection } from './comparison.js';
import { healCard, healsOf } from './heals.js';
import { labelOf, timeline } from './timeline.js';
import { videoPlayer } from './video.js';

/** @typedef {import('../data.js').Try} Try */
/** @typedef {import('../address.js').Address} Address */

/**
 * What is drawn: which test and try, and the function that shows the address's step and zoom in it.
 * @type {{ key: string, follow: (address: Address) => void } | undefined}
 */
let drawnTry;

/**
 * Returns the enlarged page that the address names, with its neighbours among the try's pages.
 * @type {(attempt: Try, address: Address) => import('../zoom.js').ZoomView | undefined}
 */
const zoomedPageOf = (attempt, address) => {
  const ofSteps = attempt.steps.flatMap(step =>
    pagesOfStep(step, attempt).map(page => ({
      page,
      step: String(step.number),
      title: `Step ${step.number}: ${labelOf(step)}`,
    })),
  );
  const all = [
    ...ofSteps,
    ...pageAtEnd(attempt).map(page => ({ page, step: undefined, title: 'The test' })),
  ];
  const at = all.findIndex(({ page, step }) => page.key === address.zoom && step === address.step);
  /** @param {number} index */
  const addressAt = index =>
    all[index] && { ...address, step: all[index].step, zoom: all[index].page.key };
  return (
    all[at] && {
      ...pageZoom(all[at].page, all[at].title),
      previous: addressAt(at - 1),
      next: addressAt(at + 1),
    }
  );
};

/**
 * Creates the view of one try.
 * @param {Try} attempt
 * @param {() => Address} address Returns the address of the try.
 */
function tryView(attempt, address) {
  const steps = timeline({ attempt, address, events: eventsByStep(attempt) });
  const rows = new Map(steps.rows.map(row => [row.step.number, row]));
  const video = videoPlayer(attempt, steps.rows);
  /** @type {(number: number | null, text?: string) => HTMLElement | string} */
  const linkToStep = (number, text = String(number)) =>
    number === null ? '–' : linkTo({ ...address(), step: String(number) }, text);
  /** @param {number} number */
  const namedLink = number => {
    const step = rows.get(number)?.step;
    return linkToStep(number, `step ${number}${step ? `, ${labelOf(step)}` : ''}`);
  };
  const healed = attempt.steps.filter(step => healsOf(step).length);
  // The screenshots that belong to no step show the page as the test left it.
  const lastPictures = attempt.pictures.filter(({ step }) => step === null || !rows.has(step));
  const atEnd = [
    inlineViewer(pageAtEnd(attempt), address),
    gallery(lastPictures, attempt, address),
  ];
  const healsSection =
    healed.length > 0 && section('Heals', make('div.stack', healed.map(healCard)));
  const stepsSection = (rows.size > 0 || video) && section('Steps', video?.element, steps.element);
  const element = make(
    'div',
    attempt.message && make('pre.notice.failed', attempt.message.trim()),
    attempt.trace_withheld && make('p.notice', `The trace is left out. ${attempt.trace_withheld}`),
    attempt.videos.some(it => !it.digest) &&
      make('p.notice', 'A video is left out, since it is encrypted or cannot be read.'),
    attempt.comparison && comparisonSection(attempt.comparison, namedLink),
    // After a failure, the failed step matters more than the heals before it.
    attempt.message ? [stepsSection, healsSection] : [healsSection, stepsSection],
    atEnd.some(Boolean) && section('At the end', make('div.stack', atEnd)),
    activitySections(attempt, linkToStep),
  );

  /**
   * The row that the address names. Moving to another address closes it again.
   * @type {import('./timeline.js').StepRow | undefined}
   */
  let namedRow;
  let hasFollowed = false;
  /** @param {Address} next */
  const follow = next => {
    const row = rows.get(Number(next.step));
    if (row !== namedRow) {
      if (namedRow && !namedRow.startsOpen) namedRow.setOpen(false);
      // The pages of other open rows would push the row out of view as they are drawn.
      const isFirstView = row && !hasFollowed;
      for (const other of isFirstView ? steps.rows : []) if (other.startsOpen) other.setOpen(false);
      namedRow = row;
      if (row) video?.showStep(row);
      row?.setOpen(true);
      row?.summary.scrollIntoView({ block: isFirstView ? 'start' : 'nearest' });
    }
    hasFollowed = true;
    showZoom(next.zoom ? (zoomedPageOf(attempt, next) ?? pictureZoom(attempt, next)) : undefined);
  };
  return { element, follow };
}

/**
 * Shows the test with this index in `run.tests`, at the try, the step and the zoom of `address`.
 * @param {number} index
 * @param {Address} address
 */
export function showTest(index, address) {
  const test = run.tests[index];
  const key = hashOf({ ...addressOfTest(index), try: address.try });
  if (drawnTry?.key === key) return drawnTry.follow(address);
  const tries = triesOf(index);
  const last = tries[tries.length - 1];
  // By default, show the last try that failed: for a flaky test, that one explains the problem.
  const attempt =
    tries.find(it => String(it.attempt) === address.try) ??
    tries.findLast(it => !it.passed) ??
    last;
  /** @param {string | undefined} number */
  const addressOfTry = number => ({
    ...withoutTest(currentAddress()),
    ...addressOfTest(index),
    try: number,
  });
  const buttons = tries.map(other => {
    const outcome = other.passed ? 'passed' : 'failed';
    const choice = button(`Try ${other.attempt}: ${outcome}`, () =>
      goTo(addressOfTry(String(other.attempt))),
    );
    choice.classList.add(outcome);
    choice.ariaPressed = String(other === attempt);
    return choice;
  });
  const { element, follow } = tryView(attempt, () => addressOfTry(address.try));
  byId('detail').replaceChildren(
    make('div.heading', make('h2', test.name), make(`span.badge.${test.status}`, test.status)),
    factsLine(
      test.package,
      test.project && `project ${test.project}`,
      run.overview.runs.length > 1 && `run ${test.run}`,
      duration(test.duration),
      counted(attempt.steps.length, 'step'),
      attempt.browser,
    ),
    test.skipped === null ? '' : section('Why it was skipped', make('p.notice', test.skipped)),
    tries.length > 1 ? make('div.toolbar.tries', buttons) : '',
    element,
  );
  byId('detail').scrollTop = 0;
  drawnTry = { key, follow };
  follow(address);
}

/**
 * Shows no test, and a notice if there is one.
 * @param {string | undefined} notice
 */
export function showNoTest(notice) {
  drawnTry = undefined;
  showZoom(undefined);
  byId('detail').replaceChildren(notice ? make('p.notice.flaky', notice) : '');
}
