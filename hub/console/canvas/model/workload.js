// Kubernetes' own workloads: a manifest to begin from, where its usual fields are, and labels that stay right.

import { fieldsIn, isFields, textIn, valueAt, withValue } from './json.js';

/** @import {Fields, Path} from "./types.js" */

/** On the pods of a workload that was drawn: its component's name. */
export const COMPONENT_LABEL = 'transship.dev/component';
const SELECTOR = ['spec', 'selector', 'matchLabels'];
const TEMPLATES = new Map([
  ['apps/v1 Deployment', ['spec', 'template']],
  ['apps/v1 StatefulSet', ['spec', 'template']],
  ['apps/v1 DaemonSet', ['spec', 'template']],
  ['batch/v1 Job', ['spec', 'template']],
  ['batch/v1 CronJob', ['spec', 'jobTemplate', 'spec', 'template']],
]);

/** Where its pod template is. Absent for a custom resource. @param {Fields} manifest @returns {Path | undefined} */
export const templatePath = (manifest) => TEMPLATES.get(`${textIn(manifest.apiVersion)} ${textIn(manifest.kind)}`);

/** Where its first container is. @param {Fields} manifest @returns {Path | undefined} */
export function containerPath(manifest) {
  const template = templatePath(manifest);
  return template && [...template, 'spec', 'containers', 0];
}

/** @param {Fields} manifest @param {Path} path */
export function ofContainer(manifest, path) {
  const container = containerPath(manifest);
  return container && valueAt(manifest, [...container, ...path]);
}

/** @param {Fields} manifest */
export const lacksImage = (manifest) => templatePath(manifest) !== undefined && !ofContainer(manifest, ['image']);

/** @param {Fields} manifest */
export function portOf(manifest) {
  const port = ofContainer(manifest, ['ports', 0, 'containerPort']);
  return typeof port === 'number' ? port : undefined;
}

/** A workload lacks only its image. @param {string} apiVersion @param {string} kind @returns {Fields} */
export function firstManifest(apiVersion, kind) {
  const container = { name: 'main', resources: { requests: { cpu: '100m', memory: '128Mi' } } };
  const bare = { apiVersion, kind, spec: {} };
  const template = templatePath(bare);
  if (!template) return bare;
  const spec = { containers: [container], ...(apiVersion === 'batch/v1' && { restartPolicy: 'Never' }) };
  const manifest = withValue(bare, template, { spec });
  return kind === 'CronJob' ? withValue(manifest, ['spec', 'schedule'], '0 * * * *') : manifest;
}

/** Marks its pods as one component's, so that two components of one recipe keep apart. @param {Fields} manifest @param {string} name */
export function labelled(manifest, name) {
  const template = templatePath(manifest);
  if (!template) return manifest;
  const marked = withValue(manifest, [...template, 'metadata', 'labels', COMPONENT_LABEL], name);
  return manifest.apiVersion === 'apps/v1' ? withValue(marked, [...SELECTOR, COMPONENT_LABEL], name) : marked;
}

/** @param {Fields} manifest */
export function isLabelled(manifest) {
  const template = templatePath(manifest);
  return (
    template !== undefined && valueAt(manifest, [...template, 'metadata', 'labels', COMPONENT_LABEL]) !== undefined
  );
}

/** Gives its pods every label that its selector asks for, and drops those that it has ceased to ask for. @param {Fields} before @param {Fields} manifest */
export function withLabelsInStep(before, manifest) {
  const [template, selector] = [templatePath(manifest), valueAt(manifest, SELECTOR)];
  if (!template || !isFields(selector)) return manifest;
  const path = [...template, 'metadata', 'labels'];
  const asked = fieldsIn(valueAt(before, SELECTOR));
  const own = Object.entries(fieldsIn(valueAt(manifest, path))).filter(([key]) => !Object.hasOwn(asked, key));
  return withValue(manifest, path, { ...Object.fromEntries(own), ...selector });
}

/** The words of a command line. Quotes group them, as in a shell; nothing is expanded. Absent if a quote is open. @param {string} line */
export function wordsOf(line) {
  const part = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)|(\s+)/gsy;
  /** @type {string[]} */
  const words = [];
  let [read, isInWord] = [0, false];
  for (const [whole, single, double, escaped, plain, space] of line.matchAll(part)) {
    read += whole.length;
    const text = single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? plain ?? '';
    if (space === undefined) words.push((isInWord ? (words.pop() ?? '') : '') + text);
    isInWord = space === undefined;
  }
  return read === line.length ? words : undefined;
}

/** @param {string[]} words */
export function lineOf(words) {
  return words.map((word) => (/^[^\s'"\\]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}
