// The fleet: its sums, its locations and its clusters.

import { get, route } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { count, number, words } from '../../lib/format.js';
import { href } from '../../lib/router.js';
import { legend, tally } from '../../ui/charts.js';
import { named, nothing, pager, segments, table, toolbar } from '../../ui/list.js';
import { live } from '../../ui/live.js';
import { button, empty, figures, heading, muted, notice, when } from '../../ui/parts.js';
import { openJoin } from './join.js';
import { amounts, costOf, fullness, HEALTH, healthBadge, loadFigure, meters, place } from './looks.js';

/** @import {Cluster, Page, Sum} from '../../lib/types.js' */
/** @import {View} from '../../ui/live.js' */
/** @typedef {{ observing: boolean, pausedUntil: string | null }} Brakes */
/** @typedef {Page<Cluster> & { whole: Sum, locations: [string, Sum][], brakes: Brakes }} Fleet */

/** @param {Cluster} cluster */
function about({ name, displayName, provider, region, environment }) {
  const said = new Set([displayName, provider, region, environment !== 'default' && environment]);
  return [...said].filter((it) => it && it !== name).join(' · ');
}

/** @type {import('../../ui/list.js').Column<Cluster>[]} */
const COLUMNS = [
  { label: 'Cluster', cell: (it) => named(href('fleet', it.name), it.name, about(it)) },
  { label: 'Location', cell: (it) => place(it.location) },
  { label: 'Health', cell: (it) => h('span', { title: it.reason }, healthBadge(it)) },
  { label: 'CPU', style: 'gauge', cell: (it) => fullness(it, 'cpu') },
  { label: 'Memory', style: 'gauge', cell: (it) => fullness(it, 'memory') },
  { label: 'Kubernetes', cell: (it) => muted(it.version ?? '–') },
  { label: 'Nodes', style: 'number', cell: (it) => it.nodes ?? '–' },
  { label: 'Applications', style: 'number', cell: (it) => it.applications ?? '–' },
  { label: 'Cost a month', style: 'number', cell: costOf },
];

/** @param {Sum} sum */
function troubled({ health }) {
  const states = Object.entries(health).filter(([state]) => !['good', 'plain'].includes(HEALTH[state]));
  return states.reduce((all, [, clusters]) => all + clusters, 0);
}

/** @param {Sum} whole @param {boolean} mayReadCosts */
function sums(whole, mayReadCosts) {
  const [ready, others] = [whole.health.Ready ?? 0, troubled(whole)];
  const priced = whole.incomplete ? 'Some prices are missing' : 'At the present rate';
  return figures([
    {
      label: 'Clusters ready',
      value: [number(ready), h('small', null, ` of ${number(whole.clusters)}`)],
      note: others ? `${number(others)} ${others === 1 ? 'needs' : 'need'} attention` : 'All is well',
      tone: others ? 'warn' : 'good',
    },
    { label: 'Nodes', value: number(whole.nodes), note: 'As last reported' },
    loadFigure(whole.load),
    {
      label: 'Cost a month',
      value: amounts(whole.monthly, whole.incomplete),
      note: mayReadCosts ? priced : 'You may not see costs',
    },
  ]);
}

/** @param {View} view @param {[string, Sum]} location */
function locationCard(view, [name, sum]) {
  const isChosen = name !== '' && view.asked('location') === name;
  const slices = Object.entries(HEALTH).map(([state, tone]) => {
    const value = sum.health[state] ?? 0;
    return { label: words(state), value, colour: `mark-${tone}`, text: number(value) };
  });
  const onclick = () => view.ask({ location: isChosen ? '' : name });
  const title = name ? h('button', { type: 'button', 'aria-pressed': isChosen, onclick }, place(name)) : place(name);
  return h(
    'section',
    { class: 'card location', key: name },
    h(
      'div',
      { class: 'row' },
      h('h2', { class: 'grow' }, title),
      Object.keys(sum.monthly).length > 0 &&
        h('span', null, h('b', null, amounts(sum.monthly, sum.incomplete)), muted(' a month')),
    ),
    muted(`${count(sum.clusters, 'cluster')} · ${count(sum.nodes, 'node')}`),
    tally(slices),
    legend(slices),
    meters(sum.load),
  );
}

/** @param {Brakes} brakes */
function brakeNotices({ observing, pausedUntil }) {
  return h(
    'div',
    { class: 'notices' },
    observing && notice('info', 'The hub only observes. It records what it would do, and moves and stops nothing.'),
    pausedUntil && notice('warn', 'The fleet is paused. The pause ends ', when(pausedUntil), '.'),
  );
}

/** @param {View} view */
function sorter(view) {
  const options = ['', 'name', 'health', 'load', 'cost'].map((value) =>
    h('option', { value }, `By ${value || 'location'}`),
  );
  const onchange = (/** @type {{ target: HTMLSelectElement }} */ { target }) => view.ask({ sort: target.value });
  return h('select', { 'aria-label': 'Order', value: view.asked('sort'), onchange }, options);
}

/** @param {import('../../lib/router.js').Context} page */
export default function fleet(page) {
  const { may } = page.session;
  page.title('Fleet');
  /** @param {Fleet} answer @param {View} view */
  function draw(answer, view) {
    const { whole, locations, items } = answer;
    const join = () => may.editClusters && button('Join a cluster', () => openJoin(view.refresh), 'plus', 'primary');
    const top = [heading({ title: 'Fleet', actions: join() }), brakeNotices(answer.brakes)];
    if (!whole.clusters) {
      const how = 'A cluster joins with one helm command. Its agent dials the hub, so it needs no open port.';
      return [top, h('section', { class: 'card' }, empty('fleet', 'No cluster has joined', h('p', null, how), join()))];
    }
    const states = segments(view, 'state', [
      ['', 'All', whole.clusters],
      ['attention', 'Needs attention', troubled(whole)],
    ]);
    return [
      top,
      sums(whole, may.readCosts),
      h(
        'div',
        { class: 'locations' },
        locations.map((location) => locationCard(view, location)),
      ),
      h(
        'section',
        { class: 'card' },
        toolbar(view, 'Name, label or region', states, sorter(view)),
        items.length ? table(COLUMNS, items, (it) => it.name) : nothing(view, null),
        pager(view, answer),
      ),
    ];
  }
  live(page, (options) => get(route('fleet'), options), draw);
}
