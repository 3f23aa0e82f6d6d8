// Runs in the page's own world, and gives it a function whose calls the test answers.
/** @param {string} name */
name => {
  const globals = /** @type {any} */ (globalThis);
  const answerName = `__mendwrightAnswer ${name}`;
  if (answerName in globals) return;
  const { stringify } = JSON;
  /** @type {Map<number, [(value: unknown) => void, (error: Error) => void]>} */
  const waiting = new Map();
  let lastId = 0;

  /** Half a surrogate pair is no text to Rust. @type {(key: string, value: unknown) => unknown} */
  const wellFormed = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value);

  /** @type {(id: number, result: { Ok: unknown } | { Err: string }) => void} */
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
