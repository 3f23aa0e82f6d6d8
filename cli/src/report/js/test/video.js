// Plays a try's videos, one for each of its pages, in step with the timeline. The timeline marks
// the step that the video is showing, and opening a step takes the video to it.

import { embeddedFile } from '../data.js';
import { button, make, withAttributes } from '../elements.js';

/** @typedef {import('./timeline.js').StepRow} StepRow */

/** The URL of the video that was shown last. The browser keeps a video until its URL is revoked. */
let videoUrl = '';

/**
 * Returns the player, and a function that takes it to a step. Returns `undefined` if the report has
 * no video of the try.
 * @param {import('../data.js').Try} attempt
 * @param {StepRow[]} rows
 */
export function videoPlayer(attempt, rows) {
  const videos = attempt.videos.filter(video => video.digest).sort((a, b) => a.at - b.at);
  if (!videos.length) return undefined;
  const player = /** @type {HTMLVideoElement} */ (make('video'));
  withAttributes(player, { controls: '', 'aria-label': 'Video' });
  const note = make('span.quiet');
  let playing = videos[0];
  // A video begins with the first frame that its page has drawn, so only its end has a known time.
  const startOfVideo = () =>
    Math.max(playing.at, playing.until - (player.duration || Infinity) * 1000);
  /** @param {number} time From the start of the try. */
  const seek = time => {
    player.onloadedmetadata = () => seek(time);
    player.currentTime = Math.max(0, time - startOfVideo()) / 1000;
    timeOfLastSeek = player.currentTime;
  };
  /** Several steps may lie within one frame, so the step that was opened keeps its mark there. */
  let timeOfLastSeek = -1;
  const timeInTry = () => startOfVideo() + player.currentTime * 1000;
  const choices = videos.map((_, index) =>
    button(`Page ${index + 1}`, () => {
      const time = timeInTry();
      load(index);
      seek(time);
    }),
  );
  /** @param {number} index */
  const load = index => {
    playing = videos[index];
    choices.forEach((choice, at) => (choice.ariaPressed = String(at === index)));
    URL.revokeObjectURL(videoUrl);
    const mp4 = embeddedFile(`video-${playing.digest}`).slice(0, undefined, 'video/mp4');
    player.src = videoUrl = URL.createObjectURL(mp4);
  };
  /** @type {StepRow | undefined} */
  let marked;
  /** @param {StepRow | undefined} row */
  const mark = row => {
    marked?.summary.removeAttribute('aria-current');
    marked = row;
    marked?.summary.setAttribute('aria-current', 'step');
  };
  player.ontimeupdate = () => {
    if (Math.abs(player.currentTime - timeOfLastSeek) < 0.001) return;
    mark(rows.findLast(({ step }) => !step.is_group && step.at <= timeInTry()));
    if (!player.paused) marked?.summary.scrollIntoView({ block: 'nearest' });
  };
  player.onerror = () =>
    (note.textContent = 'This browser cannot play the video, which is AV1 in MP4.');
  load(0);
  return {
    element: make(
      'div.video.stack',
      player,
      make('div.toolbar.plain', videos.length > 1 && choices, note),
    ),
    /** @param {StepRow} row */
    showStep(row) {
      seek(row.step.at);
      mark(row);
    },
  };
}
