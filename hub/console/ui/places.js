// Clusters, wherever a page names them.

import { h } from '../lib/dom.js';
import { href } from '../lib/router.js';
import { icon } from './icons.js';
import { muted } from './parts.js';

const MOST = 4;

/** @param {string[]} names */
export function clusterTags(names, none = 'nowhere') {
  const tags = names.slice(0, MOST).map((name) => h('a', { class: 'tag', href: href('fleet', name) }, name));
  const rest = names.length > MOST && h('span', { title: names.join(', ') }, muted(`+${names.length - MOST}`));
  return h('span', { class: 'tags' }, names.length ? tags : muted(none), rest);
}

/** @param {{ from: string[], to: string[] }} move */
export function way({ from, to }) {
  const arrow = [icon('arrow'), h('span', { class: 'unseen' }, 'to')];
  return h('span', { class: 'way' }, clusterTags(from), arrow, clusterTags(to, 'not chosen'));
}
