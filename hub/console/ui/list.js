// Tables, and the controls that search, filter and page them.

import { h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { icon } from './icons.js';
import { button, empty, muted } from './parts.js';

/** @import {Child} from '../lib/dom.js' */
/** @import {View} from './live.js' */
/** @template T @typedef {{ label: string, cell: (item: T) => Child, style?: string }} Column */

/**
 * The first link of a row is followed by a click anywhere in it.
 * @template T
 * @param {Column<T>[]} columns @param {T[]} items @param {(item: T) => string} keyOf
 */
export function table(columns, items, keyOf) {
  const head = columns.map(({ label, style }) => h('th', { scope: 'col', class: style }, label));
  const cells = (/** @type {T} */ item) => columns.map(({ cell, style }) => h('td', { class: style }, cell(item)));
  const rows = items.map((item) => h('tr', { key: keyOf(item), onclick: follow }, cells(item)));
  const whole = h('table', null, h('thead', null, h('tr', null, head)), h('tbody', null, rows));
  return h('div', { class: 'table' }, whole);
}

/** @param {{ target: Element, currentTarget: Element }} event */
function follow({ target, currentTarget }) {
  const link = currentTarget.querySelector('a.name');
  if (link instanceof HTMLElement && !target.closest('a, button') && getSelection()?.isCollapsed) link.click();
}

/** A row's name, over a line about it. @param {string} to @param {Child} name @param {Child} [about] */
export function named(to, name, about) {
  return [h('a', { class: 'name', href: to }, name), about && h('small', null, about)];
}

/** @param {View} view @param {string} label @param {Child[]} others */
export function toolbar(view, label, ...others) {
  const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) =>
    view.ask({ q: target.value, segment: '', before: '' });
  const input = h('input', {
    type: 'search',
    'aria-label': label,
    placeholder: label,
    value: view.asked('q'),
    oninput,
  });
  return h('div', { class: 'toolbar' }, h('label', { class: 'filter' }, icon('search'), input), others);
}

/** @param {View} view @param {string} name @param {[value: string, label: string, count?: number][]} choices */
export function segments(view, name, choices) {
  const buttons = choices.map(([value, label, count]) => {
    const props = { type: 'button', 'aria-pressed': view.asked(name) === value };
    const onclick = () => view.ask({ [name]: value });
    return h('button', { ...props, onclick }, label, count !== undefined && h('small', null, number(count)));
  });
  return h('div', { class: 'segments', role: 'group', 'aria-label': name }, buttons);
}

/** The filters that came with a link, each with a way to drop it. @param {View} view @param {string[]} names */
export function narrowings(view, ...names) {
  return names
    .filter(view.asked)
    .map((name) => button(`${name}: ${view.asked(name)}`, () => view.ask({ [name]: '' }), 'close', 'small'));
}

/** @param {string} label @param {boolean} isPossible @param {() => void} turn */
export function turner(label, isPossible, turn) {
  const props = { type: 'button', class: 'button small', 'aria-disabled': !isPossible };
  return h('button', { ...props, onclick: () => isPossible && turn() }, label);
}

/** @param {View} view @param {import('../lib/types.js').Page<unknown>} page */
export function pager(view, { total, page, pages }) {
  const to = (/** @type {number} */ other) => () => view.ask({ page: String(other) });
  return (
    pages > 1 &&
    h(
      'footer',
      { class: 'pager' },
      muted(`Page ${number(page)} of ${number(pages)} · ${number(total)} in all`),
      turner('Previous', page > 1, to(page - 1)),
      turner('Next', page < pages, to(page + 1)),
    )
  );
}

const FILTERS = ['q', 'state', 'location', 'namespace', 'cluster', 'application', 'subject'];

/** What an empty list shows: that the filters left nothing, or else how to begin. @param {View} view @param {Child} first */
export function nothing(view, first) {
  if (!FILTERS.some(view.asked)) return first;
  const clear = button('Clear the filters', () => view.ask(Object.fromEntries(FILTERS.map((name) => [name, '']))));
  return empty('search', 'Nothing matches', h('p', null, 'Try fewer words, or another filter.'), clear);
}
