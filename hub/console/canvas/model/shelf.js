// What the palette offers.

import { textIn } from './json.js';
import { firstManifest } from './workload.js';

/** @import {Catalogue, Component, Kind, Spec} from "./types.js" */

/** @typedef {"Workloads" | "Operators" | "Recipes" | "Applications"} Group */
/** @typedef {{group: Group, title: string, detail: string, warning: string, component: Component}} Offer */

const PURPOSES = new Map([
  ['Deployment', 'Interchangeable pods'],
  ['StatefulSet', 'Named pods, with volumes'],
  ['DaemonSet', 'A pod on every node'],
  ['CronJob', 'Runs on a schedule'],
  ['Job', 'Runs once'],
]);

/** @param {Kind} kind @returns {Offer} */
function ofKind({ apiVersion, kind, builtIn, clusters, unmanaged }) {
  const where = clusters.length > 2 ? `${clusters.length} clusters` : clusters.join(', ');
  return {
    group: builtIn ? 'Workloads' : 'Operators',
    title: kind,
    detail: builtIn ? (PURPOSES.get(kind) ?? apiVersion) : `${apiVersion} in ${where}`,
    warning:
      unmanaged.length > 0
        ? `No rights in ${unmanaged.length > 2 ? `${unmanaged.length} clusters` : unmanaged.join(', ')}`
        : '',
    component: { name: kind, manifest: firstManifest(apiVersion, kind) },
  };
}

/** Each kind in its most stable version, and the Applications that are no component yet. @param {Catalogue} catalogue @param {string[]} applications @param {Spec} spec @returns {Offer[]} */
export function offers({ kinds, recipes }, applications, spec) {
  const free = applications.filter((name) => !spec.components.some((it) => it.application === name));
  return [
    ...kinds.filter((kind, at) => kinds[at - 1]?.name !== kind.name).map(ofKind),
    ...recipes.map(({ name, description, manifest, clusters }) => ({
      group: /** @type {const} */ ('Recipes'),
      title: name,
      detail: description || textIn(manifest.kind),
      warning: clusters.length === 0 ? `No cluster has the kind ${textIn(manifest.kind)}` : '',
      component: { name, recipe: name },
    })),
    ...free.map((name) => ({
      group: /** @type {const} */ ('Applications'),
      title: name,
      detail: 'Exists already',
      warning: '',
      component: { name, application: name },
    })),
  ];
}

/** Whether the text has every word of the search, in any letter case. @param {string} text @param {string} search */
export const matches = (text, search) =>
  search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.toLowerCase().includes(word));
