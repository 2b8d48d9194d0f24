// Sending a classification event, as any classifier does.

import { get, route, send } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { openDialog, toast } from '../../ui/dialog.js';
import { form, suggesting } from '../../ui/form.js';
import { field, notice } from '../../ui/parts.js';

/** @import {Application, Key, Session} from '../../lib/types.js' */
/** @typedef {{ matchLabels?: object, matchExpressions?: { key: string, operator: string, values?: string[] }[] }} Selector */
/** @typedef {{ allowed?: Selector, preferred?: Selector, restricted?: boolean, stopAfter?: string }} Policy */

/** @param {Selector} selector */
function selected({ matchLabels = {}, matchExpressions = [] }) {
  const labels = Object.entries(matchLabels).map((pair) => pair.join('='));
  const others = matchExpressions.map(({ key, operator, values = [] }) => `${key} ${operator} ${values.join('|')}`);
  return [...labels, ...others].join(', ') || 'any label';
}

/** @param {Policy} policy */
function meaning({ allowed, preferred, restricted, stopAfter = '5m' }) {
  return [
    allowed ? `Only in clusters with ${selected(allowed)}.` : 'In any cluster.',
    preferred && ` Those with ${selected(preferred)} come first.`,
    restricted && ` Anywhere else it is stopped after ${stopAfter}, even if it has not moved.`,
  ];
}

/** The policies to choose from, or a text field for a user who may not know them. @param {Application} [application] */
async function choices(application) {
  const query = { namespace: application?.namespace, application: application?.name };
  /** @type {{ items: { name: string, spec: Policy | null }[] } | undefined} */
  const known = await get(route('classes'), { query }).catch(() => undefined);
  if (!known) return field('Classification', h('input', { name: 'classification', required: true }));
  const options = known.items.map(({ name, spec }) => {
    const checked = name === application?.classification;
    const radio = h('input', { type: 'radio', name: 'classification', value: name, required: true, checked });
    const text = h('span', null, h('strong', null, name), spec && h('small', null, meaning(spec)));
    return h('label', { class: 'choice' }, radio, text);
  });
  return h('fieldset', { class: 'field' }, h('legend', null, 'Classification'), options);
}

/** @param {Application} application @param {() => void} done */
export async function openClassify(application, done) {
  const { name, namespace, site, restricted } = application;
  /** @param {Record<string, string>} values */
  async function act({ classification }) {
    await send('POST', '/classifications', { namespace, ...site, application: name, classification });
    dialog.close();
    toast(`${name} is now ${classification}`);
    done();
  }
  const warning = restricted && notice('warn', 'It is restricted now. Another classification may let it leave.');
  const dialog = openDialog(`Classify ${name}`, form({ verb: 'Classify', act }, await choices(application), warning));
}

/** The first event for a workload makes it an application. @param {Session} session @param {() => void} done */
export async function openAdopt(session, done) {
  /** @param {string} q @returns {Promise<string[]>} */
  async function suggest(q) {
    const { items } = session.may.listClusters ? await get(route('workloads'), { query: { q } }) : { items: [] };
    return [...new Set(/** @type {Key[]} */ (items).map(({ namespace, name }) => `${namespace}/${name}`))];
  }
  /** @param {Record<string, string>} values */
  async function act({ workload, environment, classification }) {
    const [namespace, application, ...more] = workload.split('/');
    if (!application || more.length) throw new Error('Write the workload as NAMESPACE/NAME.');
    await send('POST', '/classifications', {
      namespace,
      application,
      classification,
      environment: environment || null,
    });
    dialog.close();
    toast(`${application} is now ${classification}`);
    done();
  }
  const fields = [
    field('Workload', suggesting({ name: 'workload', placeholder: 'namespace/name', required: true }, suggest)),
    await choices(),
    field('Environment', h('input', { name: 'environment' }), 'Only if the workload runs in several.'),
  ];
  const dialog = openDialog('Classify a workload', form({ verb: 'Classify', act }, fields));
}
