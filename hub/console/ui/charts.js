// Bars and rings. Each has its numbers as text too, so no meaning rests on colour alone.

import { h, s } from '../lib/dom.js';

/** @import {Child} from '../lib/dom.js' */
/** @typedef {{ label: string, value: number, colour: string, text: string }} Slice `colour` is a token's name. */

const MOST_PIECES = 40;

/** @param {Slice[]} slices */
const sum = (slices) => slices.reduce((total, { value }) => total + value, 0);
/** @param {Slice[]} slices */
const spoken = (slices) => slices.map(({ label, text }) => `${label}: ${text}`).join(', ');

/**
 * How full something is.
 * @param {string} label @param {number} used @param {number} all
 * @param {import('./parts.js').Tone} [steady] Without it, the colour warns as it fills.
 */
export function meter(label, used, all, steady) {
  const percent = all > 0 ? Math.round((100 * used) / all) : 0;
  const tone = steady ?? (percent >= 90 ? 'bad' : percent >= 75 ? 'warn' : 'info');
  const fill = h('i', { style: { width: `${Math.min(percent, 100)}%` } });
  const track = h('span', { class: `track ${tone}` }, fill);
  return h(
    'div',
    { class: 'meter' },
    label && h('span', null, label),
    track,
    h('span', null, all > 0 ? `${percent}%` : '–'),
  );
}

/** @param {Slice[]} slices @param {number} [full] The value that fills the width. */
export function stacked(slices, full = sum(slices)) {
  const some = slices.filter(({ value }) => value > 0);
  const pieces = some.map(({ label, value, colour, text }) => {
    const style = { width: `${(100 * value) / full}%`, background: `var(--${colour})` };
    return h('i', { title: `${label}: ${text}`, style });
  });
  return h('div', { class: 'stacked', role: 'img', 'aria-label': spoken(some) }, pieces);
}

/** One piece for each thing, while they can be told apart. @param {Slice[]} slices */
export function tally(slices) {
  if (sum(slices) > MOST_PIECES) return stacked(slices);
  const bar = stacked(slices.flatMap((slice) => Array(slice.value).fill({ ...slice, value: 1 })));
  bar.ariaLabel = spoken(slices.filter(({ value }) => value > 0));
  return bar;
}

/** @param {Slice[]} slices */
export function legend(slices) {
  const entry = (/** @type {Slice} */ { label, colour, text }) =>
    h('li', null, h('i', { style: { background: `var(--${colour})` } }), h('span', null, label), h('b', null, text));
  return h('ul', { class: 'legend' }, slices.filter(({ value }) => value > 0).map(entry));
}

/** Bars on one scale. @param {{ label: Child, slices: Slice[], text: Child }[]} rows */
export function bars(rows) {
  const full = Math.max(...rows.map(({ slices }) => sum(slices)));
  const drawn = rows.map(({ label, slices, text }) =>
    h('li', null, h('div', null, label), stacked(slices, full), h('b', null, text)),
  );
  return h('ul', { class: 'bars' }, drawn);
}

/** @param {Slice[]} slices @param {Child[]} middle */
export function ring(slices, ...middle) {
  const [some, total] = [slices.filter(({ value }) => value > 0), sum(slices)];
  const gap = some.length > 1 ? 0.6 : 0;
  const arcs = some.map(({ value, colour }, at) => {
    const [from, length] = [(100 * sum(some.slice(0, at))) / total, Math.max((100 * value) / total - gap, 0.2)];
    const dashes = { pathLength: 100, 'stroke-dasharray': `${length} 100`, 'stroke-dashoffset': -from };
    return s('circle', { cx: 50, cy: 50, r: 44, ...dashes, style: { stroke: `var(--${colour})` } });
  });
  const drawing = s('svg', { viewBox: '0 0 100 100', role: 'img', 'aria-label': spoken(some) }, arcs);
  return h('div', { class: 'ring' }, drawing, h('div', null, middle));
}
