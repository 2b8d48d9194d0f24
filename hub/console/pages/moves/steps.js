// A move's steps on one time axis.

import { h } from '../../lib/dom.js';
import { bytes, duration, words } from '../../lib/format.js';
import { meter } from '../../ui/charts.js';
import { icon } from '../../ui/icons.js';
import { muted } from '../../ui/parts.js';
import { hasEnded, spanOf } from './looks.js';

/** @import {Move} from '../../lib/types.js' */

/** In their order. @type {Record<string, string>} */
const DOES = {
  Plan: 'Chooses the destination',
  Snapshot: 'Seals the objects for it',
  Check: 'Tries them there in a dry run',
  Copy: 'Copies the volumes while it runs',
  Stop: 'Stops every other copy',
  FinalCopy: 'Copies the rest, and verifies it',
  Start: 'Creates the objects',
  Ready: 'Waits for the pods',
  Verify: 'Runs the verifying Job',
  CutOver: 'Makes the destination its home',
  Switch: 'Sends requests there',
  Drain: 'Lets the source finish serving',
  Retire: 'Stops and deletes the source',
  Confirm: 'Waits until the source is gone',
  RollBack: 'Takes it out of the destination',
};
/** Those that a move from one cluster to another always takes. The others show when they begin. */
const USUAL = ['Plan', 'Snapshot', 'Check', 'Start', 'Ready', 'CutOver', 'Retire', 'Confirm'];

/** @param {Move} move */
function toCome(move) {
  const order = Object.keys(DOES);
  const at = order.indexOf(move.steps.at(-1)?.name ?? '');
  return hasEnded(move) || move.spec.dryRun ? [] : USUAL.filter((name) => order.indexOf(name) > at);
}

/** @param {string} state @param {string} name @param {import('../../lib/dom.js').Child[]} timing */
function line(state, name, ...timing) {
  return h(
    'li',
    { class: state, 'aria-current': state === 'now' || state === 'stuck' ? 'step' : null },
    h('span', { class: 'dot' }, state === 'done' && icon('check')),
    h('strong', null, words(name)),
    muted(DOES[name]),
    timing,
  );
}

/** @param {NonNullable<Move['copy']>} copy */
function copying({ doneBytes, totalBytes, timeLeft, trouble }) {
  const said = [`${bytes(doneBytes)} of ${bytes(totalBytes)}`, timeLeft && `${timeLeft} left`, trouble];
  const progress = meter('Volumes', doneBytes, totalBytes, 'info');
  return h('div', { class: 'copying' }, progress, muted(said.filter(Boolean).join(' · ')));
}

/** @param {Move} move */
export function steps(move) {
  const [began, ended] = spanOf(move) ?? [0, 0];
  const share = (/** @type {number} */ ms) => `${(100 * Math.max(ms, 0)) / Math.max(ended - began, 1)}%`;
  const taken = move.steps.map(({ name, started, finished }) => {
    const [from, to] = [Date.parse(started), finished ? Date.parse(finished) : ended];
    const state = finished || hasEnded(move) ? 'done' : move.phase === 'Blocked' ? 'stuck' : 'now';
    const bar = h('i', { style: { left: share(from - began), width: share(to - from) } });
    return line(state, name, h('span', { class: 'axis' }, bar), h('span', { class: 'number' }, duration(to - from)));
  });
  const later = toCome(move).map((name) => line('later', name));
  return [h('ol', { class: 'steps' }, taken, later), move.copy && copying(move.copy)];
}
