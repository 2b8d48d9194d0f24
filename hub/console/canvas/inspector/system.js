// The System as a whole: its name, its conditions, and the keys.

import { h } from '../../lib/dom.js';
import { count } from '../../lib/format.js';
import { icon } from '../../ui/icons.js';
import { badge, button, notice } from '../../ui/parts.js';
import { discard, takeDown } from '../actions/deploy.js';
import { idOf } from '../actions/edits.js';
import { field } from '../form/controls.js';
import { cardOf } from '../model/looks.js';
import { KEYS } from '../stage/keys.js';
import { folded, readLabel, section } from './parts.js';

/** @import {Editor} from '../state/editor.js' */

/** @param {Editor} editor */
function naming(editor) {
  /** @param {'name' | 'namespace'} name @param {string} label @param {string} description @param {string[]} [suggestions] */
  const one = (name, label, description, suggestions) =>
    field(editor, {
      name,
      label,
      suggestions,
      schema: { type: 'string', description },
      value: editor.draft[name],
      parse: readLabel,
      set: (value, run) => editor.change({ ...editor.draft, [name]: value }, run),
    });
  return section(
    'Identity',
    one('name', 'Name', 'Its Applications and Services are named after it.'),
    one('namespace', 'Namespace', 'It runs in the clusters that have opened this one.', editor.namespaces),
  );
}

/** @param {Editor} editor */
function conditions({ status }) {
  const rows = (status?.conditions ?? []).map(({ type, status: truth, message }) => {
    const holds = truth === 'True';
    const words = [h('strong', null, holds ? type : `Not ${type.toLowerCase()}`), !holds && h('small', null, message)];
    return h('li', { class: holds ? 'good' : 'warn' }, icon(holds ? 'check' : 'alert'), h('span', null, words));
  });
  return section(
    'Conditions',
    rows.length > 0 ? h('ul', { class: 'cv-conditions' }, rows) : h('small', null, 'The hub has not looked yet.'),
  );
}

/** @param {Editor} editor */
function components(editor) {
  const rows = editor.spec.components.map((component, at) => {
    const { name, health, flags } = cardOf(editor, component);
    const { tone, text } = health.tone === 'bad' ? health : (flags[0] ?? health);
    const onclick = () => editor.select({ of: 'components', at }, idOf({ of: 'components', at }));
    return h('button', { type: 'button', class: 'cv-row', onclick }, h('span', null, name), badge(tone, text));
  });
  return rows.length > 0 && section('Components', h('div', null, rows));
}

/** @param {Editor} editor */
export function systemView(editor) {
  const { draft, stored, isChanged } = editor;
  const size = `${count(draft.spec.components.length, 'component')}, ${count(draft.spec.links.length, 'link')}`;
  const others = draft.others.map((it) => it.object).join(', ');
  const keys = h(
    'dl',
    { class: 'cv-keys' },
    KEYS.map(([key, meaning]) => [h('dt', null, h('kbd', null, key)), h('dd', null, meaning)]),
  );
  const actions = [
    isChanged && button('Discard edits', () => discard(editor), undefined, 'small'),
    stored && button('Delete System', () => takeDown(editor), 'trash', 'small'),
  ];
  return [
    h(
      'header',
      null,
      h('span', { class: 'cv-tile' }, icon('system')),
      h('div', { class: 'cv-lines' }, h('h2', null, 'System'), h('small', null, size)),
    ),
    stored ? conditions(editor) : naming(editor),
    components(editor),
    others && section('Also in its file', notice('info', `${others}: saved with it, but not deployed from here.`)),
    draft.spec.components.length === 0 ? section('Keyboard', keys) : folded('Keyboard', '', keys),
    actions.some(Boolean) && h('section', { key: 'actions' }, h('div', { class: 'row' }, actions)),
  ];
}
