// A link's form.

import { h } from '../../lib/dom.js';
import { icon } from '../../ui/icons.js';
import { badge, code } from '../../ui/parts.js';
import { field } from '../form/controls.js';
import { addressOf } from '../model/graph.js';
import { valueAt, withValue } from '../model/json.js';
import { arrowOf } from '../model/looks.js';
import { header, readLabel, section } from './parts.js';

/** @import {Control} from '../form/controls.js' */
/** @import {Schema} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */

const PORT = { type: 'integer', minimum: 1, maximum: 65535 };
const RATE = { type: 'string', format: 'quantity' };

/** @param {Editor} editor @param {number} at */
export function linkView(editor, at) {
  const link = editor.spec.links[at];
  const { from, to } = link;
  const { state, isParted, detail } = arrowOf(editor, link);
  /** @param {string} name @param {string} label @param {Schema} schema @param {Partial<Control>} more */
  const one = (name, label, schema, more) =>
    field(editor, {
      name,
      label,
      schema,
      value: valueAt(link, [name]),
      set: (value, run) => editor.edit((spec) => withValue(spec, ['links', at, name], value), run),
      ...more,
    });
  const needed = (/** @type {string} */ text) => (text.trim() ? undefined : { problem: 'A link needs a port.' });
  return [
    header(editor, { of: 'links', at }, h('span', { class: 'cv-tile' }, icon('arrow')), `${from} → ${to}`, 'Link'),
    section(
      'Address',
      code(addressOf(editor.draft.name, link)),
      h('small', null, `Give it to ${from}. It holds wherever ${to} runs.`),
      editor.stored &&
        h('div', { class: 'row' }, badge(state.tone, state.text), isParted && badge('info', 'Across clusters')),
      detail && h('small', null, detail),
    ),
    section(
      'Service',
      h(
        'div',
        { class: 'cv-pair' },
        one('port', 'Port', PORT, { parse: needed }),
        one('targetPort', "Pods' port", PORT, { placeholder: String(link.port) }),
      ),
      one(
        'service',
        'Name',
        { type: 'string' },
        {
          placeholder: `${editor.draft.name}-${to}`,
          parse: (text) => (text ? readLabel(text) : undefined),
        },
      ),
    ),
    section(
      'Traffic, in bytes a second',
      h(
        'div',
        { class: 'cv-pair' },
        one('traffic', 'Requests', RATE, { placeholder: 'Such as 200Ki' }),
        one('replies', 'Replies', RATE, { placeholder: 'Such as 2Mi' }),
      ),
      h('small', null, 'Your estimate sets the price and the bandwidth of running the two in different clusters.'),
    ),
  ];
}
