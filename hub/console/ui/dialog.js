// What lies above the page. The browser's own dialog traps the focus, closes on Escape and gives the focus back.

import { h } from '../lib/dom.js';
import { icon } from './icons.js';

const TOAST_MS = 4000;

/** @param {string} title @param {import('../lib/dom.js').Child[]} children */
export function openDialog(title, ...children) {
  const close = {
    type: 'button',
    class: 'button quiet icon-only close',
    'aria-label': 'Close',
    onclick: () => dialog.close(),
  };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    'dialog',
    { 'aria-label': title, onclose: () => dialog.remove() },
    h('h2', null, title),
    h('div', { class: 'stack' }, children),
    h('button', close, icon('close')),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string} title @param {import('../lib/dom.js').Child} text @param {string} verb @returns {Promise<boolean>} */
export function confirm(title, text, verb) {
  const dialog = openDialog(
    title,
    h('p', null, text),
    h(
      'form',
      { method: 'dialog', class: 'buttons' },
      h('button', { class: 'button', type: 'submit' }, 'Cancel'),
      h('button', { class: 'button danger', type: 'submit', value: 'yes' }, verb),
    ),
  );
  return new Promise((resolve) => dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes')));
}

/** @param {string} text @param {import('./parts.js').Tone} tone */
export function toast(text, tone = 'good') {
  const note = h('div', { class: `toast ${tone}`, popover: 'manual' }, icon(tone === 'good' ? 'check' : 'info'), text);
  document.getElementById('toasts')?.replaceChildren(note);
  note.showPopover();
  setTimeout(() => note.remove(), TOAST_MS);
}
