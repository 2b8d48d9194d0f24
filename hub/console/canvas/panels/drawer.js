// Below the graph: the quote, the manifest, the System's YAML and its faults.

import { h, morph } from '../../lib/dom.js';
import { count } from '../../lib/format.js';
import { badge, button, code, muted } from '../../ui/parts.js';
import { editText, fileText } from '../actions/files.js';
import { faultList, quoteInShort, quoteView } from './outlook.js';

/** @import {Child} from '../../lib/dom.js' */
/** @import {Stage} from '../stage/stage.js' */

/** @param {Stage} stage */
export function drawer(stage) {
  const { editor } = stage;
  const element = h('section', { class: 'cv-drawer', 'aria-label': 'Preview' });
  const waiting = () => h('p', { class: 'muted' }, 'It shows once the System has no faults.');
  function yaml() {
    const text = editor.outlook?.preview && fileText(editor.outlook.of, editor.outlook.preview);
    if (!text) return waiting();
    const edit = () => editor.isAsking || editText(editor, text, () => stage.fit());
    return [code(text), button('Edit', edit, undefined, 'small cv-edit')];
  }
  function manifest() {
    if (!editor.preview || editor.preview.faults.length > 0) return waiting();
    const { manifests } = editor.preview;
    return manifests
      ? code(manifests.replace(/^---\n/, ''))
      : h('p', { class: 'muted' }, 'Its components exist already, so it makes nothing.');
  }
  /** @type {Record<string, () => Child>} */
  const pages = {
    Quote: () => quoteView(editor),
    Manifest: manifest,
    YAML: yaml,
    Faults: () => (editor.faults.length > 0 ? faultList(editor) : h('p', { class: 'muted' }, 'It has none.')),
  };
  let shown = '';

  /** @param {string} name @param {Child} [note] */
  function tab(name, note) {
    function onclick() {
      shown = shown === name ? '' : name;
      draw();
    }
    return h('button', { type: 'button', 'aria-label': name, 'aria-expanded': shown === name, onclick }, name, note);
  }
  function draw() {
    const [{ faults, isAsking, spec }, price] = [editor, quoteInShort(editor)];
    element.hidden = spec.components.length === 0;
    element.setAttribute('aria-busy', String(isAsking));
    const state = isAsking ? 'Checking…' : faults.length > 0 ? '' : 'Checked by the hub';
    morph(
      element,
      h(
        'div',
        { class: 'cv-tabs' },
        tab('Quote', price && h('strong', null, price)),
        tab('Manifest'),
        tab('YAML'),
        tab('Faults', faults.length > 0 && badge('bad', String(faults.length))),
        h(
          'small',
          { role: 'status' },
          muted(state),
          !state && h('span', { class: 'unseen' }, count(faults.length, 'fault')),
        ),
      ),
      shown && h('div', { class: 'cv-page', key: shown }, pages[shown]()),
    );
  }
  editor.show(draw);
  return element;
}
