// One move, as it happens.

import { get, reasonOf, route, send } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { words } from '../../lib/format.js';
import { href } from '../../lib/router.js';
import { confirm, toast } from '../../ui/dialog.js';
import { live } from '../../ui/live.js';
import { body, button, card, figures, heading, notice, prose, when } from '../../ui/parts.js';
import { way } from '../../ui/places.js';
import { findings } from './findings.js';
import { causeOf, hasEnded, PHASES, phaseBadge, took } from './looks.js';
import { quotes } from './quotes.js';
import { steps } from './steps.js';

/** @import {Move} from '../../lib/types.js' */

const WATCH_MS = 750;

/** @param {Move} move */
async function abort({ namespace, name }) {
  if (!(await confirm('Abort this move?', 'It is rolled back, unless it has cut over.', 'Abort'))) return;
  await send('POST', route('moves', namespace, name, 'abort')).then(
    () => toast('The hub is asked to abort it'),
    (error) => toast(reasonOf(error), 'bad'),
  );
}

/** A card, if there is something to put in it. @param {string} title @param {string} aside @param {import('../../lib/dom.js').Child[]} children */
function section(title, aside, children) {
  const content = h('div', { class: 'stack' }, children);
  return content.hasChildNodes() && card(title, aside, body(content));
}

/** @param {Move} move */
function draw(move) {
  const { application, dryRun } = move.spec;
  const actions = [
    h('a', { class: 'button', href: href('applications', move.namespace, application) }, 'Application'),
    move.mayAbort && !move.spec.abort && button('Abort', () => abort(move), 'close'),
  ];
  const title = `${dryRun ? 'Dry run' : 'Move'} of ${application}`;
  const about = `${move.namespace}/${move.name}`;
  return [
    heading({ title, about, up: ['Moves', href('moves')], marks: phaseBadge(move), actions }),
    h(
      'div',
      { class: 'notices', role: 'status' },
      move.reason && notice(PHASES[move.phase], h('strong', null, `${words(move.phase)}: `), prose(move.reason)),
    ),
    figures([
      { label: 'From and to', value: way(move) },
      { label: 'Cause', value: causeOf(move), note: move.by && `${move.spec.abort ? 'Aborted by' : 'By'} ${move.by}` },
      { label: hasEnded(move) ? 'Took' : 'So far', value: took(move), note: ['Began ', when(move.created)] },
    ]),
    section('Steps', '', steps(move)),
    section('Quotes', 'What each cluster’s bill would rise by, best first', quotes(move)),
    section('Findings', '', findings(move)),
  ];
}

/** @param {import('../../lib/router.js').Context} page */
export default function move(page) {
  const { namespace, name } = page.params;
  page.title(name);
  live(page, ({ signal }) => get(route('moves', namespace, name), { signal }), draw, WATCH_MS);
}
