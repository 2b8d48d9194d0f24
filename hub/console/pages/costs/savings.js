// The moves that would lower the bill.

import { h } from '../../lib/dom.js';
import { HOURS_A_MONTH, roundMoney } from '../../lib/format.js';
import { href } from '../../lib/router.js';
import { bars } from '../../ui/charts.js';
import { body, card, muted, prose } from '../../ui/parts.js';

/** @typedef {{ application: import('../../lib/types.js').Key, from: string, to: string, hourly: number, held?: string }} Saving */
/** @typedef {{ total: number, hourly: number, items: Saving[] }} Savings */

/** @param {Savings} savings @param {string} currency */
export function savingsCard({ total, items }, currency) {
  const rows = items.map(({ application: { namespace, name }, from, to, hourly, held }) => {
    const text = roundMoney(hourly * HOURS_A_MONTH, currency);
    const link = h('a', { href: href('applications', namespace, name) }, `${namespace}/${name}`);
    const label = [link, h('small', { title: held }, `${from} → ${to}`, held && prose(` · ${held}`))];
    return { label, text, slices: [{ label: 'Saves', value: hourly, colour: 'mark-good', text }] };
  });
  const chart = rows.length ? bars(rows) : muted('The hub knows of no move that would lower the bill.');
  return card('Savings', total > items.length && `The largest ${items.length} of ${total}`, body(chart));
}
