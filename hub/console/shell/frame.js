// What stays around every page: navigation, search, the user, and word of a hub that does not answer.

import { link, reasonOf } from '../lib/api.js';
import { h, morph } from '../lib/dom.js';
import { href } from '../lib/router.js';
import { toast } from '../ui/dialog.js';
import { icon } from '../ui/icons.js';
import { notice } from '../ui/parts.js';
import { SECTIONS } from './routes.js';
import { openSearch } from './search.js';
import { switchTheme } from './theme.js';

/** @import {Session} from '../lib/types.js' */
/** @typedef {ReturnType<typeof frame>} Frame */

/** @param {KeyboardEvent} event @param {() => void} search */
function takeShortcut(event, search) {
  if (document.querySelector('dialog[open]')) return;
  const isTyping = event.target instanceof Element && event.target.matches('input, textarea, select');
  const filter = document.querySelector('main input[type=search]');
  if (event.key === 'k' && (event.ctrlKey || event.metaKey)) search();
  else if (event.key !== '/' || isTyping) return;
  else if (filter instanceof HTMLElement && filter.checkVisibility()) filter.focus();
  else search();
  event.preventDefault();
}

/** @param {string} label @param {import('../ui/icons.js').IconName} sign @param {() => unknown} onclick */
function tool(label, sign, onclick) {
  const props = { type: 'button', class: 'button quiet small icon-only', 'aria-label': label, title: label, onclick };
  return h('button', props, icon(sign));
}

/** @param {Session} session @param {AbortSignal} signal @param {() => Promise<void>} signOut */
export function frame(session, signal, signOut) {
  const sections = SECTIONS.filter(({ needs }) => !needs || session.may[needs]);
  const search = () => openSearch(sections);
  const [nav, main] = [h('nav', { 'aria-label': 'Pages' }), h('main', { tabindex: -1 })];
  const stale = h('div', { class: 'stale', role: 'status' });
  const warn = (/** @type {Event} */ event) =>
    morph(stale, event instanceof CustomEvent && notice('warn', h('strong', null, 'Out of date. '), event.detail));
  for (const type of ['stale', 'fresh']) link.addEventListener(type, warn, { signal });
  addEventListener('keydown', (event) => takeShortcut(event, search), { signal });

  const element = h(
    'div',
    { class: 'shell' },
    h('button', { type: 'button', class: 'button skip', onclick: () => main.focus() }, 'Skip to the page'),
    h(
      'header',
      { class: 'side' },
      h(
        'a',
        { class: 'brand', href: href() },
        h('img', { src: '/console/logo.svg', alt: '', width: 28, height: 28 }),
        h('span', null, 'Transship'),
      ),
      h(
        'button',
        { type: 'button', class: 'find', onclick: search },
        icon('search'),
        h('span', null, 'Search'),
        h('kbd', null, /Mac/.test(navigator.userAgent) ? '⌘K' : 'Ctrl K'),
      ),
      nav,
      h(
        'div',
        { class: 'user' },
        h('span', { title: session.user }, session.user.replace(/^system:serviceaccount:/, '')),
        tool('Switch between light and dark', 'moon', switchTheme),
        tool('Sign out', 'drain', () => signOut().catch((error) => toast(reasonOf(error), 'bad'))),
      ),
    ),
    main,
    stale,
  );

  /** @param {string | undefined} current @param {boolean} isBare Whether the page wants all the room. */
  function point(current, isBare) {
    element.classList.toggle('bare', isBare);
    stale.replaceChildren();
    const entries = sections.map(({ path, label, sign }) => {
      const props = { href: href(path), title: isBare && label, 'aria-current': path === current ? 'page' : null };
      return h('a', props, icon(sign), h('span', null, label));
    });
    morph(nav, entries);
  }
  return { element, main, point, home: href(sections[0].path) };
}
