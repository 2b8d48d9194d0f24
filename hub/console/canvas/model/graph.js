// Every edit of a System's spec. Each answers a new spec, and leaves no link to nothing.

import { fieldsIn, patchBetween, patched, same, valueAt, withValue, withValuePruned } from './json.js';
import { isLabelled, labelled, portOf, withLabelsInStep } from './workload.js';

/** @import {Component, Fields, Link, Point, Recipe, RecipeSpec, Selection, Spec} from "./types.js" */

export const MOST_COMPONENTS = 50;
export const MOST_LINKS = 200;
const USUAL_PORT = 80;

/** @param {string} text */
export const isLabel = (text) => /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text);
export const LABEL_RULE = 'Use lower-case letters, digits and inner hyphens, up to 63.';

/** A name like this text that no component has. @param {Spec} spec @param {string} text */
export function freeName(spec, text) {
  const stem =
    text
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 30)
      .replace(/^-|-$/g, '') || 'component';
  let name = stem;
  for (let count = 2; named(spec, name); count += 1) name = `${stem}-${count}`;
  return name;
}

/** @param {Spec} spec @param {string} name */
export const named = (spec, name) => spec.components.find((it) => it.name === name);

/** Why a spec from a file cannot be drawn. No edit leads to such a one. @param {Spec} spec */
export function graphProblem(spec) {
  const { components, links } = spec;
  if (components.length > MOST_COMPONENTS || links.length > MOST_LINKS) {
    return `A System has up to ${MOST_COMPONENTS} components and ${MOST_LINKS} links.`;
  }
  const twin = components.find((it) => named(spec, it.name) !== it);
  if (twin) return `Two components are called ${twin.name}. Rename one.`;
  const loose = links.flatMap((it) => [it.from, it.to]).find((end) => !named(spec, end));
  return loose && `A link names ${loose}, which is no component.`;
}

/** @param {Component} component @param {Recipe[]} recipes */
export const recipeOf = (component, recipes) => recipes.find((it) => it.name === component.recipe);

/** A recipe's manifest gives no name to its components. @param {Recipe} recipe */
function baseOf(recipe) {
  const nameless = withValuePruned(recipe.manifest, ['metadata', 'name'], undefined);
  return withValuePruned(nameless, ['metadata', 'namespace'], undefined);
}

/** With its recipe, if that is known. @param {Component} component @param {Recipe[]} recipes */
export function manifestOf(component, recipes) {
  const [recipe, own] = [recipeOf(component, recipes), component.manifest ?? {}];
  return recipe ? fieldsIn(patched(baseOf(recipe), own)) : own;
}

/** Of a recipe's manifest it keeps only what differs. @param {Component} component @param {Fields} manifest @param {Recipe[]} recipes */
export function withManifest(component, manifest, recipes) {
  const recipe = recipeOf(component, recipes);
  const own = recipe ? patchBetween(baseOf(recipe), manifest) : manifest;
  return withValue(component, ['manifest'], recipe && same(own, {}) ? undefined : own);
}

/** The port that a link to it begins with. @param {Component} component @param {Recipe[]} recipes */
export function listeningPort(component, recipes) {
  return portOf(manifestOf(component, recipes)) ?? recipeOf(component, recipes)?.port ?? USUAL_PORT;
}

/** @param {Spec} spec @param {Component} component @param {Recipe[]} recipes @returns {Spec} */
export function add(spec, component, recipes) {
  const name = freeName(spec, component.name);
  const manifest = labelled(manifestOf(component, recipes), name);
  const added = component.application ? component : withManifest(component, manifest, recipes);
  return { ...spec, components: [...spec.components, { ...added, name }] };
}

/** Links that led to the pods' port follow it. @param {Spec} spec @param {number} at @param {Fields} manifest @param {Recipe[]} recipes @returns {Spec} */
export function setManifest(spec, at, manifest, recipes) {
  const before = spec.components[at];
  if (!before) return spec;
  const after = withManifest(before, withLabelsInStep(manifestOf(before, recipes), manifest), recipes);
  const [was, port] = [listeningPort(before, recipes), listeningPort(after, recipes)];
  const links = spec.links.map((link) => {
    if (link.to !== before.name || (link.targetPort ?? link.port) !== was) return link;
    return link.targetPort === undefined ? { ...link, port } : { ...link, targetPort: port };
  });
  return { ...spec, components: spec.components.with(at, after), links };
}

/** @param {Spec} spec @param {number} at @param {string} name */
export function nameProblem(spec, at, name) {
  if (!isLabel(name)) return LABEL_RULE;
  return spec.components.some((it, other) => other !== at && it.name === name)
    ? 'Another component has this name.'
    : undefined;
}

/** @param {Spec} spec @param {number} at @param {string} name @param {Recipe[]} recipes @returns {Spec} */
export function rename(spec, at, name, recipes) {
  const before = spec.components[at];
  if (!before || nameProblem(spec, at, name)) return spec;
  const manifest = manifestOf(before, recipes);
  const after = isLabelled(manifest) ? withManifest(before, labelled(manifest, name), recipes) : before;
  const now = (/** @type {string} */ end) => (end === before.name ? name : end);
  const links = spec.links.map((link) => ({ ...link, from: now(link.from), to: now(link.to) }));
  return { ...spec, components: spec.components.with(at, { ...after, name }), links };
}

/** @param {Spec} spec @param {Selection} selection @returns {Spec} */
export function remove(spec, { of, at }) {
  if (of === 'links') return { ...spec, links: spec.links.toSpliced(at, 1) };
  const name = spec.components[at]?.name;
  const links = spec.links.filter((link) => link.from !== name && link.to !== name);
  return { ...spec, components: spec.components.toSpliced(at, 1), links };
}

/** Adds a link last. A second one between the same two takes the next free port. @param {Spec} spec @param {string} from @param {string} to @param {Recipe[]} recipes @returns {Spec} */
export function connect(spec, from, to, recipes) {
  const callee = named(spec, to);
  if (!callee || !named(spec, from) || spec.links.length >= MOST_LINKS) return spec;
  const usual = spec.links.find((it) => it.to === to && it.from !== from);
  /** @type {Link} */
  let link = withValue(
    { from, to, port: usual?.port ?? listeningPort(callee, recipes) },
    ['targetPort'],
    usual?.targetPort,
  );
  while (spec.links.some((it) => linkKey(it) === linkKey(link))) link = { from, to, port: (link.port % 65535) + 1 };
  return { ...spec, links: [...spec.links, link] };
}

/** @param {{from: string, to: string, port: number}} link */
export const linkKey = ({ from, to, port }) => `${from} → ${to}:${port}`;

/** The name and port by which the caller finds its dependency. @param {string} system @param {Link} link */
export const addressOf = (system, link) => `${link.service ?? `${system || 'SYSTEM'}-${link.to}`}:${link.port}`;

/** @param {Spec} spec @param {Map<string, Point>} positions @returns {Spec} */
export function positioned(spec, positions) {
  const components = spec.components.map((it) => withValue(it, ['position'], positions.get(it.name) ?? it.position));
  return { ...spec, components };
}

/** A user's word on a guess. Without one, the earlier word is taken back. @param {Spec} spec @param {string} name @param {string} object @param {"confirmed" | "rejected"} [word] @returns {Spec} */
export function judge(spec, name, object, word) {
  const judged = (/** @type {Component} */ component) =>
    /** @type {const} */ (['confirmed', 'rejected']).reduce((it, list) => {
      const objects = [...(it[list] ?? []).filter((other) => other !== object), ...(list === word ? [object] : [])];
      return withValue(it, [list], objects.length > 0 ? objects : undefined);
    }, component);
  return { ...spec, components: spec.components.map((it) => (it.name === name ? judged(it) : it)) };
}

/** What a Recipe keeps of a component. @param {Spec} spec @param {Component} component @param {Recipe[]} recipes @returns {RecipeSpec} */
export function recipeFrom(spec, component, recipes) {
  const [base, link] = [recipeOf(component, recipes), spec.links.find((it) => it.to === component.name)];
  const whole = manifestOf(component, recipes);
  const manifest = withValuePruned(whole, ['metadata', 'name'], undefined);
  const port = link?.targetPort ?? link?.port ?? portOf(whole) ?? base?.port;
  return withValue(withValue({ manifest }, ['port'], port), ['operator'], valueAt(base, ['operator']));
}
