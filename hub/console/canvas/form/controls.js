// One value of a form. Text that is no value stays in its field with the reason, and changes nothing.

import { h } from '../../lib/dom.js';
import { same } from '../model/json.js';
import { choicesOf, firstSentence, read, shapeOf, written } from '../model/schema.js';

/** @import {Child} from '../../lib/dom.js' */
/** @import {Reading} from '../model/schema.js' */
/** @import {Schema} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */

/**
 * @typedef {object} Control
 * @property {string} name It is unique in the inspector, and names the control.
 * @property {string} label
 * @property {Schema} schema
 * @property {unknown} value
 * @property {(value: any, run: string) => void} set `undefined` unsets it.
 * @property {(text: string) => Reading | undefined} [parse] It comes before the schema's rules.
 * @property {string} [placeholder]
 * @property {string[]} [suggestions]
 * @property {boolean} [isRequired]
 * @property {boolean} [isLate] It is set when the field is left, not with each key.
 * @property {Child} [aside] Beside the label.
 */

/** @param {string} name */
export const fieldId = (name) => `cv-field-${encodeURIComponent(name)}`;

/** @param {Editor} editor @param {Control} control */
function choice(editor, { name, schema, value, set }) {
  const choices = choicesOf(schema);
  const onchange = (/** @type {{currentTarget: HTMLSelectElement}} */ { currentTarget }) => {
    editor.forms.revealed.add(name);
    set(choices[currentTarget.selectedIndex - 1], name);
  };
  const unset = schema.default === undefined ? 'Not set' : `Default: ${schema.default}`;
  const props = { id: fieldId(name), name, value: value === undefined ? '' : String(value), onchange };
  return h(
    'select',
    props,
    h('option', { value: '' }, unset),
    choices.map((it) => h('option', { value: String(it) }, String(it))),
  );
}

/** @param {Editor} editor @param {Control} control */
function typed(editor, { name, label, schema, value, set, parse, placeholder, suggestions, isRequired, isLate }) {
  const { forms } = editor;
  const [shape, refused] = [shapeOf(schema, value), forms.refused.get(name)];
  const text = refused?.text ?? written(shape, value);
  /** @param {{currentTarget: HTMLInputElement}} event */
  function take({ currentTarget: { value: text } }) {
    const reading = parse?.(text) ?? read(schema, shape, text);
    forms.revealed.add(name);
    if (reading.problem === undefined) forms.refused.delete(name);
    else forms.refused.set(name, { label, text, problem: reading.problem });
    // On the way to 70000, a port has been 7000, which nobody meant.
    const next = reading.problem === undefined ? reading.value : forms.before;
    if (!same(next, value)) set(next, name);
    editor.draw();
  }
  const props = {
    id: fieldId(name),
    name,
    value: text,
    placeholder: placeholder ?? written(shape, schema.default),
    list: suggestions && `${fieldId(name)}-list`,
    spellcheck: 'false',
    autocomplete: 'off',
    'aria-required': isRequired,
    'aria-invalid': refused !== undefined,
    'aria-describedby': `${fieldId(name)}-note`,
    onfocus: () => Object.assign(forms, { before: value }),
    [isLate ? 'onchange' : 'oninput']: take,
  };
  // An input drops line breaks.
  if (text.includes('\n')) forms.revealed.add(`${name}\n`);
  if (shape !== 'raw' && !forms.revealed.has(`${name}\n`)) return h('input', props);
  return h('textarea', {
    ...props,
    class: 'mono',
    wrap: 'off',
    rows: Math.min(12, Math.max(2, text.split('\n').length)),
  });
}

/** @param {Editor} editor @param {Control} control */
export function field(editor, control) {
  const { name, label, schema, value, isRequired, aside } = control;
  const [shape, problem] = [shapeOf(schema, value), editor.forms.refused.get(name)?.problem];
  const note = problem ?? firstSentence(schema.description ?? '');
  return h(
    'div',
    { class: 'cv-field', key: name },
    h(
      'div',
      { class: 'cv-caption' },
      h('label', { for: fieldId(name) }, label),
      isRequired && h('small', { class: value === undefined ? 'bad' : null }, 'required'),
      shape === 'raw' && h('small', null, 'JSON'),
      aside,
    ),
    shape === 'choice' ? choice(editor, control) : typed(editor, control),
    h(
      'small',
      { id: `${fieldId(name)}-note`, class: problem ? 'bad' : null, title: schema.description, 'aria-live': 'polite' },
      note,
    ),
    control.suggestions &&
      h(
        'datalist',
        { id: `${fieldId(name)}-list` },
        control.suggestions.map((it) => h('option', { value: it })),
      ),
  );
}
