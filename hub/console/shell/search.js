// One search for pages, clusters, applications and Systems.

import { get, reasonOf, route } from '../lib/api.js';
import { h, morph } from '../lib/dom.js';
import { go, href } from '../lib/router.js';
import { openDialog } from '../ui/dialog.js';
import { icon } from '../ui/icons.js';
import { muted } from '../ui/parts.js';

/** @import {Section} from './routes.js' */
/** @import {Key} from '../lib/types.js' */
/** @typedef {{ sign: Section['sign'], label: string, note: string, to: string }} Hit */

const HITS_OF_A_KIND = 5;
const TYPING_MS = 120;

/** @param {Section[]} sections @param {string} q @returns {Hit[]} */
function pagesFor(sections, q) {
  const named = sections.filter(({ label }) => label.toLowerCase().startsWith(q.toLowerCase()));
  return named.map(({ sign, label, path }) => ({ sign, label, note: 'Page', to: href(path) }));
}

/** @param {Section} section @param {string} q @param {AbortSignal} signal @returns {Promise<Hit[]>} */
async function hitsIn({ path, sign }, q, signal) {
  const { items } = await get(route(path), { signal, query: { q, limit: HITS_OF_A_KIND } });
  return items.map((/** @type {Key & { location?: string }} */ { namespace, name, location }) => {
    const to = namespace ? href(path, namespace, name) : href(path, name);
    return { sign, label: name, note: namespace ?? location, to };
  });
}

/** @param {Section[]} sections Those that the user may see. */
export function openSearch(sections) {
  const searched = sections.filter(({ path }) => ['fleet', 'applications', 'systems'].includes(path));
  const list = h('div', { id: 'hits', class: 'hits', role: 'listbox', 'aria-label': 'Results' });
  let [hits, chosen, timer, asking] = [pagesFor(sections, ''), 0, 0, new AbortController()];

  /** @param {Hit} hit */
  function visit({ to }) {
    dialog.close();
    go(to);
  }
  function draw(otherwise = 'Nothing has these words.') {
    const options = hits.map((hit, at) => {
      const props = { id: `hit-${at}`, role: 'option', 'aria-selected': at === chosen, onclick: () => visit(hit) };
      return h('div', props, icon(hit.sign), h('span', { class: 'grow' }, hit.label), muted(hit.note));
    });
    morph(list, options.length ? options : h('p', { class: 'muted' }, otherwise));
    input.setAttribute('aria-activedescendant', `hit-${chosen}`);
    list.children[chosen]?.scrollIntoView({ block: 'nearest' });
  }
  /** @param {string} q @param {AbortSignal} signal */
  async function ask(q, signal) {
    const answers = await Promise.allSettled(searched.map((section) => hitsIn(section, q, signal)));
    if (signal.aborted) return;
    hits = hits.concat(answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : [])));
    const failed = answers.find((answer) => answer.status === 'rejected');
    draw(failed && reasonOf(failed.reason));
  }
  function oninput() {
    const q = input.value.trim();
    clearTimeout(timer);
    asking.abort();
    [hits, chosen, asking] = [pagesFor(sections, q), 0, new AbortController()];
    draw('Searching…');
    if (q) timer = setTimeout(ask, TYPING_MS, q, asking.signal);
  }
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: hits.length - 1 }[event.key];
    if (!hits.length || (step === undefined && event.key !== 'Enter')) return;
    event.preventDefault();
    if (step === undefined) return visit(hits[chosen]);
    chosen = (chosen + step) % hits.length;
    draw();
  }

  const label = 'Clusters, applications and Systems';
  const roles = { role: 'combobox', 'aria-controls': 'hits', 'aria-expanded': true, 'aria-label': label };
  const input = h('input', { ...roles, placeholder: label, autocomplete: 'off', oninput, onkeydown });
  const dialog = openDialog('Search', input, list);
  draw();
}
