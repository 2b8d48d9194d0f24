// Above the graph: the System's name and state, and what can be done with all of it.

import { h, morph } from '../../lib/dom.js';
import { href } from '../../lib/router.js';
import { icon } from '../../ui/icons.js';
import { badge, button, muted } from '../../ui/parts.js';
import { deploy } from '../actions/deploy.js';
import { saveFile } from '../actions/files.js';
import { fieldId } from '../form/controls.js';
import { redo, undo } from '../model/history.js';
import { stateOf } from '../model/looks.js';
import { glyph, toolButton } from './glyphs.js';

/** @import {Editor} from '../state/editor.js' */

/** @param {Editor} editor @param {{choose: () => void, shelf: HTMLElement}} page */
export function toolbar(editor, { choose, shelf }) {
  const element = h('header', { class: 'cv-toolbar' });
  function toggle() {
    shelf.hidden = !shelf.hidden;
    editor.draw();
  }
  editor.show(() => {
    const { draft, stored, history, isChanged } = editor;
    const state = editor.isStale ? /** @type {const} */ ({ tone: 'warn', text: 'Out of date' }) : stateOf(stored);
    const isEmpty = draft.spec.components.length === 0;
    const isIdle = isEmpty || !isChanged;
    const deploying = {
      type: 'button',
      class: isIdle ? 'button' : 'button primary',
      disabled: isIdle,
      onclick: () => deploy(editor),
    };
    morph(
      element,
      h(
        'div',
        { class: 'cv-name' },
        h('a', { href: href('systems') }, 'Systems'),
        muted('/'),
        muted(draft.namespace),
        muted('/'),
        h('h1', null, draft.name),
        !stored && toolButton('pen', 'Rename', () => editor.select(undefined, fieldId('name'))),
        h('span', { role: 'status' }, badge(state.tone, state.text)),
        stored && isChanged && badge('info', 'Edited'),
      ),
      h(
        'div',
        { class: 'row' },
        toolButton('undo', 'Undo', () => editor.travel(undo), history.past.length === 0),
        toolButton('redo', 'Redo', () => editor.travel(redo), history.future.length === 0),
        h(
          'button',
          { type: 'button', class: 'button', 'aria-expanded': !shelf.hidden, onclick: toggle },
          glyph('panel'),
          'Catalogue',
        ),
        button('Open', choose, 'upload'),
        h(
          'button',
          { type: 'button', class: 'button', disabled: isEmpty, onclick: () => saveFile(editor) },
          icon('download'),
          'Save',
        ),
        h('button', deploying, stored ? 'Deploy changes' : 'Deploy'),
      ),
    );
  });
  return element;
}
