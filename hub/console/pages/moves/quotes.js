// What each cluster would charge, side by side, and why the others were refused.

import { h } from '../../lib/dom.js';
import { count, HOURS_A_MONTH, money, words } from '../../lib/format.js';
import { stacked } from '../../ui/charts.js';
import { badge, details, muted } from '../../ui/parts.js';

/** @import {Move, Quote, Refusal} from '../../lib/types.js' */

const PARTS = /** @type {const} */ ([
  ['compute', 'series-1'],
  ['volumes', 'series-3'],
  ['traffic', 'series-2'],
]);

/** @param {Quote} quote @param {Quote[]} all @param {boolean} isChosen */
function quoteCard(quote, all, isChosen) {
  const { hourly, currency, parts, unpriced = [] } = quote;
  const monthly = (/** @type {number} */ amount) => money(amount * HOURS_A_MONTH, currency);
  const dearest = Math.max(...all.filter((it) => it.currency === currency).map((it) => it.hourly ?? 0));
  const slices = PARTS.map(([part, colour]) => {
    const value = (parts ? parts[part] : part === 'compute' ? hourly : 0) ?? 0;
    return { label: words(part), value, colour, text: monthly(value) };
  });
  const notes = [quote.preferred && 'Preferred', quote.present && 'Runs here', quote.private && 'Private'];
  const itemised = slices.filter(({ value }) => parts && value > 0);
  return h(
    'li',
    { class: isChosen ? 'quote chosen' : 'quote', key: quote.cluster },
    h('div', { class: 'row' }, h('h3', { class: 'grow' }, quote.cluster), isChosen && badge('info', 'Chosen')),
    h('p', { class: 'figure' }, hourly === undefined ? 'No price' : [monthly(hourly), h('small', null, ' a month')]),
    stacked(hourly === undefined ? [] : slices, dearest),
    details([
      ...itemised.map(({ label, text }) => /** @type {[string, string]} */ ([label, text])),
      ['New nodes', !quote.private && quote.newNodes],
      ['Load after', !quote.private && `${quote.loadPercent}%`],
      ['Lacks', unpriced.join(', ')],
    ]),
    muted(notes.filter(Boolean).join(' · ')),
  );
}

/** @param {Refusal} refusal */
function refused({ reason, count: clusters, clusters: first }) {
  const lines = first.map(({ cluster, message }) => h('li', null, h('strong', null, cluster), ' ', muted(message)));
  const summary = h('summary', null, `${count(clusters, 'cluster')} refused: ${words(reason).toLowerCase()}`);
  return h('details', { class: 'finding' }, summary, h('ul', null, lines));
}

/** @param {Move} move */
export function quotes({ quotes: all, refusals, to }) {
  const cards = all.map((quote) => quoteCard(quote, all, to.includes(quote.cluster)));
  return [
    cards.length > 0 && h('ol', { class: 'quotes' }, cards),
    refusals.length > 0 && h('div', null, refusals.map(refused)),
  ];
}
