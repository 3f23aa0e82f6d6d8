// Implements the Rust method `expose_function`. Rust runs this in the same JavaScript world as the
// app's scripts, where it defines a global function that sends its arguments to the test, and
// resolves with the test's answer.
/** @param {string} name */
name => {
  const globals = /** @type {any} */ (globalThis);
  const answerName = `__mendwrightAnswer ${name}`;
  if (answerName in globals) return;
  const { stringify } = JSON;
  /**
   * The `resolve` and `reject` of each unanswered call, by the call's id.
   * @type {Map<number, [(value: unknown) => void, (error: Error) => void]>}
   */
  const waiting = new Map();
  let lastId = 0;

  /**
   * A JSON replacer that replaces lone surrogates, which a Rust string cannot hold.
   * @type {(key: string, value: unknown) => unknown}
   */
  const wellFormed = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value);

  /**
   * Settles the call with this id. Rust calls this with the test's answer.
   * @type {(id: number, result: { Ok: unknown } | { Err: string }) => void}
   */
  const answer = (id, result) => {
    const [resolve, reject] = waiting.get(id) ?? [];
    waiting.delete(id);
    if ('Err' in result) reject?.(new Error(result.Err));
    else resolve?.(result.Ok);
  };
  Object.defineProperty(globals, answerName, { value: answer });

  globals[name] = (/** @type {unknown[]} */ ...given) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, [resolve, reject]);
      globals.__mendwrightCall(stringify({ name, id: lastId, arguments: given }, wellFormed));
    });
};
