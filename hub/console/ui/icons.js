// Line icons on a grid of 20.

import { s } from '../lib/dom.js';

/** @param {number} x @param {number} y @param {number} r */
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  alert: 'M10 3 2.5 16h15zM10 8v3.5M10 13.8v.1',
  application: 'M10 2.5 3.5 6v8l6.5 3.5 6.5-3.5V6zM3.5 6 10 9.5 16.5 6M10 9.5v8',
  arrow: 'M4 10h12M11.5 5.5 16 10l-4.5 4.5',
  audit: 'M5 2.5h7l3.5 3.5v11.5H5zM8 9.5h4.5M8 13h4.5',
  check: 'M4.5 10.5 8.5 14.5 15.5 6',
  close: 'M5 5l10 10M15 5 5 15',
  cloud: 'M6 15.5a3.5 3.5 0 0 1-.4-7 4.6 4.6 0 0 1 8.9.6 3.2 3.2 0 0 1-.3 6.4z',
  copy: 'M7.5 7.5h9v9h-9zM12.5 4.5v-1h-9v9h1',
  cost: 'M3.5 3.5v13h13M7.5 13V9.5M11 13V5.5M14.5 13V8',
  download: 'M10 3v10M6 9l4 4 4-4M4 16.5h12',
  drain: 'M11 3.5H4v13h7M8.5 10h9M14.5 7l3 3-3 3',
  fleet: 'M3 3.5h14v5H3zM3 11.5h14v5H3zM6 6h.1M6 14h.1',
  info: `${ring(10, 10, 7.5)}M10 9.5V14M10 6.5v.1`,
  left: 'M12 5l-5 5 5 5',
  lock: 'M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 6 0v3',
  moon: 'M16.5 12A7 7 0 0 1 8 3.5 7 7 0 1 0 16.5 12z',
  move: 'M3.5 7h13M13.5 4l3 3-3 3M16.5 13h-13M6.5 10l-3 3 3 3',
  place: `M10 17.5S4.5 12.5 4.5 8a5.5 5.5 0 0 1 11 0c0 4.5-5.5 9.5-5.5 9.5z${ring(10, 8, 1.8)}`,
  plus: 'M10 4v12M4 10h12',
  premise: 'M4.5 17V3.5h8V17M12.5 8.5h3.5V17M2.5 17h15M7.5 7h2M7.5 10.5h2',
  right: 'M8 5l5 5-5 5',
  search: `${ring(9, 9, 5.5)}M13 13l4 4`,
  shield: 'M10 2.5 4 4.5V10c0 3.5 2.5 6 6 7.5 3.5-1.5 6-4 6-7.5V4.5zM7.5 10l2 2 3-4',
  sun: `${ring(10, 10, 3)}M10 2.5V4M10 16v1.5M2.5 10H4M16 10h1.5M4.7 4.7l1 1M14.3 14.3l1 1M4.7 15.3l1-1M14.3 5.7l1-1`,
  system: `${ring(4.5, 10, 2)}${ring(15, 5, 2)}${ring(15, 15, 2)}M6.4 9.1l6.7-3.2M6.4 10.9l6.7 3.2`,
  trash: 'M3.5 5.5h13M8 5.5V3h4v2.5M5.5 5.5l.7 11.5h7.6l.7-11.5',
  upload: 'M10 13V3M6 7l4-4 4 4M4 16.5h12',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return s('svg', { class: 'icon', viewBox: '0 0 20 20', 'aria-hidden': true }, s('path', { d: PATHS[name] }));
}
