// Moves: those under way first, then the newest.

import { get, route } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { href } from '../../lib/router.js';
import { narrowings, nothing, pager, segments, toolbar } from '../../ui/list.js';
import { live } from '../../ui/live.js';
import { empty, heading } from '../../ui/parts.js';
import { movesTable } from './looks.js';

/** @import {Move, Page} from '../../lib/types.js' */

const HOW = 'An application moves when its classification changes, when its cluster is drained, or when you ask.';

/** @param {Page<Move>} answer @param {import('../../ui/live.js').View} view */
function draw(answer, view) {
  const states = segments(view, 'state', [
    ['', 'All'],
    ['open', 'Under way'],
  ]);
  const choose = h('a', { class: 'button', href: href('applications') }, 'Choose an application');
  const first = empty('move', 'No move that you may see', h('p', null, HOW), choose);
  return [
    heading({ title: 'Moves' }),
    h(
      'section',
      { class: 'card' },
      toolbar(view, 'Application, cluster or cause', narrowings(view, 'namespace', 'application'), states),
      answer.items.length ? movesTable(answer.items, true) : nothing(view, first),
      pager(view, answer),
    ),
  ];
}

/** @param {import('../../lib/router.js').Context} page */
export default function moves(page) {
  page.title('Moves');
  live(page, (options) => get(route('moves'), options), draw);
}
