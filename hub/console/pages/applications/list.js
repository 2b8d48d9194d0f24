// Applications: where each runs, and whether it is cleared.

import { get, route } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { href } from '../../lib/router.js';
import { named, narrowings, nothing, pager, segments, table, toolbar } from '../../ui/list.js';
import { live } from '../../ui/live.js';
import { button, empty, heading } from '../../ui/parts.js';
import { clusterTags } from '../../ui/places.js';
import { openAdopt } from './classify.js';
import { classTag, clearance, isAmiss, stateBadge } from './looks.js';

/** @import {Application, Page} from '../../lib/types.js' */

const HOW = 'Classify a workload that runs in one of your clusters, and the hub keeps it where it is allowed to be.';

/** @type {import('../../ui/list.js').Column<Application>[]} */
const COLUMNS = [
  { label: 'Application', cell: (it) => named(href('applications', it.namespace, it.name), it.name, it.namespace) },
  { label: 'Runs in', cell: (it) => clusterTags(it.clusters) },
  { label: 'State', cell: stateBadge },
  { label: 'Classification', cell: classTag },
  { label: 'Clearance', style: 'prose', cell: (it) => [clearance(it), isAmiss(it) && h('small', null, it.reason)] },
];

/** @param {import('../../lib/router.js').Context} page */
export default function applications(page) {
  page.title('Applications');
  /** @param {Page<Application> & { counts: Record<string, number> }} answer @param {import('../../ui/live.js').View} view */
  function draw(answer, view) {
    const { items, counts } = answer;
    const adopt = () => button('Classify a workload', () => openAdopt(page.session, view.refresh), 'shield', 'primary');
    const states = segments(view, 'state', [
      ['', 'All', counts['']],
      ['restricted', 'Restricted', counts.restricted],
      ['moving', 'Moving', counts.moving],
      ['attention', 'Needs attention', counts.attention],
    ]);
    const first = empty('application', 'No application that you may see', h('p', null, HOW), adopt());
    return [
      heading({ title: 'Applications', actions: adopt() }),
      h(
        'section',
        { class: 'card' },
        toolbar(view, 'Name, class or cluster', narrowings(view, 'cluster', 'namespace'), states),
        items.length ? table(COLUMNS, items, (it) => `${it.namespace}/${it.name}`) : nothing(view, first),
        pager(view, answer),
      ),
    ];
  }
  live(page, (options) => get(route('applications'), options), draw);
}
