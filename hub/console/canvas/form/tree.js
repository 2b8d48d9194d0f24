// A form made from a schema. Only open groups are built, so the size of a schema does not matter.

import { h } from '../../lib/dom.js';
import { count } from '../../lib/format.js';
import { icon } from '../../ui/icons.js';
import { fieldsIn, itemsIn, valueAt, withValue } from '../model/json.js';
import {
  blankOf,
  dotted,
  fieldsOf,
  firstSentence,
  innerOf,
  isGroup,
  shapeOf,
  summaryOf,
  withField,
} from '../model/schema.js';
import { field, fieldId } from './controls.js';

/** @import {Child} from '../../lib/dom.js' */
/** @import {Path, Schema} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */

/** @typedef {{editor: Editor, root: unknown, change: (root: any, run?: string) => void}} Form */
/** @typedef {{path: Path, label: string, schema: Schema, isRequired?: boolean, isItem?: boolean}} Entry */

/** An object with no more fields than this shows them all. */
const FEW = 4;

/** Whether its form shows every field at once. @param {Schema} schema */
export function isSmall(schema) {
  const all = fieldsOf(schema, undefined);
  return all.length <= FEW && !all.some((it) => isGroup(shapeOf(it.schema, undefined)));
}

/** @param {string} label @param {() => void} onclick @param {string} [id] */
function adder(label, onclick, id) {
  return h('button', { type: 'button', class: 'cv-link', key: 'add', id, onclick }, icon('plus'), label);
}

/** @param {Form} form @param {Entry} entry */
function remover({ editor, root, change }, { path, label }) {
  function onclick() {
    // The items after it get other paths.
    editor.forms.refused.clear();
    change(withValue(root, path, undefined));
    editor.draw(fieldId(dotted(path.slice(0, -1))));
  }
  return h(
    'button',
    { type: 'button', class: 'cv-remove', 'aria-label': `Remove ${label}`, title: 'Remove', onclick },
    icon('close'),
  );
}

/** The fields of an object: those that matter, and the rest on request. @param {Form} form @param {Path} path @param {Schema} schema */
export function fields(form, path, schema) {
  const [{ editor }, name, value] = [form, dotted(path), valueAt(form.root, path)];
  const { first, whole, revealed } = editor.forms;
  if (!first.has(name)) first.set(name, value);
  const earlier = fieldsOf(schema, first.get(name));
  const all = [...earlier, ...fieldsOf(schema, value).filter((it) => !earlier.some((known) => known.name === it.name))];
  const matters = (/** @type {(typeof all)[0]} */ it) =>
    it.isRequired || valueAt(value, [it.name]) !== undefined || revealed.has(dotted([...path, it.name]));
  const shown = all.filter((it) => all.length <= FEW || whole.has(name) || matters(it));
  const [hidden, id] = [all.length - shown.length, `${fieldId(name)}-more`];
  function toggle() {
    if (!whole.delete(name)) whole.add(name);
    editor.draw();
  }
  return [
    shown.map((it) =>
      entry(form, { path: [...path, it.name], label: it.name, schema: it.schema, isRequired: it.isRequired }),
    ),
    hidden > 0 && adder(count(hidden, shown.length > 0 ? 'more field' : 'field'), toggle, id),
    whole.has(name) && h('button', { type: 'button', class: 'cv-link', id, onclick: toggle }, 'Hide the unset fields'),
  ];
}

/** @param {Form} form @param {Entry} list */
function items(form, { path, label, schema }) {
  const [inner, all] = [innerOf(schema), itemsIn(valueAt(form.root, path))];
  function add() {
    const added = [...path, all.length];
    form.change(withValue(form.root, added, blankOf(inner)));
    form.editor.forms.open.set(dotted(added), true);
    form.editor.draw(fieldId(dotted(added)));
  }
  const item = (/** @type {number} */ at) =>
    entry(form, { path: [...path, at], label: `${label} ${at + 1}`, schema: inner, isItem: true });
  return [all.map((_, at) => item(at)), adder(`Add to ${label}`, add)];
}

/** @param {Form} form @param {Entry} map */
function pairs(form, { path, label, schema }) {
  const [inner, all] = [innerOf(schema), fieldsIn(valueAt(form.root, path))];
  /** @param {KeyboardEvent & {currentTarget: HTMLInputElement}} event */
  function add(event) {
    const { type, key, currentTarget } = event;
    const added = [...path, currentTarget.value.trim()];
    if ((type === 'keydown' && key !== 'Enter') || added.at(-1) === '') return;
    event.preventDefault();
    currentTarget.value = '';
    if (valueAt(form.root, added) === undefined) form.change(withValue(form.root, added, blankOf(inner)));
    form.editor.draw(fieldId(dotted(added)));
  }
  const props = {
    key: 'add',
    placeholder: 'New key, then Enter',
    'aria-label': `New key of ${label}`,
    onkeydown: add,
    onchange: add,
  };
  return [
    Object.keys(all).map((key) => entry(form, { path: [...path, key], label: key, schema: inner, isItem: true })),
    h('input', props),
  ];
}

/** @param {Form} form @param {Entry} it @returns {Child} */
export function entry(form, it) {
  const [{ editor, root, change }, { path, label, schema, isRequired, isItem }] = [form, it];
  const [name, value] = [dotted(path), valueAt(root, path)];
  const shape = shapeOf(schema, value);
  if (!isGroup(shape)) {
    // Clearing an item's text must not take its row from under the cursor.
    const set = (/** @type {unknown} */ next, /** @type {string} */ run) =>
      change(withField(root, path, next ?? (isItem ? blankOf(schema) : next)), run);
    const known =
      Object.keys(schema).length > 0 ? schema : { description: 'The form does not know this field. It is kept.' };
    return field(editor, { name, label, schema: known, value, set, isRequired, aside: isItem && remover(form, it) });
  }
  const isOpen = editor.forms.open.get(name) ?? Boolean(isRequired && path.length < 3 && !form.editor.stored);
  function onclick() {
    editor.forms.open.set(name, !isOpen);
    editor.draw();
  }
  const note = summaryOf(value) || (isRequired ? 'required' : '');
  const head = { type: 'button', id: fieldId(name), name, 'aria-expanded': isOpen, title: schema.description, onclick };
  const inside = () =>
    shape === 'object' ? fields(form, path, schema) : shape === 'list' ? items(form, it) : pairs(form, it);
  return h(
    'div',
    { class: 'cv-group', key: name },
    h(
      'div',
      { class: 'cv-caption' },
      h('button', head, icon('right'), h('span', null, label), !isOpen && h('small', null, note)),
      value !== undefined && !isRequired && remover(form, it),
    ),
    isOpen &&
      h(
        'div',
        { class: 'cv-fields' },
        schema.description && h('small', null, firstSentence(schema.description)),
        inside(),
      ),
  );
}
