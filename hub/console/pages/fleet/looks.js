// How a cluster's health, place, load and cost are shown.

import { h } from '../../lib/dom.js';
import { number, roundMoney, sentence, words } from '../../lib/format.js';
import { meter } from '../../ui/charts.js';
import { icon } from '../../ui/icons.js';
import { badge, muted } from '../../ui/parts.js';

/** @import {Cluster, Load} from '../../lib/types.js' */

/** @type {Record<string, import('../../ui/parts.js').Tone>} */
export const HEALTH = {
  Ready: 'good',
  Draining: 'warn',
  Cordoned: 'warn',
  Silent: 'bad',
  Revoked: 'bad',
  Invited: 'info',
  FactsOnly: 'plain',
  Forgotten: 'plain',
};

/** @param {Cluster} cluster */
export function healthBadge({ health }) {
  return badge(HEALTH[health] ?? 'plain', words(health));
}

/** @param {string} location The label's value. */
export function place(location) {
  const sign = location === 'cloud' ? 'cloud' : location === 'onpremise' ? 'premise' : 'place';
  const name = location === 'onpremise' ? 'On premise' : sentence(location || 'no location');
  return h('span', { class: 'place' }, icon(sign), name);
}

/** @param {Load} load */
export function meters({ cpu, memory }) {
  return h('div', { class: 'meters' }, meter('CPU', ...cpu), meter('Memory', ...memory));
}

/** A column's one meter. @param {Cluster} cluster @param {keyof Load} resource */
export function fullness({ load }, resource) {
  return load ? meter('', ...load[resource]) : muted('–');
}

/** @param {Load | null} load */
export function loadFigure(load) {
  const label = 'CPU requested';
  if (!load?.cpu[1]) return { label, value: '–', note: 'No node is known' };
  const [used, all] = load.cpu;
  const note = `${number(used, used < 10 ? 2 : 0)} of ${number(all)} cores`;
  return { label, value: `${number((100 * used) / all)}%`, note };
}

/** Currencies are never added. @param {Record<string, number>} monthly @param {boolean} incomplete */
export function amounts(monthly, incomplete) {
  const each = Object.entries(monthly).map(([currency, amount]) => roundMoney(amount, currency));
  return each.length ? `${incomplete ? '≥ ' : ''}${each.join(' + ')}` : '–';
}

/** @param {Cluster} cluster */
export function costOf({ cost }) {
  return cost ? amounts({ [cost.currency]: cost.monthly }, cost.incomplete) : '–';
}
