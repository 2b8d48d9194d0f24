// Emptying a cluster, and opening it again.

import { reasonOf, route, send } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { count } from '../../lib/format.js';
import { openDialog, toast } from '../../ui/dialog.js';
import { form } from '../../ui/form.js';
import { field } from '../../ui/parts.js';

/** @param {import('../../lib/types.js').Cluster} cluster @param {() => void} done */
export function openDrain({ name, applications }, done) {
  /** @param {Record<string, string>} values */
  async function act({ reason }) {
    await send('POST', route('clusters', name, 'drain'), { reason });
    dialog.close();
    toast(`${name} is draining`);
    done();
  }
  const here = applications === null ? '' : ` It has ${count(applications, 'application')} now.`;
  const what = `It takes no more applications, and the hub moves away those that have somewhere else to go.${here}`;
  const reason = field('Reason', h('input', { name: 'reason', maxlength: 200 }), 'For the audit trail.');
  const dialog = openDialog(
    `Drain ${name}?`,
    h('p', null, what),
    form({ verb: 'Drain', act, style: 'danger' }, reason),
  );
}

/** @param {string} name @param {() => void} done */
export async function uncordon(name, done) {
  try {
    await send('DELETE', route('clusters', name, 'drain'));
    toast(`${name} takes applications again`);
    done();
  } catch (error) {
    toast(reasonOf(error), 'bad');
  }
}
