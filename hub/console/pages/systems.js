// Systems. Each opens on the canvas.

import { get, route } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count, HOURS_A_MONTH, roundMoney } from '../lib/format.js';
import { href } from '../lib/router.js';
import { icon } from '../ui/icons.js';
import { named, narrowings, nothing, pager, table, toolbar } from '../ui/list.js';
import { live } from '../ui/live.js';
import { badge, empty, heading } from '../ui/parts.js';
import { clusterTags } from '../ui/places.js';

/** @import {Condition, Key, Page} from '../lib/types.js' */
/**
 * @typedef {object} Status
 * @property {Condition[]} [conditions]
 * @property {string[]} [clusters]
 * @property {{ health: string }[]} [components]
 * @property {{ nodes: number, traffic: number, currency: string, unpriced?: string[] }} [quote]
 */
/** @typedef {Key & { components: string[], links: number, status: Status | null }} System */

const HOW = 'A System is several workloads and operators, and the calls between them. The hub places them together.';

/** @param {System} system */
function health({ components, status }) {
  const states = (status?.components ?? []).map((it) => it.health);
  const healthy = states.filter((state) => state === 'Healthy').length;
  const unmet = status?.conditions?.find((it) => ['Accepted', 'Placed'].includes(it.type) && it.status === 'False');
  const tone = states.includes('Unhealthy') ? 'bad' : healthy === components.length ? 'good' : 'warn';
  return [badge(tone, `${healthy} of ${components.length} healthy`), unmet && h('small', null, unmet.message)];
}

/** @param {System} system */
function quoted({ status }) {
  if (!status?.quote) return '–';
  const { nodes, traffic, currency, unpriced } = status.quote;
  return `${unpriced?.length ? '≥ ' : ''}${roundMoney((nodes + traffic) * HOURS_A_MONTH, currency)}`;
}

/** @type {import('../ui/list.js').Column<System>[]} */
const COLUMNS = [
  { label: 'System', cell: (it) => named(href('systems', it.namespace, it.name), it.name, it.namespace) },
  { label: 'Health', style: 'prose', cell: health },
  { label: 'Made of', cell: (it) => `${count(it.components.length, 'component')}, ${count(it.links, 'link')}` },
  { label: 'Runs in', cell: (it) => clusterTags(it.status?.clusters ?? []) },
  { label: 'Quoted a month', style: 'number', cell: quoted },
];

/** @param {Page<System>} answer @param {import('../ui/live.js').View} view */
function draw(answer, view) {
  const begin = () => h('a', { class: 'button primary', href: href('canvas') }, icon('plus'), 'Draw a System');
  const first = empty('system', 'No System that you may see', h('p', null, HOW), begin());
  return [
    heading({ title: 'Systems', actions: begin() }),
    h(
      'section',
      { class: 'card' },
      toolbar(view, 'Name or component', narrowings(view, 'namespace')),
      answer.items.length ? table(COLUMNS, answer.items, (it) => `${it.namespace}/${it.name}`) : nothing(view, first),
      pager(view, answer),
    ),
  ];
}

/** @param {import('../lib/router.js').Context} page */
export default function systems(page) {
  page.title('Systems');
  live(page, (options) => get(route('systems'), options), draw);
}
