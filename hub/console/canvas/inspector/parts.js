// What the inspector's three views have in common.

import { h } from '../../lib/dom.js';
import { icon } from '../../ui/icons.js';
import { removePart } from '../actions/edits.js';
import { isLabel, LABEL_RULE } from '../model/graph.js';

/** @import {Child} from '../../lib/dom.js' */
/** @import {Reading} from '../model/schema.js' */
/** @import {Selection} from '../model/types.js' */
/** @import {Editor} from '../state/editor.js' */

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) =>
  h('section', { key: title, 'aria-label': title }, h('h3', null, title), children);

/** A section that is closed at first. @param {string} title @param {Child} note @param {Child[]} children */
export function folded(title, note, ...children) {
  const summary = h('summary', { 'aria-label': title }, icon('right'), h('h3', null, title), h('small', null, note));
  return h('details', { key: title }, summary, h('div', { class: 'cv-fields' }, children));
}

/** @param {Editor} editor @param {Selection} part @param {Child} sign @param {string} title @param {string} about */
export function header(editor, part, sign, title, about) {
  const tool = (
    /** @type {string} */ label,
    /** @type {'trash' | 'close'} */ name,
    /** @type {() => void} */ onclick,
  ) =>
    h(
      'button',
      { type: 'button', class: 'button quiet small icon-only', 'aria-label': label, title: label, onclick },
      icon(name),
    );
  return h(
    'header',
    null,
    sign,
    h('div', { class: 'cv-lines' }, h('h2', null, title), h('small', null, about)),
    tool('Take it out', 'trash', () => removePart(editor, part)),
    tool('Back to the System', 'close', () => editor.select(undefined)),
  );
}

/** @param {string} text @returns {Reading} */
export const readLabel = (text) => (isLabel(text) ? { value: text } : { problem: LABEL_RULE });
