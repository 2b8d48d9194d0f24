// The canvas's calls to the hub.

import { get, route, send } from '../lib/api.js';
import { systemOf } from './model/draft.js';

/** @import {Catalogue, Draft, KindDescription, Preview, RecipeSpec, System} from './model/types.js' */

/** @typedef {{namespace: string, name: string}} Key */

/** @param {Key} key */
const pathOf = ({ namespace, name }) => route('systems', namespace, name);

/** @param {AbortSignal} signal @returns {Promise<Catalogue>} */
export const readCatalogue = (signal) => get('/catalogue', { signal });

/** @param {string} apiVersion @param {string} kind @param {AbortSignal} signal @returns {Promise<KindDescription>} */
export function describeKind(apiVersion, kind, signal) {
  const [group, version] = apiVersion.split('/');
  return get(`/catalogue/${encodeURIComponent(`${kind}.${group}`)}`, { signal, query: { version } });
}

/** @param {AbortSignal} signal @returns {Promise<string[]>} */
export const readNamespaces = (signal) => get(route('namespaces'), { signal }).then(namesIn);

/** They are only suggestions, so a user who may not list them gets none. @param {AbortSignal} signal @returns {Promise<string[]>} */
export const readClassifications = (signal) => get(route('classes'), { signal }).then(namesIn, () => []);

/** @param {string} namespace @param {string} q @param {AbortSignal} signal @returns {Promise<string[]>} */
export function readApplications(namespace, q, signal) {
  return get(route('applications'), { signal, query: { namespace, q, limit: 500 } }).then(namesIn);
}

/** @param {{items: {name: string}[]}} list */
const namesIn = ({ items }) => items.map((it) => it.name);

/** @param {string} namespace @param {string | System} system @param {AbortSignal} signal @returns {Promise<Preview>} */
export const previewText = (namespace, system, signal) =>
  send('POST', '/systems/preview', system, { signal, query: { namespace } });

/** @param {Draft} draft @param {AbortSignal} signal */
export const previewOf = (draft, signal) => previewText(draft.namespace, systemOf(draft), signal);

/** @param {Key} key @param {AbortSignal} signal @returns {Promise<System>} */
export const readSystem = (key, signal) => get(pathOf(key), { signal });

/** @param {Draft} draft @param {number} [generation] Of the System that it replaces. @returns {Promise<System>} */
export const writeSystem = (draft, generation) =>
  send('PUT', pathOf(draft), { ...draft.marks, spec: draft.spec, generation });

/** @param {Key} key */
export const deleteSystem = (key) => send('DELETE', pathOf(key));

/** @param {string} name @param {RecipeSpec} spec */
export const createRecipe = (name, spec) => send('PUT', route('recipes', name), { spec });
