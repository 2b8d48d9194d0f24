// What the graph says of each component and link: from the draft, its preview, and the deployed System's status.

import { count } from '../../lib/format.js';
import { linkKey, manifestOf, named } from './graph.js';
import { textIn, valueAt } from './json.js';
import { lacksImage, ofContainer } from './workload.js';

/** @import {Component, ComponentStatus, Link, Preview, Recipe, Spec, Status, System} from "./types.js" */

/** @typedef {"good" | "warn" | "bad" | "info" | "plain"} Tone */
/** @typedef {{text: string, tone: Tone}} Note */
/** @typedef {{spec: Spec, recipes: Recipe[], preview: Preview | undefined, status: Status | undefined}} Scene */

/** @type {Map<string, Tone>} */
const HEALTH = new Map([
  ['Healthy', 'good'],
  ['Unhealthy', 'bad'],
  ['Upgrading', 'info'],
  ['Paused', 'warn'],
  ['Pending', 'info'],
]);

/** @param {Scene} scene @param {string} name */
export const statusOf = (scene, name) => scene.status?.components?.find((it) => it.name === name);

/** @param {ComponentStatus | undefined} status */
export const guessesOf = (status) => (status?.secondaries ?? []).filter((it) => it.certainty === 'Guessed');

/** Kubernetes' types let a container have no image, so the hub's check passes one. @param {Scene} scene @param {Component} component */
export function faultsOf({ preview, recipes }, component) {
  const found = (preview?.faults ?? []).filter((it) => it.component === component.name).map((it) => it.message);
  return lacksImage(manifestOf(component, recipes)) ? ['it needs an image', ...found] : found;
}

/** @param {Scene} scene */
export function allFaults(scene) {
  return scene.spec.components.flatMap((it, at) =>
    faultsOf(scene, it).map((message) => ({ at, component: it.name, message })),
  );
}

/** @param {Component} component @param {Recipe[]} recipes */
export function kindOf(component, recipes) {
  return component.application ? 'Application' : textIn(manifestOf(component, recipes).kind) || 'Recipe';
}

/** @param {Scene} scene @param {Component} component */
export function cardOf(scene, component) {
  const [status, faults] = [statusOf(scene, component.name), faultsOf(scene, component)];
  const [manifest, kind] = [manifestOf(component, scene.recipes), kindOf(component, scene.recipes)];
  const image = textIn(ofContainer(manifest, ['image']))
    .split('/')
    .at(-1);
  const planned = status?.planned?.cluster ?? textIn(valueAt(scene.preview?.placement, [component.name]));
  const guesses = guessesOf(status).length;
  /** @type {(Note | false)[]} */
  const flags = [
    faults.length > 0 && { text: lacksImage(manifest) ? 'No image' : count(faults.length, 'fault'), tone: 'bad' },
    (status?.stoppedBy ?? []).length > 0 && { text: 'Stop signal', tone: 'warn' },
    !status?.stoppedBy?.length && status?.recoveringSince !== undefined && { text: 'Recovering', tone: 'info' },
    guesses > 0 && { text: 'Guessed', tone: 'info' },
  ];
  return {
    name: component.name,
    kind,
    detail: image || [kind, component.application ?? component.recipe].filter(Boolean).join(' · '),
    /** @type {Note} */
    health: { text: status?.health ?? 'Draft', tone: HEALTH.get(status?.health ?? '') ?? 'plain' },
    place:
      planned && planned !== status?.cluster ? `${status?.cluster ?? ''} → ${planned}`.trim() : (status?.cluster ?? ''),
    destination: planned || (status?.cluster ?? ''),
    classification: component.classification ?? '',
    flags: flags.filter((it) => it !== false),
  };
}

/** @param {string | number} quantity */
const rate = (quantity) => String(quantity).replace(/[A-Za-z]*$/, ' $&B/s');

/** @param {Scene} scene @param {Link} link */
export function arrowOf(scene, link) {
  const status = scene.status?.links?.find((it) => linkKey(it) === linkKey(link));
  const [caller, callee] = [statusOf(scene, link.from), statusOf(scene, link.to)];
  const [from, to] = [link.from, link.to].map((end) => valueAt(scene.preview?.placement, [end]));
  const isParted = status ? status.parted === true : from !== undefined && to !== undefined && from !== to;
  const signals = (caller?.stoppedBy ?? []).some((cause) => cause === link.to || callee?.stoppedBy?.includes(cause));
  /** @type {Note} */
  let state = { text: 'Draft', tone: 'plain' };
  if (status) state = status.bound ? { text: 'Bound', tone: 'good' } : { text: 'Unbound', tone: 'bad' };
  if (status?.bound && signals) state = { text: 'Stop signal', tone: 'warn' };
  if (status && !status.bound && [caller, callee].some((it) => it?.health === 'Pending'))
    state = { text: 'Waiting', tone: 'plain' };
  const remarks = [state.tone === 'bad' && 'unbound', isParted && 'parted', link.traffic && rate(link.traffic)];
  return { state, isParted, detail: status?.detail ?? '', port: `:${link.port}`, remark: remarks.find(Boolean) || '' };
}

/** A status that is older than the spec is never called ready. @param {System | undefined} stored @returns {Note} */
export function stateOf(stored) {
  if (!stored) return { text: 'Not deployed', tone: 'plain' };
  if (stored.metadata.deletionTimestamp) return { text: 'Being deleted', tone: 'warn' };
  const holds = (/** @type {string} */ type) =>
    stored.status?.conditions?.some((it) => it.type === type && it.status === 'True');
  if (stored.status?.observedGeneration !== stored.metadata.generation) return { text: 'Deploying', tone: 'info' };
  if (!holds('Accepted')) return { text: 'Not accepted', tone: 'bad' };
  if (!holds('Placed')) return { text: 'Placing', tone: 'info' };
  return holds('Ready') ? { text: 'Ready', tone: 'good' } : { text: 'Not ready', tone: 'warn' };
}

/** The components of the draft that the System has deployed under another name would go on running. @param {Spec} stored @param {Spec} draft */
export const leftRunning = (stored, draft) =>
  stored.components.filter((it) => !named(draft, it.name)).map((it) => it.name);
