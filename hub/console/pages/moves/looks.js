// How a move is shown in a line.

import { h } from '../../lib/dom.js';
import { duration, words } from '../../lib/format.js';
import { href } from '../../lib/router.js';
import { named, table } from '../../ui/list.js';
import { badge, muted, when } from '../../ui/parts.js';
import { way } from '../../ui/places.js';

/** @import {Move} from '../../lib/types.js' */

/** @type {Record<string, import('../../ui/parts.js').Tone>} */
export const PHASES = { Pending: 'plain', Running: 'info', Blocked: 'bad', Succeeded: 'good', RolledBack: 'warn' };

/** @param {Move} move */
export function hasEnded({ phase }) {
  return phase === 'Succeeded' || phase === 'RolledBack';
}

/** @param {Move} move */
export function phaseBadge({ phase }) {
  return badge(PHASES[phase] ?? 'plain', words(phase));
}

/** @param {Move} move */
export function causeOf({ cause }) {
  return cause === 'Manual' || !cause ? 'Asked for' : words(cause);
}

/** When its first step began and its last ended, or now. @param {Move} move */
export function spanOf(move) {
  const [first, last] = [move.steps[0], move.steps.at(-1)];
  if (!last) return undefined;
  return [Date.parse(first.started), hasEnded(move) ? Date.parse(last.finished ?? last.started) : Date.now()];
}

/** @param {Move} move */
export function took(move) {
  const span = spanOf(move);
  return span ? duration(span[1] - span[0]) : '–';
}

/** @param {Move[]} moves @param {boolean} areOfSeveral Whether they are of several applications. */
export function movesTable(moves, areOfSeveral) {
  const to = (/** @type {Move} */ it) => href('moves', it.namespace, it.name);
  /** @type {import('../../ui/list.js').Column<Move>[]} */
  const first = areOfSeveral
    ? [
        { label: 'Application', cell: (it) => named(to(it), it.spec.application, it.namespace) },
        { label: 'Cause', cell: causeOf },
      ]
    : [{ label: 'Cause', cell: (it) => named(to(it), causeOf(it)) }];
  /** @type {typeof first} */
  const others = [
    { label: 'From and to', cell: way },
    {
      label: 'State',
      cell: (it) => h('span', { class: 'row' }, phaseBadge(it), it.step && muted(`at ${words(it.step)}`)),
    },
    { label: 'Took', style: 'number', cell: took },
    { label: 'Began', style: 'number', cell: (it) => muted(when(it.created)) },
  ];
  return table([...first, ...others], moves, to);
}
