// Finds a field anywhere in a large schema, and goes to it.

import { h } from '../../lib/dom.js';
import { valueAt, withValue } from '../model/json.js';
import { dotted, findFields, firstSentence } from '../model/schema.js';
import { fieldId } from './controls.js';

/** @import {Path, Schema} from '../model/types.js' */
/** @import {Form} from './tree.js' */

/** @param {Form} form @param {Path} path */
function goTo({ editor, root, change }, path) {
  const ways = path.map((_, at) => path.slice(0, at + 1));
  for (const way of ways) {
    editor.forms.open.set(dotted(way), true);
    editor.forms.revealed.add(dotted(way));
  }
  const item = ways.findLast((way) => typeof way.at(-1) === 'number');
  if (item && valueAt(root, item) === undefined) change(withValue(root, item, {}));
  editor.forms.search = '';
  editor.draw(fieldId(dotted(path)));
}

/** @param {Form} form @param {Path} top @param {Schema} schema */
export function finder(form, top, schema) {
  const { editor } = form;
  const { search } = editor.forms;
  const found = search.trim() ? findFields(schema, search) : undefined;
  /** @param {{currentTarget: HTMLInputElement}} event */
  function oninput({ currentTarget }) {
    editor.forms.search = currentTarget.value;
    editor.draw();
  }
  /** @param {Path} path */
  function choose(path) {
    Object.assign(document.getElementById('cv-finder') ?? {}, { value: '' });
    goTo(form, [...top, ...path]);
  }
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key !== 'Enter' || !found?.[0]) return;
    event.preventDefault();
    choose(found[0].path);
  }
  return h(
    'div',
    { class: 'cv-finder' },
    h('input', {
      id: 'cv-finder',
      type: 'search',
      placeholder: 'Find a field',
      'aria-label': 'Find a field',
      value: search,
      oninput,
      onkeydown,
    }),
    found?.map(({ path, schema: { description = '' } }) =>
      h(
        'button',
        { type: 'button', onclick: () => choose(path) },
        h('code', null, dotted(path)),
        h('small', null, firstSentence(description)),
      ),
    ),
    found?.length === 0 && h('small', null, 'No field has these words.'),
  );
}
