// What differs between two specs, and one person's edits on top of another's.

import { linkKey, named } from './graph.js';
import { isFields, keysOf, same, valueAt, withValue } from './json.js';

/** @import {Component, Link, Spec} from "./types.js" */

/** @typedef {{added: string[], changed: string[], removed: string[]}} Changes */

/** @param {Spec} spec */
const componentsOf = (spec) => Object.fromEntries(spec.components.map((it) => [it.name, it]));
/** @param {Spec} spec */
function linksOf(spec) {
  // Links with the same ends and port can differ in their Service.
  const keys = spec.links.map(linkKey);
  const repeats = (/** @type {number} */ at) => keys.slice(0, at).filter((key) => key === keys[at]).length;
  return Object.fromEntries(
    spec.links.map((it, at) => [repeats(at) > 0 ? `${keys[at]} (${repeats(at) + 1})` : keys[at], it]),
  );
}

/** The components and links that differ. Where a component is drawn does not count. @param {Spec} before @param {Spec} after @returns {Changes} */
export function changes(before, after) {
  const partsOf = (/** @type {Spec} */ spec) =>
    new Map(
      /** @type {[string, unknown][]} */ ([
        ...spec.components.map((it) => [it.name, withValue(it, ['position'], undefined)]),
        ...Object.entries(linksOf(spec)),
      ]),
    );
  const [old, now] = [partsOf(before), partsOf(after)];
  return {
    added: [...now.keys()].filter((key) => !old.has(key)),
    changed: [...now.keys()].filter((key) => old.has(key) && !same(old.get(key), now.get(key))),
    removed: [...old.keys()].filter((key) => !now.has(key)),
  };
}

/**
 * Both sets of edits. Where both have changed one value, mine is kept, and `clashes` has its path.
 * @param {Spec} base @param {Spec} mine @param {Spec} theirs @returns {{spec: Spec, clashes: string[]}}
 */
export function combine(base, mine, theirs) {
  /** @type {string[]} */
  const clashes = [];
  /** @param {unknown[]} versions @param {string[]} path @returns {unknown} */
  function merge([old, ours, other], path) {
    if (same(old, ours)) return other;
    if (same(old, other) || same(ours, other) || (path.length === 2 && path[1] === 'position')) return ours;
    if (!isFields(ours) || !isFields(other)) {
      clashes.push(path.join('.'));
      return ours;
    }
    const inner = (/** @type {string} */ key) =>
      merge(
        [old, ours, other].map((it) => valueAt(it, [key])),
        [...path, key],
      );
    return keysOf(other, ours).reduce((all, key) => withValue(all, [key], inner(key)), {});
  }
  const all = [base, mine, theirs];
  const components = Object.values(/** @type {Record<string, Component>} */ (merge(all.map(componentsOf), [])));
  // An object lists keys like `9` first.
  const order = [...theirs.components, ...mine.components].map((it) => it.name);
  components.sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
  const links = Object.values(/** @type {Record<string, Link>} */ (merge(all.map(linksOf), [])));
  const isWhole = (/** @type {Link} */ link) => [link.from, link.to].every((end) => named({ components, links }, end));
  clashes.push(...links.filter((link) => !isWhole(link)).map(linkKey));
  return { spec: { ...theirs, components, links: links.filter(isWhole) }, clashes };
}
