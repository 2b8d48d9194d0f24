// The small pieces that pages are made of.

import { h } from '../lib/dom.js';
import { ago } from '../lib/format.js';
import { toast } from './dialog.js';
import { icon } from './icons.js';

/** @typedef {import('../lib/dom.js').Child} Child */
/** @typedef {import('./icons.js').IconName} IconName */
/** @typedef {'good' | 'warn' | 'bad' | 'info' | 'plain'} Tone */

/** @param {Tone} tone @param {string} text */
export function badge(tone, text) {
  return h('span', { class: `badge ${tone}` }, text);
}

/** @param {Tone} tone @param {Child[]} children */
export function notice(tone, ...children) {
  const sign = icon(tone === 'good' ? 'check' : tone === 'warn' || tone === 'bad' ? 'alert' : 'info');
  return h('div', { class: `notice ${tone}`, role: tone === 'bad' ? 'alert' : null }, sign, h('div', null, children));
}

/** @param {IconName} sign @param {string} title @param {Child[]} children */
export function empty(sign, title, ...children) {
  return h('div', { class: 'empty' }, icon(sign), h('h2', null, title), children);
}

/** @param {string} label @param {Child} control @param {Child} [hint] */
export function field(label, control, hint) {
  return h('label', { class: 'field' }, h('span', null, label), control, hint && h('small', null, hint));
}

/** Text to paste elsewhere. @param {string} text */
export function code(text) {
  /** @param {{ currentTarget: HTMLElement }} event */
  async function onclick({ currentTarget }) {
    try {
      await navigator.clipboard.writeText(text);
      toast('Copied');
    } catch {
      getSelection()?.selectAllChildren(currentTarget.previousElementSibling ?? currentTarget);
      toast('Selected. Copy it with the keyboard.', 'info');
    }
  }
  const copy = h(
    'button',
    { type: 'button', class: 'button small icon-only', 'aria-label': 'Copy', onclick },
    icon('copy'),
  );
  return h('div', { class: 'code' }, h('pre', { tabindex: 0 }, text), copy);
}

/** @param {string} label @param {import('../lib/dom.js').Handler} onclick @param {IconName} [sign] */
export function button(label, onclick, sign, style = '') {
  return h('button', { type: 'button', class: `button ${style}`, onclick }, sign && icon(sign), label);
}

/** @param {Child} title @param {Child} aside @param {Child[]} children */
export function card(title, aside, ...children) {
  const header = h('header', null, h('h2', null, title), aside && h('div', { class: 'aside' }, aside));
  return h('section', { class: 'card' }, header, children);
}

/** @param {Child[]} children */
export function body(...children) {
  return h('div', { class: 'body' }, children);
}

/** One of the hub's sentences, which puts commands between backticks. @param {string} text */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? h('code', null, piece) : piece));
}

/** @param {Child[]} children */
export function muted(...children) {
  return h('span', { class: 'muted' }, children);
}

/** @param {string | null | undefined} time */
export function when(time) {
  return time && h('time', { datetime: time, title: new Date(time).toLocaleString() }, ago(time));
}

/** Names with their values. One without a value is left out. @param {[string, Child][]} pairs */
export function details(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    'dl',
    { class: 'details' },
    given.map(([name, value]) => [h('dt', null, name), h('dd', null, value)]),
  );
}

/** @param {{ title: Child, about?: Child, up?: [string, string], marks?: Child, actions?: Child }} parts */
export function heading({ title, about, up, marks, actions }) {
  return h(
    'header',
    { class: 'heading' },
    h(
      'div',
      { class: 'grow' },
      up && h('a', { class: 'up', href: up[1] }, icon('left'), up[0]),
      h('div', { class: 'row' }, h('h1', null, title), marks),
      about && h('p', { class: 'muted' }, about),
    ),
    h('div', { class: 'row' }, actions),
  );
}

/** @param {{ label: string, value: Child, note?: Child, tone?: Tone }[]} all */
export function figures(all) {
  return h(
    'dl',
    { class: 'figures' },
    all.map(({ label, value, note, tone }) =>
      h(
        'div',
        null,
        h('dt', null, label),
        h('dd', { class: 'figure' }, value),
        h('dd', { class: tone ?? 'plain' }, note),
      ),
    ),
  );
}
