// The canvas's own line icons, on the same grid as the console's.

import { h, s } from '../../lib/dom.js';

/** @import {Component} from '../model/types.js' */

const PATHS = {
  Application: 'M10 2.5 3.5 6v8l6.5 3.5 6.5-3.5V6zM3.5 6 10 9.5 16.5 6M10 9.5v8',
  CronJob: 'M3 10a7 7 0 1 0 14 0 7 7 0 1 0-14 0M10 6v4l2.5 2',
  DaemonSet: 'M3.5 3.5h5v5h-5zM11.5 3.5h5v5h-5zM3.5 11.5h5v5h-5zM11.5 11.5h5v5h-5z',
  Deployment: 'M10 3 3 6.5l7 3.5 7-3.5zM3 10.2l7 3.5 7-3.5M3 13.8l7 3.5 7-3.5',
  Job: 'M6 3.5v13L16 10z',
  StatefulSet: 'M4 5.5a6 2.5 0 1 0 12 0 6 2.5 0 1 0-12 0v9a6 2.5 0 0 0 12 0v-9M4 10a6 2.5 0 0 0 12 0',
  arrange: 'M2.5 8h5v4h-5zM12.5 3.5h5v4h-5zM12.5 12.5h5v4h-5zM7.5 10H10M12.5 5.5H10v9h2.5',
  fit: 'M3.5 7.5v-4h4M12.5 3.5h4v4M16.5 12.5v4h-4M7.5 16.5h-4v-4',
  minus: 'M4 10h12',
  operator: 'M10 2.5 3.5 6.2v7.6l6.5 3.7 6.5-3.7V6.2zM7.5 10a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0',
  panel: 'M3 4h14v12H3zM8 4v12',
  pen: 'M13.5 3.5l3 3L7 16l-3.5.5L4 13zM11.5 5.5l3 3',
  plus: 'M10 4v12M4 10h12',
  recipe: 'M5 3h10v14l-5-3.5L5 17z',
  redo: 'M13 4l3.5 3.5L13 11M16.5 7.5H8a4.25 4.25 0 0 0 0 8.5h3',
  undo: 'M7 4 3.5 7.5 7 11M3.5 7.5H12a4.25 4.25 0 0 1 0 8.5H9',
};

/** @typedef {keyof typeof PATHS} GlyphName */

/** @param {GlyphName} name */
export function glyph(name) {
  return s('svg', { class: 'icon', viewBox: '0 0 20 20', 'aria-hidden': true }, s('path', { d: PATHS[name] }));
}

/** @param {Component} component @param {string} kind */
export function kindTile({ application, recipe }, kind) {
  const workload = /** @type {const} */ (['CronJob', 'DaemonSet', 'Deployment', 'Job', 'StatefulSet']).find(
    (it) => it === kind,
  );
  const sort = application ? 'Application' : recipe ? 'recipe' : workload ? undefined : 'operator';
  return h('span', { class: 'cv-tile', 'data-sort': sort }, glyph(sort ?? workload ?? 'operator'));
}

/** @param {GlyphName} name @param {string} label @param {() => unknown} onclick */
export function toolButton(name, label, onclick, isOff = false) {
  const props = { type: 'button', class: 'button quiet small icon-only', 'aria-label': label, title: label, onclick };
  return h('button', { ...props, 'aria-disabled': isOff }, glyph(name));
}
