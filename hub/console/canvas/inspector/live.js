// What has become of a deployed component.

import { h } from '../../lib/dom.js';
import { href } from '../../lib/router.js';
import { badge, button, details, notice } from '../../ui/parts.js';
import { judge } from '../model/graph.js';
import { cardOf, statusOf } from '../model/looks.js';
import { section } from './parts.js';

/** @import {Component, Secondary} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */

/** @param {Editor} editor @param {Component} component @param {Secondary} secondary */
function made(editor, { name, confirmed, rejected }, { object, certainty, evidence }) {
  const say = (/** @type {'confirmed' | 'rejected' | undefined} */ word) => () =>
    editor.edit((spec) => judge(spec, name, object, word));
  const word = confirmed?.includes(object) ? 'Confirmed' : rejected?.includes(object) && 'Rejected';
  const choices = word
    ? button('Take that back', say(undefined), undefined, 'small')
    : certainty === 'Guessed' && [
        button('Confirm', say('confirmed'), 'check', 'small'),
        button('Reject', say('rejected'), 'close', 'small'),
      ];
  return h(
    'div',
    { class: 'cv-made' },
    h(
      'div',
      { class: 'row' },
      h('code', { class: 'grow' }, object),
      badge(certainty === 'Guessed' ? 'info' : 'good', word || certainty),
    ),
    h('small', null, evidence),
    choices && h('div', { class: 'row' }, choices),
  );
}

/** @param {Editor} editor @param {Component} component */
export function liveView(editor, component) {
  const status = statusOf(editor, component.name);
  if (!status) return undefined;
  const { health, place } = cardOf(editor, component);
  const { stoppedBy = [], secondaries = [], application, detail } = status;
  const deployed = editor.base.spec.components.find((it) => it.name === component.name);
  const action =
    Object.keys(deployed?.onStop ?? {}).length > 0
      ? 'Its action holds until then.'
      : 'It has no action, so it runs on.';
  return section(
    'Now',
    stoppedBy.length > 0 &&
      notice('warn', h('strong', null, 'Stop signal'), ` until ${stoppedBy.join(' and ')} can serve again. ${action}`),
    details([
      ['Health', [badge(health.tone, health.text), detail && h('small', null, detail)]],
      ['Cluster', place],
      ['Application', h('a', { href: href('applications', editor.base.namespace, application) }, application)],
    ]),
    secondaries.map((it) => made(editor, component, it)),
  );
}
