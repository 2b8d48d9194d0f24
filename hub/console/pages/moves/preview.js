// Asking for a move. It is offered only after a dry run has passed, and goes where that one went.

import { get, poll, route, send } from '../../lib/api.js';
import { h, morph } from '../../lib/dom.js';
import { go, href } from '../../lib/router.js';
import { openDialog } from '../../ui/dialog.js';
import { entries, form, suggesting } from '../../ui/form.js';
import { field, notice, prose } from '../../ui/parts.js';
import { findings } from './findings.js';
import { hasEnded } from './looks.js';
import { quotes } from './quotes.js';

/** @import {Application, Key, Move, Session} from '../../lib/types.js' */

const WATCH_MS = 500;

/** @param {Key} application @param {string[]} to @param {boolean} dryRun @returns {Promise<{ name: string }>} */
function request({ namespace, name }, to, dryRun) {
  return send('POST', route('applications', namespace, name, 'moves'), { to, dryRun });
}

/** @param {Key} application @param {Move} dryRun */
function verdict(application, dryRun) {
  const hasSucceeded = dryRun.phase === 'Succeeded';
  // It also succeeds if there is nothing to do. A move to no cluster would go to the best one, unchecked.
  if (hasSucceeded && dryRun.to.length === 0) return notice('info', 'Nothing would move: it is there already.');
  const isUnchecked = dryRun.code === 'Observing';
  if (hasSucceeded && isUnchecked) return [notice('info', prose(dryRun.reason ?? '')), quotes(dryRun)];
  const act = async () => go(href('moves', application.namespace, (await request(application, dryRun.to, false)).name));
  return [
    hasSucceeded
      ? notice('good', h('strong', null, 'The dry run passed. '), 'Nothing has been changed.')
      : notice('bad', h('strong', null, 'It cannot move: '), prose(dryRun.reason ?? '')),
    findings(dryRun),
    quotes(dryRun),
    hasSucceeded && form({ verb: `Move to ${dryRun.to.join(', ')}`, act }),
  ];
}

/** Shows a dry run until `signal` says that nobody wants it. @param {Key} application @param {string[]} to @param {HTMLElement} place @param {AbortSignal} signal */
async function rehearse(application, to, place, signal) {
  const path = route('moves', application.namespace, (await request(application, to, true)).name);
  const tidy = () => send('DELETE', path).catch(() => undefined);
  if (signal.aborted) return tidy();
  signal.addEventListener('abort', tidy);
  const ended = new AbortController();
  async function look() {
    /** @type {Move} */
    const dryRun = await get(path, { signal });
    if (!hasEnded(dryRun)) return morph(place, notice('info', 'Sealing and checking… ', dryRun.reason));
    ended.abort();
    place.replaceChildren();
    morph(place, verdict(application, dryRun));
  }
  poll(AbortSignal.any([signal, ended.signal]), look, WATCH_MS);
}

/** @param {Application} application @param {Session} session */
export function openMove(application, session) {
  const outcome = h('div', { class: 'notices', role: 'status' });
  let wanted = new AbortController();
  function forget() {
    wanted.abort();
    wanted = new AbortController();
    morph(outcome);
  }
  /** @param {Record<string, string>} values */
  function act({ to }) {
    forget();
    return rehearse(application, entries(to), outcome, wanted.signal);
  }
  /** @param {string} q */
  async function suggest(q) {
    const { items } = session.may.listClusters ? await get(route('fleet'), { query: { q } }) : { items: [] };
    return /** @type {Key[]} */ (items).map(({ name }) => name);
  }
  const now = `It runs in ${application.clusters.join(', ') || 'no cluster'}. Name several clusters for several copies.`;
  const destination = field('Destination', suggesting({ name: 'to', placeholder: 'The best cluster' }, suggest), now);
  const asking = form({ verb: 'Preview', act, style: '' }, destination);
  asking.classList.add('inline');
  asking.addEventListener('input', forget);
  const dialog = openDialog(`Move ${application.name}`, asking, outcome);
  dialog.classList.add('wide');
  dialog.addEventListener('close', forget);
}
