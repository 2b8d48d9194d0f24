// Undo and redo.

const MOST_STEPS = 200;

/**
 * `run` names the typing or dragging that made the present.
 * @template T @typedef {{past: T[], present: T, future: T[], run?: string | undefined}} History
 */

/** @template T @param {T} present @returns {History<T>} */
export const begin = (present) => ({ past: [], present, future: [] });

/** Changes of one run are one step. @template T @param {History<T>} history @param {T} present @param {string} [run] @returns {History<T>} */
export function record(history, present, run) {
  const goesOn = run !== undefined && run === history.run;
  return {
    past: goesOn ? history.past : [...history.past, history.present].slice(-MOST_STEPS),
    present,
    future: [],
    run,
  };
}

/** @template T @param {History<T>} history @returns {History<T>} */
export function undo(history) {
  const present = history.past.at(-1);
  if (present === undefined) return history;
  return { past: history.past.slice(0, -1), present, future: [history.present, ...history.future] };
}

/** @template T @param {History<T>} history @returns {History<T>} */
export function redo(history) {
  const [present, ...future] = history.future;
  return present === undefined ? history : { past: [...history.past, history.present], present, future };
}

/** Changes every step, so that no undo takes the change back. @template T @param {History<T>} history @param {(step: T) => T} change @returns {History<T>} */
export function throughout({ past, present, future }, change) {
  return { past: past.map(change), present: change(present), future: future.map(change) };
}
