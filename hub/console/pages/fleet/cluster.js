// One cluster.

import { get, route } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { sentence } from '../../lib/format.js';
import { href, withQuery } from '../../lib/router.js';
import { live } from '../../ui/live.js';
import { body, button, card, details, figures, heading, notice, when } from '../../ui/parts.js';
import { openDrain, uncordon } from './drain.js';
import { factsCard } from './facts.js';
import { costOf, HEALTH, healthBadge, loadFigure, meters, place } from './looks.js';

/** @typedef {{ labels: Record<string, string>, facts: object, dynamicFacts: object, factsChangedAt: string | null }} About */
/** @typedef {{ key: string, value?: string, effect: string }} Taint */
/** @typedef {import('../../lib/types.js').Cluster & { about: About, taints: Taint[], joinedAt: string | null }} Whole */

/** @param {string[]} texts */
function tags(texts) {
  return (
    texts.length > 0 &&
    h(
      'span',
      { class: 'tags' },
      texts.map((text) => h('span', { class: 'tag' }, text)),
    )
  );
}

/** @param {Whole} cluster */
function aboutCard(cluster) {
  return card(
    'About',
    null,
    body(
      details([
        ['Location', place(cluster.location)],
        ['Environment', cluster.environment],
        ['Provider', cluster.provider],
        ['Region', cluster.region],
        ['Kubernetes', cluster.version],
        ['Joined', when(cluster.joinedAt)],
        ['Labels', tags(Object.entries(cluster.about.labels).map((pair) => pair.join('=')))],
        ['Taints', tags(cluster.taints.map(({ key, effect }) => `${key}:${effect}`))],
        ['Requested', cluster.load && meters(cluster.load)],
      ]),
    ),
  );
}

/** @param {import('../../lib/router.js').Context} page */
export default function cluster(page) {
  const [{ name }, { may }] = [page.params, page.session];
  page.title(name);
  /** @param {Whole} it @param {import('../../ui/live.js').View} view */
  function draw(it, view) {
    const has = (/** @type {string} */ taint) => it.taints.some(({ key }) => key === `transship.dev/${taint}`);
    const trail = withQuery(href('audit'), { subject: `Cluster ${name}` });
    const actions = [
      may.readAudit && h('a', { class: 'button', href: trail }, 'Audit trail'),
      may.editClusters && [
        (has('draining') || has('cordoned')) && button('Uncordon', () => uncordon(name, view.refresh)),
        !has('draining') && button('Drain', () => openDrain(it, view.refresh), 'drain'),
      ],
    ];
    const isAway = !['good', 'warn'].includes(HEALTH[it.health]);
    const here = h('a', { href: withQuery(href('applications'), { cluster: name }) }, 'Show them');
    const facts = [...Object.entries(it.about.facts), ...Object.entries(it.about.dynamicFacts)];
    const changed = it.about.factsChangedAt && ['Changed ', when(it.about.factsChangedAt)];
    return [
      heading({ title: name, about: it.displayName, up: ['Fleet', href('fleet')], marks: healthBadge(it), actions }),
      h('div', { class: 'notices' }, isAway && it.reason && notice(HEALTH[it.health], sentence(it.reason))),
      figures([
        { label: 'Applications', value: it.applications ?? '–', note: here },
        { label: 'Nodes', value: it.nodes ?? '–', note: 'As last reported' },
        loadFigure(it.load),
        {
          label: 'Cost a month',
          value: costOf(it),
          note: it.cost?.incomplete === false ? 'At the present rate' : 'Not all of it is known',
        },
      ]),
      h('div', { class: 'columns' }, factsCard(view, facts, changed), aboutCard(it)),
    ];
  }
  live(page, ({ signal }) => get(route('fleet', name), { signal }), draw);
}
