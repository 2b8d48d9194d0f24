// A System as it is drawn, and as the hub takes it.

import { combine } from './changes.js';
import { graphProblem, isLabel } from './graph.js';
import { fieldsIn, inexactIn, patchBetween, patched, withValuePruned } from './json.js';

/** @import {Draft, Marks, OtherObject, System} from './types.js' */

/** kubectl's own record. It stays on the stored System, and out of files. */
const LAST_APPLIED = ['annotations', 'kubectl.kubernetes.io/last-applied-configuration'];

/** @param {string} namespace @returns {Draft} */
export function blankDraft(namespace) {
  return { name: 'new-system', namespace, marks: {}, spec: { components: [], links: [] }, others: [] };
}

/** @param {System} system @param {OtherObject[]} others @returns {Draft} */
export function draftOf({ metadata, spec }, others = []) {
  const { name = '', namespace = '', labels, annotations } = metadata;
  const marks = withValuePruned(
    { ...(labels && { labels }), ...(annotations && { annotations }) },
    LAST_APPLIED,
    undefined,
  );
  return { name, namespace, marks, spec: { ...spec, links: spec.links ?? [] }, others };
}

/** @param {Draft} draft @returns {System} */
export function systemOf({ name, namespace, marks, spec }) {
  return { apiVersion: 'transship.dev/v1alpha1', kind: 'System', metadata: { name, namespace, ...marks }, spec };
}

/** My edits of `base`, on top of somebody else's. @param {Draft} base @param {Draft} mine @param {Draft} theirs */
export function rebased(base, mine, theirs) {
  const { spec, clashes } = combine(base.spec, mine.spec, theirs.spec);
  /** @type {Marks} */
  const marks = fieldsIn(patched(theirs.marks, patchBetween(base.marks, mine.marks)));
  return { draft: { ...mine, marks, spec }, clashes };
}

/** Why the hub is not to be given it. @param {Draft} draft */
export function draftProblem({ name, namespace, spec }) {
  if (spec.components.length === 0) return 'Add a component first.';
  const unnamed = isLabel(name) ? !isLabel(namespace) && 'namespace' : 'name';
  if (unnamed) return `The System needs a ${unnamed} of up to 63 lower-case letters, digits and inner hyphens.`;
  const inexact = inexactIn(spec)?.join('.');
  if (!inexact) return graphProblem(spec);
  return `The number at spec.${inexact} is too large for a browser to keep exact. Use kubectl for this System.`;
}
