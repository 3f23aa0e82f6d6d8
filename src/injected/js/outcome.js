// How a script tells the Rust side that it cannot go on.

/** Thrown by any script, and returned to Rust in place of a value. */
export class Obstacle extends Error {
  /**
   * @param {'missing' | 'many' | 'unready' | 'mistake'} kind
   * @param {string} [reason]
   * @param {string[]} [matches]
   */
  constructor(kind, reason = '', matches = []) {
    super(reason);
    this.report = { kind, reason, matches };
  }
}

/** Something that waiting may cure. @param {string} reason */
export const unready = reason => new Obstacle('unready', reason);

/** Something that no waiting will cure. @param {string} reason */
export const mistake = reason => new Obstacle('mistake', reason);
