// Inviting a cluster, and waiting for its agent.

import { get, poll, route, send } from '../../lib/api.js';
import { h, morph } from '../../lib/dom.js';
import { href } from '../../lib/router.js';
import { openDialog } from '../../ui/dialog.js';
import { entries, form, suggesting } from '../../ui/form.js';
import { code, field, notice } from '../../ui/parts.js';

/** @param {string} text */
function labelsIn(text) {
  const pairs = entries(text).map((pair) => {
    const [, key, value] = /^([^=]+)=(.*)$/.exec(pair) ?? [];
    if (!key) throw new Error(`Write the label ${pair} as KEY=VALUE.`);
    return [key, value];
  });
  return Object.fromEntries(pairs);
}

/** @param {string} name @param {{ command: string, expires: string, hub: string | null }} invitation */
function showCommand(name, { command, expires, hub }) {
  const state = h('div', { role: 'status' }, notice('info', 'Waiting for its agent…'));
  const until = new Date(expires).toLocaleString();
  const dialog = openDialog(
    `Install the agent in ${name}`,
    h('p', null, `Run this against that cluster. Its token is shown only now, and works once, until ${until}.`),
    !hub && notice('warn', 'The hub publishes no address. Replace https://HUB with the one that agents reach.'),
    code(command),
    h(
      'p',
      null,
      'It names the chart in a checkout of Transship. Add --set image.repository=… for the image that you built, ',
      'or put a released chart’s address in its place.',
    ),
    state,
  );
  dialog.classList.add('wide');
  const waiting = new AbortController();
  dialog.addEventListener('close', () => waiting.abort());
  poll(waiting.signal, async () => {
    const { health } = await get(route('fleet', name), { signal: waiting.signal });
    if (health !== 'Ready') return;
    morph(state, notice('good', h('a', { href: href('fleet', name) }, name), ' has joined.'));
    waiting.abort();
  });
}

/** @param {() => void} done */
export function openJoin(done) {
  /** @param {Record<string, string>} values */
  async function act({ name, location, labels, environment, namespaces }) {
    const allNamespaces = namespaces === '*';
    const invitation = await send('POST', route('clusters'), {
      name,
      labels: { ...labelsIn(labels), location },
      environment: environment || null,
      namespaces: allNamespaces ? [] : entries(namespaces),
      allNamespaces,
    });
    dialog.close();
    showCommand(name, invitation);
    done();
  }
  const text = (/** @type {string} */ name, /** @type {string} */ placeholder, required = false) =>
    h('input', { name, placeholder, required, autocomplete: 'off', spellcheck: 'false' });
  const location = suggesting({ name: 'location', required: true }, async () => ['cloud', 'onpremise']);
  const fields = [
    field('Name', text('name', 'cloud-eu', true), 'Lower-case letters, digits and hyphens.'),
    field('Location', location, 'By default, classified applications run only where this is onpremise.'),
    field(
      'Namespaces',
      text('namespaces', 'shop, billing', true),
      'What the agent may touch. * is all but the system’s.',
    ),
    h(
      'div',
      { class: 'halves' },
      field('More labels', text('labels', 'jurisdiction=eu'), 'Policies select by them.'),
      field('Environment', text('environment', 'default'), 'It cannot change later.'),
    ),
  ];
  const dialog = openDialog('Join a cluster', form({ verb: 'Make the command', act }, fields));
}
