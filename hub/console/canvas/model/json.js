// JSON values that are never changed in place. Any text may be a key, `__proto__` too.

/** @import {Fields, Path} from "./types.js" */

/** @param {unknown} value @returns {value is Fields} */
export function isFields(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** @param {unknown} value @returns {Fields} */
export const fieldsIn = (value) => (isFields(value) ? value : {});

/** @param {unknown} value @returns {unknown[]} */
export const itemsIn = (value) => (Array.isArray(value) ? value : []);

/** @param {unknown} value */
export const textIn = (value) => (typeof value === 'string' || typeof value === 'number' ? String(value) : '');

/** @param {unknown} value @param {Path} path @returns {unknown} */
export function valueAt(value, path) {
  return path.reduce((holder, step) => {
    if (typeof step === 'number') return itemsIn(holder)[step];
    return isFields(holder) && Object.hasOwn(holder, step) ? holder[step] : undefined;
  }, value);
}

/**
 * A copy with another value at the path, whose holders are made as needed. `undefined` removes a field or an item.
 * @template T @param {T} root @param {Path} path @param {unknown} value @returns {T}
 */
export function withValue(root, path, value) {
  const [step, ...rest] = path;
  if (step === undefined) return /** @type {T} */ (value);
  if (value === undefined && valueAt(root, path) === undefined) return root;
  const inner = withValue(valueAt(root, [step]), rest, value);
  if (typeof step === 'number') {
    return /** @type {T} */ (itemsIn(root).toSpliced(step, 1, ...(inner === undefined ? [] : [inner])));
  }
  const entries = Object.entries({ ...fieldsIn(root), [step]: inner });
  return /** @type {T} */ (Object.fromEntries(entries.filter(([, it]) => it !== undefined)));
}

/**
 * Like `withValue`, and a removal takes along the holders that it leaves empty.
 * @template T @param {T} root @param {Path} path @param {unknown} value @returns {T}
 */
export function withValuePruned(root, path, value) {
  const [changed, above] = [withValue(root, path, value), path.slice(0, -1)];
  const holder = valueAt(changed, above);
  const isEmpty = typeof holder === 'object' && holder !== null && Object.keys(holder).length === 0;
  return value === undefined && above.length > 0 && isEmpty ? withValuePruned(changed, above, undefined) : changed;
}

/** Whether two values are equal, in whatever order their keys are. @param {unknown} a @param {unknown} b @returns {boolean} */
export function same(a, b) {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((it, at) => same(it, b[at]));
  return isFields(a) && isFields(b) && keysOf(a, b).every((key) => same(valueAt(a, [key]), valueAt(b, [key])));
}

/** @param {...Fields} all */
export const keysOf = (...all) => [...new Set(all.flatMap((it) => Object.keys(it)))];

/** Applies a JSON merge patch. @param {unknown} base @param {unknown} patch @returns {unknown} */
export function patched(base, patch) {
  if (!isFields(patch)) return patch;
  return Object.entries(patch).reduce(
    (all, [key, it]) => withValue(all, [key], it === null ? undefined : patched(valueAt(all, [key]), it)),
    fieldsIn(base),
  );
}

/** The smallest merge patch that makes `wanted` of `base`. @param {Fields} base @param {Fields} wanted @returns {Fields} */
export function patchBetween(base, wanted) {
  const changes = keysOf(base, wanted).flatMap((key) => {
    const [before, after] = [valueAt(base, [key]), valueAt(wanted, [key])];
    if (same(before, after)) return [];
    return [
      /** @type {const} */ ([key, isFields(before) && isFields(after) ? patchBetween(before, after) : (after ?? null)]),
    ];
  });
  return Object.fromEntries(changes);
}

/** Where it has a number that may have been rounded when it was read. @param {unknown} value @returns {string[] | undefined} */
export function inexactIn(value) {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER ? [] : undefined;
  for (const [key, inner] of typeof value === 'object' && value !== null ? Object.entries(value) : []) {
    const path = inexactIn(inner);
    if (path) return [key, ...path];
  }
  return undefined;
}
