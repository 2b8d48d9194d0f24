// One application.

import { get, route } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { words } from '../../lib/format.js';
import { href, withQuery } from '../../lib/router.js';
import { table } from '../../ui/list.js';
import { live } from '../../ui/live.js';
import { badge, body, button, card, details, heading, muted, notice, prose, when } from '../../ui/parts.js';
import { clusterTags } from '../../ui/places.js';
import { movesTable } from '../moves/looks.js';
import { openMove } from '../moves/preview.js';
import { openClassify } from './classify.js';
import { classTag, clearance, isAmiss, stateBadge } from './looks.js';

/** @import {Application, Condition, Move, Page} from '../../lib/types.js' */
/**
 * @typedef {object} More
 * @property {Record<'classify' | 'move' | 'listMoves', boolean>} may
 * @property {Condition[]} conditions
 * @property {string[]} warnings
 * @property {{ kind: string, name: string }[]} workloads
 * @property {{ copies?: number | string, strategy?: string, volumes?: string, primary?: string }} spec
 */
/** @typedef {Application & More & { moves?: Page<Move> }} Whole */

const RECENT_MOVES = 5;

/** @param {Condition} condition */
function truth({ type, status }) {
  const isWell = (status === 'True') !== (type === 'StopSignalled');
  if (status === 'Unknown') return badge('plain', 'Unknown');
  return badge(isWell ? 'good' : 'warn', status === 'True' ? 'Yes' : 'No');
}

/** @type {import('../../ui/list.js').Column<Condition>[]} */
const CONDITIONS = [
  { label: 'Condition', cell: (it) => h('strong', null, words(it.type)) },
  { label: 'Holds', cell: truth },
  { label: 'Because', style: 'prose', cell: (it) => prose(it.message) },
  { label: 'Since', style: 'number', cell: (it) => muted(when(it.lastTransitionTime)) },
];

/** @param {Whole} it */
function notices(it) {
  const move = it.migration && h('a', { href: href('moves', it.namespace, it.migration) }, 'Follow the move');
  const amiss = it.limited && !it.cleared ? 'Not cleared: ' : 'Not ready: ';
  return h(
    'div',
    { class: 'notices' },
    isAmiss(it) && notice('warn', h('strong', null, amiss), prose(it.reason)),
    it.limited && it.cleared && notice('good', h('strong', null, 'Cleared. '), 'It runs in no forbidden cluster.'),
    move && notice(it.blocked ? 'bad' : 'info', it.blocked ? 'A move is blocked. ' : 'A move is under way. ', move),
    it.warnings.map((warning) => notice('warn', prose(warning))),
  );
}

/** @param {Whole} it */
function aboutCard(it) {
  const pairs = details([
    ['Runs in', clusterTags(it.clusters)],
    ['Classification', classTag(it)],
    ['Clearance', clearance(it)],
    ['Namespace', it.site?.namespace],
    ['Environment', it.site?.environment],
    ['Workloads', it.workloads.map(({ kind, name }) => `${kind}/${name}`).join(', ')],
    ['Copies', it.spec.copies],
    ['Strategy', it.spec.strategy],
    ['Volumes', it.spec.volumes],
  ]);
  return card('About', null, body(pairs));
}

/** @param {Whole} it */
function movesCard({ moves, namespace, name }) {
  if (!moves?.total) return moves && card('Moves', null, body(muted('No move is on record.')));
  const all = h('a', { href: withQuery(href('moves'), { namespace, application: name }) }, `All ${moves.total}`);
  return card('Moves', moves.pages > 1 && all, movesTable(moves.items, false));
}

/** @param {import('../../lib/router.js').Context} page */
export default function application(page) {
  const [{ namespace, name }, { session, signal }] = [page.params, page];
  page.title(name);
  async function load() {
    const it = await get(route('applications', namespace, name), { signal });
    const query = { namespace, application: name, limit: RECENT_MOVES };
    return { ...it, moves: it.may.listMoves ? await get(route('moves'), { signal, query }) : undefined };
  }
  /** @param {Whole} it @param {import('../../ui/live.js').View} view */
  function draw(it, view) {
    const trail = withQuery(href('audit'), { subject: `Application ${namespace}/${name}` });
    const actions = [
      session.may.readAudit && h('a', { class: 'button', href: trail }, 'Audit trail'),
      it.may.classify && button('Classify', () => openClassify(it, view.refresh), 'shield'),
      it.may.move && button('Move', () => openMove(it, session), 'move', 'primary'),
    ];
    const conditions = card(
      'Conditions',
      null,
      table(CONDITIONS, it.conditions, ({ type }) => type),
    );
    const up = /** @type {[string, string]} */ (['Applications', href('applications')]);
    return [
      heading({ title: name, about: namespace, up, marks: stateBadge(it), actions }),
      notices(it),
      h('div', { class: 'columns' }, h('div', { class: 'stack' }, conditions, movesCard(it)), aboutCard(it)),
    ];
  }
  live(page, load, draw);
}
