// The errors by which a page script reports to Rust that a step (one action or assertion of a test)
// cannot be carried out.

/**
 * The reason why a call from Rust cannot succeed. Any script may throw an obstacle; `entry.js`
 * catches it and returns its `report` to Rust in place of a value.
 */
export class Obstacle extends Error {
  /**
   * @param {'missing' | 'many' | 'unready' | 'mistake'} kind `missing`: no element matches the
   *   locator. `many`: several match. For the other two, see `notReady` and `usageError`.
   * @param {string} [reason]
   * @param {string[]} [matches] For `many`, descriptions of the first matching elements.
   */
  constructor(kind, reason = '', matches = []) {
    super(reason);
    this.report = { kind, reason, matches };
  }
}

/**
 * An obstacle that may go away if the step waits, such as a disabled button.
 * @param {string} reason
 */
export const notReady = reason => new Obstacle('unready', reason);

/**
 * An obstacle that waiting cannot remove, such as a malformed selector.
 * @param {string} reason
 */
export const usageError = reason => new Obstacle('mistake', reason);
