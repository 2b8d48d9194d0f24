// Which page belongs to which address. A page's code is loaded when it is first shown.

import { reasonOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { match } from '../lib/router.js';
import { confirm } from '../ui/dialog.js';
import { button, empty } from '../ui/parts.js';

/** @typedef {{ path: string, label: string, sign: import('../ui/icons.js').IconName, needs?: string }} Section */

/** @type {Section[]} */
export const SECTIONS = [
  { path: 'fleet', label: 'Fleet', sign: 'fleet', needs: 'listClusters' },
  { path: 'applications', label: 'Applications', sign: 'application' },
  { path: 'moves', label: 'Moves', sign: 'move' },
  { path: 'systems', label: 'Systems', sign: 'system' },
  { path: 'costs', label: 'Costs', sign: 'cost', needs: 'readCosts' },
  { path: 'audit', label: 'Audit', sign: 'audit', needs: 'readAudit' },
];

/** @type {import('../lib/router.js').Route[]} */
const ROUTES = [
  { path: 'fleet', load: () => import('../pages/fleet/list.js') },
  { path: 'fleet/:name', load: () => import('../pages/fleet/cluster.js') },
  { path: 'applications', load: () => import('../pages/applications/list.js') },
  { path: 'applications/:namespace/:name', load: () => import('../pages/applications/application.js') },
  { path: 'moves', load: () => import('../pages/moves/list.js') },
  { path: 'moves/:namespace/:name', load: () => import('../pages/moves/move.js') },
  { path: 'systems', load: () => import('../pages/systems.js') },
  { path: 'systems/:namespace/:name', load: () => import('../canvas/page.js'), bare: true },
  { path: 'canvas', load: () => import('../canvas/page.js'), bare: true },
  { path: 'costs', load: () => import('../pages/costs/page.js') },
  { path: 'audit', load: () => import('../pages/audit.js') },
];

/** @param {string} text */
function title(text) {
  document.title = `${text} · Transship`;
}

/** @param {import('./frame.js').Frame} frame @param {import('../lib/types.js').Session} session @param {AbortSignal} until */
export function showPages(frame, session, until) {
  let visit = new AbortController();
  let isUnsaved = () => false;

  async function show() {
    visit.abort();
    [visit, isUnsaved] = [new AbortController(), () => false];
    const signal = AbortSignal.any([visit.signal, until]);
    signal.addEventListener('abort', closeDialogs);
    if (/^#?\/?$/.test(location.hash)) history.replaceState(null, '', frame.home);
    const [found, root] = [match(ROUTES, location.hash), h('div', { class: 'page' })];
    frame.point(found?.section === 'canvas' ? 'systems' : found?.section, found?.route.bare ?? false);
    frame.main.replaceChildren(root);
    frame.main.focus();
    if (!found) {
      title('No such page');
      return root.append(empty('search', 'There is no such page', h('a', { href: frame.home }, 'Go to the start')));
    }
    try {
      const { default: page } = await found.route.load();
      signal.throwIfAborted();
      const holdWhile = (/** @type {() => boolean} */ holds) => {
        isUnsaved = holds;
      };
      await page({ root, params: found.params, query: found.query, signal, session, title, holdWhile });
    } catch (error) {
      const again = button('Try again', () => location.reload());
      root.replaceChildren(empty('alert', 'This page cannot be shown', h('p', null, reasonOf(error)), again));
    }
  }

  /** @param {HashChangeEvent} event */
  async function leave({ oldURL }) {
    const stays = isUnsaved() && !(await confirm('Leave this page?', 'Your edits would be lost.', 'Leave'));
    if (stays) history.replaceState(null, '', oldURL);
    else show();
  }
  addEventListener('hashchange', leave, { signal: until });
  show();
}

function closeDialogs() {
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
}
