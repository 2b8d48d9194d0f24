// A cluster's facts. Their names and values are whatever the cluster says.

import { h } from '../../lib/dom.js';
import { count } from '../../lib/format.js';
import { nothing, table, toolbar } from '../../ui/list.js';
import { card, code, empty } from '../../ui/parts.js';

/** @typedef {[name: string, value: unknown]} Fact */

const LINE_CHARACTERS = 90;

/** @param {Fact} fact */
function shown([, value]) {
  const line = typeof value === 'string' ? value : JSON.stringify(value);
  if (line.length <= LINE_CHARACTERS) return h('span', { class: 'mono' }, line);
  if (typeof value !== 'object' || !value) return code(line);
  const size = count(Object.keys(value).length, Array.isArray(value) ? 'item' : 'field');
  return h('details', null, h('summary', null, size), code(JSON.stringify(value, null, 2)));
}

/** @type {import('../../ui/list.js').Column<Fact>[]} */
const COLUMNS = [
  { label: 'Fact', style: 'fact', cell: ([name]) => name },
  { label: 'Value', style: 'prose', cell: shown },
];

/** @param {import('../../ui/live.js').View} view @param {Fact[]} facts @param {import('../../lib/dom.js').Child} aside */
export function factsCard(view, facts, aside) {
  const asked = view.asked('q').trim().toLowerCase();
  const found = facts.filter((fact) => !asked || JSON.stringify(fact).toLowerCase().includes(asked));
  const none = empty('info', 'No facts yet', h('p', null, 'Its agent reports them as soon as it has joined.'));
  const list = found.length ? table(COLUMNS, found, ([name]) => name) : nothing(view, none);
  return card('Facts', aside, toolbar(view, 'Name or value'), list);
}
