// A component's form.

import { h } from '../../lib/dom.js';
import { count } from '../../lib/format.js';
import { button, notice } from '../../ui/parts.js';
import { addLink, idOf } from '../actions/edits.js';
import { saveRecipe } from '../actions/recipe.js';
import { field } from '../form/controls.js';
import { finder } from '../form/finder.js';
import { entry, fields, isSmall } from '../form/tree.js';
import { manifestOf, nameProblem, rename, setManifest } from '../model/graph.js';
import { textIn, withValue } from '../model/json.js';
import { faultsOf, kindOf } from '../model/looks.js';
import { formSchema, ON_STOP } from '../model/own.js';
import { summaryOf } from '../model/schema.js';
import { kindTile } from '../panels/glyphs.js';
import { essentials } from './essentials.js';
import { liveView } from './live.js';
import { folded, header, section } from './parts.js';

/** @import {Form} from '../form/tree.js' */
/** @import {Component, Fields} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */
/** @import {Lookup} from '../state/schemas.js' */
/** @import {Shelves} from '../state/shelves.js' */

/** @param {Form} form @param {Lookup} lookup */
function specification(form, { described, error }) {
  if (!described)
    return h('small', null, error ? `There is no form: ${error}. Edit it under Advanced.` : 'Reading its schema…');
  const { spec, rest } = formSchema(described.schema);
  return [
    described.differsIn.length > 0 && notice('info', `Its schema differs in ${described.differsIn.join(', ')}.`),
    spec && [!isSmall(spec) && finder(form, ['spec'], spec), fields(form, ['spec'], spec)],
    rest.map(([name, schema]) => entry(form, { path: [name], label: name, schema })),
  ];
}

/** @param {Editor} editor @param {Component} component */
function links(editor, { name }) {
  const own = editor.spec.links.map((link, at) => {
    const onclick = () => editor.select({ of: 'links', at }, idOf({ of: 'links', at }));
    const words = link.from === name ? `Calls ${link.to}` : link.to === name && `Called by ${link.from}`;
    return (
      words &&
      h(
        'button',
        { type: 'button', class: 'cv-row', onclick },
        h('span', null, words),
        h('code', null, `:${link.port}`),
      )
    );
  });
  const free = editor.spec.components.filter(
    (it) => it.name !== name && !editor.spec.links.some((link) => link.from === name && link.to === it.name),
  );
  const choices = free.map((it) => button(`Call ${it.name}`, () => addLink(editor, name, it.name), 'plus', 'small'));
  return folded(
    'Links',
    own.filter(Boolean).length || 'None',
    h('div', null, own),
    h('div', { class: 'row' }, choices),
  );
}

/** @param {{shelves: Shelves, maySaveRecipes: boolean, schemaOf: (manifest: Fields) => Lookup}} tools @param {number} at */
export function componentView({ shelves, maySaveRecipes, schemaOf }, at) {
  const { editor } = shelves;
  const { recipes } = editor;
  const component = editor.spec.components[at];
  const [manifest, kind, isOwn] = [manifestOf(component, recipes), kindOf(component, recipes), !component.application];
  /** @type {Form} */
  const form = {
    editor,
    root: manifest,
    change: (root, run) => editor.edit((spec) => setManifest(spec, at, root ?? {}, recipes), run),
  };
  /** @param {string} name @returns {(value: unknown, run?: string) => void} */
  const setter = (name) => (value, run) => editor.edit((spec) => withValue(spec, ['components', at, name], value), run);
  /** @type {Form} */
  const stopForm = { editor, root: component, change: (root, run) => setter('onStop')(root.onStop, run) };
  const [usual, about] = [
    essentials(form, manifest),
    component.application ?? component.recipe ?? textIn(manifest.apiVersion),
  ];
  const faults = faultsOf(editor, component);

  const name = field(editor, {
    name: 'name',
    label: 'Name',
    schema: { type: 'string' },
    value: component.name,
    parse(text) {
      const problem = nameProblem(editor.spec, at, text);
      return problem ? { problem } : { value: text };
    },
    set: (text, run) => editor.edit((spec) => rename(spec, at, text, recipes), run),
  });
  const classification = field(editor, {
    name: 'classification',
    label: 'Classification',
    schema: { type: 'string' },
    value: component.classification,
    placeholder: 'None',
    suggestions: editor.classifications,
    set: setter('classification'),
  });
  const advanced = [
    field(editor, {
      name: 'manifest',
      label: 'Manifest',
      schema: { type: 'object' },
      value: manifest,
      set: form.change,
      isLate: true,
    }),
    field(editor, {
      name: 'extras',
      label: 'Extras',
      schema: { type: 'array', description: 'A list of what is deployed with it, such as a ConfigMap.' },
      value: component.extras,
      set: setter('extras'),
      isLate: true,
    }),
    maySaveRecipes && button('Save as a recipe', () => saveRecipe(shelves, component)),
  ];
  return [
    header(editor, { of: 'components', at }, kindTile(component, kind), component.name, `${kind} · ${about}`),
    h(
      'div',
      { class: 'cv-told' },
      faults.map((it) => notice('bad', it)),
    ),
    h('div', null, liveView(editor, component)),
    section('Basics', h('div', { class: 'cv-pair' }, name, isOwn && classification), usual),
    isOwn &&
      (usual
        ? folded('More fields', 'Probes, volumes, limits', specification(form, schemaOf(manifest)))
        : section('Specification', specification(form, schemaOf(manifest)))),
    links(editor, component),
    folded(
      'On a stop signal',
      summaryOf(component.onStop) || 'Nothing',
      h('small', null, ON_STOP.description),
      fields(stopForm, ['onStop'], ON_STOP),
    ),
    isOwn && folded('Advanced', component.extras && count(component.extras.length, 'extra'), advanced),
  ];
}
