// What sealing and checking have found out about a move.

import { h } from '../../lib/dom.js';
import { bytes, money } from '../../lib/format.js';
import { details, notice, prose } from '../../ui/parts.js';

/** @import {Estimate, Move} from '../../lib/types.js' */

const LISTS = /** @type {const} */ ([
  ['moves', 'What travels'],
  ['stays', 'What stays behind'],
  ['rewritten', 'What is rewritten'],
]);

/** @param {Estimate} estimate */
function estimated({ pause, bytes: size, copy, price, currency, basis }) {
  return details([
    ['Runs nowhere for', `about ${pause}`],
    ['To copy', size > 0 && `${bytes(size)}, in about ${copy}`],
    ['Price of the copy', price !== undefined && money(price, currency)],
    ['Estimated from', basis],
  ]);
}

/** @param {Move} move */
export function findings({ findings: found = {}, reason }) {
  const lists = LISTS.flatMap(([name, label]) => {
    const lines = (found[name] ?? []).map((line) => h('li', null, line));
    const summary = h('summary', null, `${label} (${lines.length})`);
    return lines.length ? [h('details', { class: 'finding' }, summary, h('ul', null, lines))] : [];
  });
  return [
    found.blockers?.filter((line) => line !== reason).map((line) => notice('bad', prose(line))),
    found.warnings?.map((line) => notice('warn', prose(line))),
    found.estimate && estimated(found.estimate),
    lists.length > 0 && h('div', null, lists),
  ];
}
