// What the hub says would become of the draft: its faults, or its quote.

import { h } from '../../lib/dom.js';
import { HOURS_A_MONTH, money } from '../../lib/format.js';
import { icon } from '../../ui/icons.js';
import { notice } from '../../ui/parts.js';
import { idOf } from '../actions/edits.js';
import { cardOf } from '../model/looks.js';

/** @import {Quote} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */

/** @param {Quote} quote */
function total({ nodes, traffic, currency, unpriced }, hours = 1) {
  if (unpriced?.length && nodes + traffic === 0) return 'Not priced';
  return `${unpriced?.length ? 'At least ' : ''}${money((nodes + traffic) * hours, currency)}`;
}

/** @param {Editor} editor */
export function quoteInShort({ preview }) {
  if (preview?.refusal) return 'No quote';
  return preview?.quote ? total(preview.quote).replace(/\d\D*$/, '$& an hour') : '';
}

/** @param {Editor} editor @param {() => void} [leave] Runs when the user goes to a fault's component. */
export function faultList(editor, leave) {
  const items = editor.faults.map(({ message, component, at }) => {
    function onclick() {
      leave?.();
      if (at !== undefined) editor.select({ of: 'components', at }, idOf({ of: 'components', at }));
    }
    const name = component && h('button', { type: 'button', class: 'cv-link', onclick }, component);
    return h('li', null, icon('alert'), h('span', null, name, name && ': ', message));
  });
  return h('ul', { class: 'cv-faults' }, items);
}

/** @param {Editor} editor */
export function quoteView(editor) {
  const { preview, spec } = editor;
  if (!preview || preview.faults.length > 0)
    return h('p', { class: 'muted' }, 'There is a quote once it has no faults.');
  const { quote, refusal } = preview;
  const figure = (/** @type {string} */ label, /** @type {string} */ value) =>
    h('div', null, h('dt', null, label), h('dd', null, value));
  const cards = spec.components.map((it) => cardOf(editor, it)).filter((it) => it.destination);
  const namesIn = (/** @type {string} */ cluster) =>
    cards.filter((it) => it.destination === cluster).map((it) => it.name);
  return h(
    'div',
    { class: 'cv-quote' },
    refusal && notice('warn', refusal),
    quote &&
      h(
        'dl',
        null,
        figure('Added to the hourly bill', total(quote)),
        figure('In a month', total(quote, HOURS_A_MONTH)),
        figure('Nodes', money(quote.nodes, quote.currency)),
        figure('Traffic', money(quote.traffic, quote.currency)),
      ),
    !quote &&
      !refusal &&
      h('p', { class: 'muted' }, 'Nothing has to be placed or moved, so there is nothing to quote.'),
    [...new Set(cards.map((it) => it.destination))].map((cluster) =>
      h('p', { class: 'row' }, h('span', { class: 'tag' }, icon('fleet'), cluster), namesIn(cluster).join(', ')),
    ),
    Boolean(quote?.unpriced?.length) &&
      h('p', { class: 'muted' }, `No price is known for ${quote?.unpriced?.join(', ')}.`),
  );
}
