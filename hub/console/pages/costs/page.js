// A month's bill at the present rate, and what could be saved.

import { get, route } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { count, HOURS_A_MONTH, number, roundMoney } from '../../lib/format.js';
import { href } from '../../lib/router.js';
import { bars, legend, ring } from '../../ui/charts.js';
import { segments } from '../../ui/list.js';
import { live } from '../../ui/live.js';
import { body, card, code, empty, figures, heading, muted } from '../../ui/parts.js';
import { savingsCard } from './savings.js';

/** @typedef {{ monthly: number, parts: Record<string, number>, incomplete: boolean }} Bar */
/** @template T @typedef {{ total: number, items: [string, T][] }} Top */
/**
 * @typedef {object} Costs
 * @property {string} currency
 * @property {string[]} currencies
 * @property {Bar} whole
 * @property {Top<Bar>} clusters
 * @property {Top<Bar>} applications
 * @property {Top<Bar>} namespaces
 * @property {import('./savings.js').Savings} savings
 * @property {Top<string[]>} warnings
 */

const WATCH_MS = 5000;
const PARTS = [
  ['workloads', 'Nodes in use', 'series-1'],
  ['idle', 'Idle room', 'series-6'],
  ['controlPlane', 'Control planes', 'series-2'],
  ['volumes', 'Volumes', 'series-3'],
  ['network', 'Network', 'series-4'],
];

/** @param {Bar} bar @param {string} currency */
function slicesOf({ parts }, currency) {
  return PARTS.map(([part, label, colour]) => {
    const value = parts[part] ?? 0;
    return { label, value, colour, text: roundMoney(value, currency) };
  });
}

/** @param {Bar} bar @param {string} currency */
function amount({ monthly, incomplete }, currency) {
  return `${incomplete ? '≥ ' : ''}${roundMoney(monthly, currency)}`;
}

/** @param {string} title @param {Top<Bar>} top @param {string} currency @param {string} [section] Where its names lead. */
function dearest(title, { total, items }, currency, section) {
  const rows = items.map(([name, bar]) => ({
    label: section ? h('a', { href: href(section, ...name.split('/')) }, name) : name,
    slices: slicesOf(bar, currency),
    text: amount(bar, currency),
  }));
  const aside = total > items.length && `The dearest ${items.length} of ${number(total)}`;
  return card(title, aside, body(rows.length ? bars(rows) : muted('None has a cost.')));
}

/** @param {Top<string[]>} warnings */
function warningsCard({ total, items }) {
  const each = items.map(([cluster, lines]) =>
    h(
      'details',
      { class: 'finding' },
      h('summary', null, cluster),
      h(
        'ul',
        null,
        lines.map((it) => h('li', null, it)),
      ),
    ),
  );
  return total > 0 && card('What the bill lacks', count(total, 'cluster'), body(each));
}

/** @param {Costs} costs */
function charts({ currency, whole, clusters, applications, namespaces, savings }) {
  const [slices, idle] = [slicesOf(whole, currency), whole.parts.idle ?? 0];
  const parts = [ring(slices, h('b', null, amount(whole, currency)), muted('a month')), legend(slices)];
  return [
    figures([
      { label: 'Cost a month', value: amount(whole, currency), note: `In ${count(clusters.total, 'cluster')}` },
      {
        label: 'Idle room',
        value: roundMoney(idle, currency),
        note: `${number((100 * idle) / whole.monthly)}% of the bill, requested by no pod`,
      },
      {
        label: 'Could be saved a month',
        value: roundMoney(savings.hourly * HOURS_A_MONTH, currency),
        note: `By ${count(savings.total, 'move')}`,
        tone: savings.total ? 'good' : 'plain',
      },
    ]),
    h(
      'div',
      { class: 'halves' },
      card('By part', null, h('div', { class: 'body parts' }, parts)),
      dearest('By cluster', clusters, currency, 'fleet'),
      dearest('By application', applications, currency, 'applications'),
      dearest('By namespace', namespaces, currency),
    ),
    savingsCard(savings, currency),
  ];
}

/** @param {Costs} costs @param {import('../../ui/live.js').View} view */
function draw(costs, view) {
  const { currency, currencies } = costs;
  const chosen = { ...view, asked: () => currency };
  const actions =
    currencies.length > 1 &&
    segments(
      chosen,
      'currency',
      currencies.map((it) => [it, it]),
    );
  const how = h('p', null, 'Import a price list, and name it in each Cluster’s spec.pricing.priceList.');
  const first = empty('cost', 'Nothing has a price yet', how, code('transship prices import NAME FILE'));
  return [
    heading({ title: 'Costs', about: 'A month at the present rate.', actions }),
    costs.whole.monthly > 0 ? charts(costs) : h('section', { class: 'card' }, first),
    warningsCard(costs.warnings),
  ];
}

/** @param {import('../../lib/router.js').Context} page */
export default function costs(page) {
  page.title('Costs');
  live(page, (options) => get(route('costs'), options), draw, WATCH_MS);
}
